"""One read of one log: what the collector asks of an adapter, and what the adapter returns."""

from msgspec import Struct

from agentteam.core.model.limit_reading import LimitReading
from agentteam.core.model.observation import Observation

from .project import Project
from .sessions import Lineage, Snapshot
from .walk import Signature


class Cursor(Struct, array_like=True, gc=False):
    """How far one log has been read.

    The state stores the fields by position, so a new field goes last, with a default.
    """

    signature: Signature = (0, 0, 0)
    offset: int = 0
    check: int = 0  # a checksum of the bytes at the start and just before `offset`
    state: bytes | None = None  # the decoder's own; without it, reading starts over
    detailed: bool = False
    version: str = ""  # of the runtime that wrote the log
    skipped: int = 0  # records that could not be read
    torn: bool = False  # the last line is incomplete
    latest: int = 0  # the time of the latest observation
    recheck_at: int = 0  # read again at this time, which a record gave while it was in the future


class Job(Struct, array_like=True, gc=False):
    """Asks an adapter to read one log from a cursor."""

    runtime: str
    path: str
    signature: Signature
    cursor: Cursor
    detailed: bool  # also follow the context, and give each call its `Detail`
    projects_only: bool = False  # stop once `Decoded.projects` is known; nothing is stored
    # If set, read call timelines instead: of the session with this id, in a shared source.
    timeline: str | None = None
    shard: tuple[int, int] | None = None  # read only this shard of so many; see `Sharding`


class Decoded(Struct, array_like=True, gc=False):
    """What one job found, and the cursor for the next."""

    cursor: Cursor
    observations: list[Observation] = []
    snapshots: list[Snapshot] = []
    lineages: list[Lineage] = []
    projects: list[Project] = []  # each is reported once, when a log first names it
    more: bool = False  # the log is large, and the rest takes another job
    problem: str = ""  # why the log could not be read
    unsupported: bool = False  # the problem is a format that is not known
    conversations: bytes = b""  # as MessagePack; only for a job whose `timeline` is set
    readings: list[LimitReading] = []
