"""What a log says about a whole session: its running total, and which session it came from."""

from collections.abc import Iterable

from msgspec import Struct

Counts = tuple[int, ...]  # input, cache read, cache write, output, 1-hour write
NO_COUNTS: Counts = (0, 0, 0, 0, 0)


class Snapshot(Struct, array_like=True, gc=False):
    """A session's own running total, which also covers calls that its log does not list.

    The state stores the fields by position, so a new field goes last, with a default.
    """

    session: int
    generation: int  # when the total started from zero
    at: int
    until: int | None  # the total does not cover calls from this time on
    agent: str
    counts: dict[str, Counts]  # by model
    omitted: dict[int, int] = {}  # start to end of each killed launch, which wrote no snapshot
    first_call: int = 0  # the key of the log's first call, which a fork has copied
    runtime: str = ""  # filled in by the collector
    project: int = 0
    web_searches: dict[str, int] = {}  # by model
    routes: dict[str, tuple[str, str]] = {}  # the provider and region of each model
    finished_only: bool = False  # the total leaves out calls that were cancelled


class Lineage(Struct, array_like=True, gc=False):
    """Says that a session was forked or spawned from another."""

    session: int
    parent: int
    replays_by: int = 0  # if set, the session may repeat calls that its parent made by this time


def add_counts(counts: Counts, more: Iterable[int], sign: int = 1) -> Counts:
    return tuple(a + sign * b for a, b in zip(counts, more, strict=True))
