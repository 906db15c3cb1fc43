"""Small operations on points, which every part of delivery needs."""

from collections.abc import Iterable, Mapping

from agentteam.collector.counting.total_points import NO_HOST
from agentteam.core.clock import END_OF_TIME
from agentteam.core.errors import ProductError
from agentteam.core.model import quality
from agentteam.core.model.observation import UNCOUNTED, Observation
from agentteam.tsdb.port import Point, Reader, Sample, Selection
from agentteam.tsdb.schema import Measurement

_MOST_POINTS = 20_000_000


def read_points(
    reader: Reader,
    measurements: Iterable[Measurement],
    host: str | None,
    start: int = 0,
    end: int = END_OF_TIME,
    match: Mapping[str, str] | None = None,
) -> list[Point]:
    """Read one host's points and blank their host label; or with None, read every host's."""
    points: list[Point] = []
    wanted = {**(match or {}), **({} if host is None else {"host": host})}
    for measurement in measurements:
        result = reader.read(Selection(measurement, start, end, wanted, _MOST_POINTS))
        if result.truncated:
            raise ProductError("the TSDB holds more of this host's points than can be read")
        for labels, samples in result.series.items():
            labels = labels if host is None else (NO_HOST, *labels[1:])
            points += (Point(measurement, labels, sample) for sample in samples)
    return points


def time_of(point: Point) -> int:
    return point.sample[0]


def revision_of(point: Point) -> int:
    return point.sample[1]


def values_of(sample: Sample) -> Sample:
    return sample[2:]


def summed_fields(measurement: Measurement) -> int:
    """Return how many of a measurement's leading fields are sums."""
    return len(measurement.fields) - measurement.ends_in_maximum


def sums_of(point: Point) -> Sample:
    """Return a point's values, without a last field that is a maximum."""
    return values_of(point.sample)[: summed_fields(point.measurement)]


def revised(point: Point, by: int, values: Iterable[int] | None = None) -> Point:
    """Return the point under a later revision, with other values if they are given."""
    revision = min(revision_of(point) + by, point.measurement.step - 1)
    values = values_of(point.sample) if values is None else values
    return point._replace(sample=(time_of(point), revision, *values))


def is_counted(observation: Observation) -> bool:
    """Return whether an observation is part of the totals, directly or in an inherited bucket."""
    says_something = observation.kind != "none" or observation.flags & quality.ANY_GAP
    return bool(says_something and not observation.flags & UNCOUNTED)
