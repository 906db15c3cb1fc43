"""`Adapter`: how to find and read one runtime's logs, and what its records mean."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from .decode_context import DecodeContext
from .jobs import Decoded, Job
from .walk import Signature, Walker


class Capabilities(NamedTuple):
    """What one kind of usage record means. A test checks each claim against the decoder."""

    versions: str  # the releases that write it
    record: str
    input_inclusive: bool  # its input count includes cache reads and writes
    cache_read_subset: bool  # its cache read count is a part of its input count
    counter: Literal["delta", "cumulative"]
    scope: str  # what one count covers
    replaced_by: str  # what resets or revises a count
    stable_id: bool  # it names each call
    blocks: str  # which context blocks such a log shows
    has_cache_write: bool = True  # it gives cache writes apart from other input


class Sharding(NamedTuple):
    """How several jobs can read one source at once, each its own `Job.shard` of the sessions."""

    count: Callable[[Job], int]  # how many shards a first reading is worth
    join: Callable[[list[bytes]], bytes]  # the shards' decoder states, as one


class Adapter(NamedTuple):
    """Finds and decodes one runtime's logs. Counting is left to the collector."""

    # Raise this whenever a log would now be counted differently: logs that an earlier revision
    # counted are then read again. A state that records no revision counts as revision 0.
    revision: int
    capabilities: tuple[Capabilities, ...]
    tested_versions: tuple[str, ...]
    unlogged: str | None  # the kinds of call that the runtime never logs
    discover: Callable[[str, Walker], Iterator[tuple[str, Signature]]]  # the logs under one root
    read: Callable[[Job, DecodeContext], Decoded]
    # For a root: how many ms after a log's last change the runtime deletes it, or None if never.
    log_lifetime: Callable[[str], int | None] = lambda root: None
    sharding: Sharding | None = None
