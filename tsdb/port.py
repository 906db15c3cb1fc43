"""All that the rest of the product knows about a TSDB."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from agentteam.core.errors import UnreachableError

from .schema import Family, Measurement

Labels = tuple[str, ...]  # in the order of `Measurement.labels`
Sample = tuple[int, ...]  # time, revision, then the values in the order of `Measurement.fields`


class Point(NamedTuple):
    """One revision of one series at one time."""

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


class ReadResult(NamedTuple):
    """The highest revision of each selected point, in no order."""

    series: dict[Labels, list[Sample]]
    truncated: bool = False
    arriving: bool = False  # a point is left out because only some of its fields are there


class StoreLimits(NamedTuple):
    """What a back end can be trusted with, for one family of series."""

    refusal: str = ""  # why detail may not be sent to it, if so
    retention: int | None = None  # how long it keeps a point; None is forever, or not known
    granule: int = 1  # it deletes whole spans of this length
    trims: bool = True  # it can delete by age
    merges: bool = False  # it keeps only one of several points that lie close together
    warnings: tuple[str, ...] = ()  # settings that would drop or merge points, in plain words


class DeniedError(UnreachableError):
    """The server answered, and asking again in the same way will not change its mind."""


class PartlyStoredError(UnreachableError):
    """Some points of a write were turned down. Only a read can tell which."""


class Reader(Protocol):
    def read(self, selection: Selection) -> ReadResult: ...


class Tsdb(Reader, Protocol):
    """A back end. Any method raises UnreachableError when the back end does not answer."""

    identity: str  # changes when, and only when, the settings name another store; no secret
    detail_identity: str  # likewise, for the store of detail
    remote: bool  # its methods wait on a network
    durable: bool  # an accepted write is readable at once and survives a crash

    def write(self, points: Sequence[Point]) -> None: ...

    def flush(self) -> None:
        """Make earlier writes readable now, if the back end allows that."""

    def delete(self, family: Family, host: str, before: int) -> None:
        """Delete this host's points that are older than `before`, a multiple of the granule."""

    def store_limits(self, family: Family) -> StoreLimits:
        """Ask what the back end keeps, and prepare it. Call this before any other use."""

    def close(self) -> None: ...


def highest_revisions(samples: Iterable[Sample]) -> list[Sample]:
    """The sample with the highest revision at each time."""
    return list({sample[0]: sample for sample in sorted(samples)}.values())


def within_budget(result: ReadResult, budget: int) -> ReadResult:
    """The result, cut to at most `budget` points."""
    kept: dict[Labels, list[Sample]] = {}
    for labels, samples in result.series.items():
        if len(samples) > budget:
            kept |= {labels: samples[:budget]} if budget else {}
            return result._replace(series=kept, truncated=True)
        kept[labels] = samples
        budget -= len(samples)
    return result
