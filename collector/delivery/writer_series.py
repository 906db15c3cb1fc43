"""Reading and writing a server's series, which have a `writer` label that the state's lack."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from agentteam.collector.counting.total_points import NO_HOST
from agentteam.core.clock import END_OF_TIME
from agentteam.tsdb.port import Labels, Point, Reader, Sample
from agentteam.tsdb.schema import Measurement

from .points import read_points, summed_fields, values_of

Source = tuple[str, str]  # a host, and a writer under it


@cache
def with_writer(measurement: Measurement) -> Measurement:
    """Return the measurement as a server stores it."""
    return measurement._replace(labels=(*measurement.labels, "writer"))


def server_labels(labels: Labels, source: Source) -> Labels:
    host, writer = source
    return host, *labels[1:], writer


def labelled(points: Iterable[Point], source: Source) -> list[Point]:
    """Give the state's points the labels under which a server stores them."""
    return [
        Point(with_writer(measurement), server_labels(labels, source), sample)
        for measurement, labels, sample in points
    ]


def read_by_source(
    server: Reader,
    measurements: Iterable[Measurement],
    start: int = 0,
    end: int = END_OF_TIME,
    **match: str,
) -> dict[Source, list[Point]]:
    """Read a server's points, and label them as the state would."""
    found: dict[Source, list[Point]] = defaultdict(list)
    for measurement in measurements:
        points = read_points(server, [with_writer(measurement)], None, start, end, match)
        for _, (host, *rest, writer), sample in points:
            found[host, writer].append(Point(measurement, (NO_HOST, *rest), sample))
    return found


def read_source(
    server: Reader,
    measurements: Iterable[Measurement],
    source: Source,
    start: int = 0,
    end: int = END_OF_TIME,
) -> list[Point]:
    """Read one writer's points from a server."""
    host, writer = source
    return read_by_source(server, measurements, start, end, host=host, writer=writer)[source]


def without_writer(
    measurement: Measurement, series: dict[Labels, list[Sample]]
) -> dict[Labels, list[Sample]]:
    """Combine the series that differ only in their writer."""
    writers: dict[Labels, list[list[Sample]]] = defaultdict(list)
    for labels, samples in series.items():
        if samples:
            writers[labels[:-1]].append(samples)
    return {
        labels: lists[0] if len(lists) == 1 else list(_combined(measurement, lists))
        for labels, lists in writers.items()
    }


def _combined(measurement: Measurement, lists: list[list[Sample]]) -> Iterator[Sample]:
    by_time: dict[int, list[Sample]] = defaultdict(list)
    for samples in lists:
        for sample in samples:
            by_time[sample[0]].append(sample)
    summed = summed_fields(measurement)
    for at, samples in by_time.items():
        if measurement.additive:
            columns = list(zip(*map(values_of, samples), strict=True))
            yield at, 1, *map(sum, columns[:summed]), *map(max, columns[summed:])
        else:
            yield max(samples, key=values_of)
