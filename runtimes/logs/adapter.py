"""The shape that every adapter has, and what it is given and gives back."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Raw, Struct

from agentteam.core import limits
from agentteam.core.clock import EARLIEST, detail_horizon
from agentteam.core.home.keys import Key
from agentteam.core.model.observation import Observation
from agentteam.core.model.quality import UNKNOWN_FORMAT

from .walk import Signature, Walker

Count = Annotated[int, Meta(ge=0, le=limits.TOKENS_PER_OBSERVATION)]
Whole = Annotated[int, Meta(ge=0, le=1 << 53)]  # a time or a position that the state can hold
Counts = tuple[int, ...]  # input, cache read, cache write, output, 1-hour write
NO_COUNTS: Counts = (0, 0, 0, 0, 0)
ABSENT = Raw()  # a field that is left undecoded, and that the record lacks
ODD_RECORD = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
_NAIVE_EPOCH = datetime(1970, 1, 1)  # a time with no zone is in UTC
_EPOCH = _NAIVE_EPOCH.replace(tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_LATEST = 4_102_444_800_000  # 2100


class Capabilities(NamedTuple):
    """What one generation of a runtime's log says."""

    versions: str
    record: str
    input_inclusive: bool
    cache_read_subset: bool
    counter: Literal["delta", "cumulative"]
    scope: str
    replaced_by: str
    stable_id: bool
    blocks: str


class Cursor(Struct, array_like=True, gc=False):
    """How far one source has been read."""

    signature: Signature = (0, 0, 0)
    offset: int = 0
    check: int = 0  # of the bytes at the start and just before `offset`
    state: bytes | None = None  # the adapter's own; without it, reading starts over
    detailed: bool = False
    version: str = ""
    skipped: int = 0
    torn: bool = False
    latest: int = 0  # the time of its latest observation
    recheck_at: int = 0  # when a time that was refused as future has come


class Job(Struct, array_like=True, gc=False):
    runtime: str
    path: str
    signature: Signature
    cursor: Cursor
    detailed: bool


class Snapshot(Struct, array_like=True, gc=False):
    """A session's own running total, which also covers calls that it does not list."""

    session: int
    generation: int  # when the total started from zero
    at: int
    until: int | None  # calls from this time on came after it
    agent: str
    counts: dict[str, Counts]
    omitted: dict[int, int] = {}  # from when to when a launch ran that was killed, and left none
    first_call: int = 0  # the key of its log's first, which a fork has copied


class Lineage(Struct, array_like=True, gc=False):
    session: int
    parent: int
    replays_by: int = 0  # if set, it may repeat calls that its parent had made by this time


class Decoded(Struct, array_like=True, gc=False):
    cursor: Cursor
    observations: list[Observation] = []
    snapshots: list[Snapshot] = []
    lineages: list[Lineage] = []
    more: bool = False  # the source is large, and the rest takes another job
    problem: str = ""  # why it could not be read
    unsupported: bool = False


class DecodeContext:
    """What decoding needs from the machine."""

    def __init__(self, salt: bytes, key: Key, now: int) -> None:
        self._arguments = salt, key, now
        self._hasher = hashlib.blake2s(digest_size=8, key=salt)
        self.key = key
        self.now = now
        self._latest = now + limits.FUTURE_MS
        self.refused_future: list[int] = []  # it may be this machine's clock that is wrong

    def __reduce__(self) -> tuple[type["DecodeContext"], tuple[bytes, Key, int]]:
        return DecodeContext, self._arguments

    def hash(self, text: str) -> int:
        """Stands for a raw id in the state: keyed, and small enough for SQLite."""
        hasher = self._hasher.copy()
        hasher.update(text.encode("utf-8", "surrogatepass"))
        return int.from_bytes(hasher.digest()) >> 1

    def session(self, runtime: str, session: str) -> int:
        return self.hash(f"{runtime} session {session}")

    def turn(self, runtime: str, turn: str) -> int:
        return self.hash(f"{runtime} turn {turn}") if turn else 0

    def time(self, stamp: object) -> int:
        """An ISO time or a number of milliseconds, or 0 if it is missing or impossible."""
        if type(stamp) is str:
            try:
                moment = datetime.fromisoformat(stamp)
                stamp = (moment - (_EPOCH if moment.tzinfo else _NAIVE_EPOCH)) // _MILLISECOND
            except (ValueError, OverflowError):
                return 0
        elif not isinstance(stamp, int | float):
            return 0
        if EARLIEST <= stamp <= self._latest:
            return int(stamp)
        if self._latest < stamp < _LATEST:
            self.refused_future.append(int(stamp))
        return 0

    def is_dormant(self, job: Job) -> bool:
        """No state is kept for such a source. If it ever changes, it is read from its start."""
        return job.signature[2] // 1_000_000 < detail_horizon(self.now)

    def modified(self, job: Job) -> int:
        return self.time(job.signature[2] // 1_000_000) or self.now


class Adapter(NamedTuple):
    runtime: str
    title: str
    # Raise this whenever a log would now be counted differently: logs that an earlier revision
    # counted are then read again. A state that records no revision counts as revision 0.
    revision: int
    capabilities: tuple[Capabilities, ...]
    tested_versions: tuple[str, ...]
    unlogged: str | None  # a kind of call that it never logs
    roots: Callable[[Mapping[str, str]], list[str]]  # its home folders, for an environment
    log_folders: tuple[str, ...]  # under a root
    discover: Callable[[str, Walker], Iterator[tuple[str, Signature]]]
    read: Callable[[Job, DecodeContext], Decoded]


def version_flag(version: str, highest_major: int) -> int:
    major = version.lstrip("v").partition(".")[0]
    return UNKNOWN_FORMAT if major.isdecimal() and int(major[:9]) > highest_major else 0


def add_counts(counts: Counts, more: Iterable[int], sign: int = 1) -> Counts:
    return tuple(a + sign * b for a, b in zip(counts, more, strict=True))
