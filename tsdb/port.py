"""All that the rest of the product knows about a TSDB."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from .schema import Family, Measurement

Labels = tuple[str, ...]  # in the order of `Measurement.labels`
Sample = tuple[int, ...]  # time, revision, then the values in the order of `Measurement.fields`


class Point(NamedTuple):
    measurement: Measurement
    labels: Labels
    sample: Sample


class Selection(NamedTuple):
    """The points with `start <= time < end` whose labels equal `match`, at most `budget`."""

    measurement: Measurement
    start: int
    end: int
    match: Mapping[str, str]
    budget: int


class Reading(NamedTuple):
    """The highest revision of each selected point, in no order."""

    series: dict[Labels, list[Sample]]
    truncated: bool = False


class Traits(NamedTuple):
    """What a back end can be trusted with."""

    durable: bool  # an accepted write is readable at once and survives a crash
    keeps_evidence: bool  # it can expire or delete Run evidence, so detail may be sent
    warnings: tuple[str, ...] = ()  # settings that would drop or merge points, in plain words


class Reader(Protocol):
    def read(self, selection: Selection) -> Reading: ...


class Tsdb(Reader, Protocol):
    """Any method raises UnreachableError when the back end does not answer."""

    identity: str  # changes when, and only when, the settings name another store; no secret

    def write(self, points: Sequence[Point]) -> None: ...

    def delete(self, family: Family, host: str, before: int) -> None:
        """Delete this host's points of a family that are older than `before`."""

    def traits(self) -> Traits: ...

    def close(self) -> None: ...


def highest_revisions(samples: Iterable[Sample]) -> list[Sample]:
    return list({sample[0]: sample for sample in sorted(samples)}.values())
