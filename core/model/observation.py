"""An observation: one report of usage, in the same terms for every runtime."""

from typing import Literal

from msgspec import Struct

from . import quality
from .blocks import Block

Origin = Literal["root", "subagent", "compaction", "background", "unknown"]

# invocation: one call with a stable id.  call: provably one call, with no id.
# report: an event that names no call.    sum: a step of a counter, over any number of calls.
# remainder: calls that a log proves without listing.  none: no numbers, only a gap or context.
Kind = Literal["invocation", "call", "report", "sum", "remainder", "none"]
# Why a call missed the cache (E5).
MissCause = Literal[
    "never_cached", "model_changed", "idle",
    "tools_changed", "system_changed", "history_changed", "unknown",
]  # fmt: skip

# The low bits of `Observation.flags` say how it counts. `quality.GAPS` has the high ones.
COPY = 1 << 0  # known to be copied from another session; counts only while the original is unseen
MAY_REPLAY = 1 << 1  # under another variant with equal counts, it is still the same call
VOID = 1 << 2  # withdrawn for good
REPLAYED = 1 << 3  # matches its parent session's sequence, so counts there
SHADOWED = 1 << 4  # its launch reports the numbers itself
OWN = 1 << 5  # provably made after its session forked
SENT = 1 << 6  # came in an event, not from a log
INHERITED = 1 << 7  # the TSDB had counted it before this state was made

UNCOUNTED = VOID | REPLAYED | SHADOWED  # any of these keeps an observation out of every figure
PLACE_FLAGS = COPY | MAY_REPLAY | quality.BAD_TIME  # they describe where and when it was logged
OVERFLOW_FLAGS = quality.AGENT_OVERFLOW | quality.MODEL_OVERFLOW
FORK_FLAGS = REPLAYED | quality.UNMARKED_FORK  # set by comparing a fork with its parent
# The collector sets these, not the log, so reading a line again keeps them.
COLLECTOR_FLAGS = UNCOUNTED | INHERITED | quality.CONFLICT | OVERFLOW_FLAGS

UNKNOWN_MODEL = "unknown/"  # followed by a runtime: the model label of its calls that name none
FORGOTTEN = -1  # the `source` of a call whose log is no longer followed


class Detail(Struct, array_like=True, gc=False):
    """What the ledger needs to know about one observation. Kept for seven days."""

    version: str = ""
    held: tuple[Block, ...] = ()  # the blocks in this call's context
    tool_output: dict[str, int] = {}  # and the size of each tool's output in it
    complete: bool = False  # `held` lacks no block
    entered: tuple[Block, ...] = ()  # put into context since the call before
    used: tuple[str, ...] = ()  # blocks whose tools were called since then
    tasks: tuple[str, ...] = ()  # task fingerprints since then
    after_compaction: bool = False
    root_session: int = 0  # for a sub-agent that has a session of its own
    estimator: str = ""  # what sized `tool_output`: one of the labels in `core.estimator`


class Placement(Struct, array_like=True, gc=False):
    """The Run under which an observation's detail was written, so that it can be taken back."""

    run: int  # 0 for none
    tie: Literal["launch", "none", "ambiguous"]
    suspects: tuple[int, ...] = ()  # launches that had its session open but do not claim it
    detail: Detail | None = None  # where its launch adds to the log's, or replaces it
    slot: int = 0
    format: int = 1  # of the state that wrote the detail, since format 2 writes more


class CacheMiss(Struct, frozen=True, array_like=True, gc=False):
    """The tokens that a call should have read from the cache and did not, and why (E4)."""

    tokens: int
    cause: MissCause


class Observation(Struct, array_like=True, gc=False):
    """One report of usage: usually one model call.

    `input` includes cache reads and writes, and `output` includes reasoning. None is unknown.
    The state stores the fields by position, so a new field goes last, with a default.
    """

    key: int  # a keyed hash that every copy of the call shares
    variant: int  # tells apart calls that were given one id; 0 matches any
    at: int
    runtime: str
    agent: str
    session: int
    turn: int  # what a launch's tie names, or 0
    origin: Origin
    kind: Kind
    flags: int = 0
    model: str = ""  # empty when unknown
    input: int = 0
    cache_read: int | None = None
    cache_write: int | None = None
    output: int = 0
    cache_write_1h: int = 0
    tier: str = "standard"
    detail: Detail | None = None
    named: str = ""  # the Agent of its launch, which outranks `agent`
    placement: Placement | None = None
    provider: str = ""  # as the log names it; empty when unknown
    region: str = ""  # what sets a surcharge: "us" for US-only inference, or a Bedrock prefix
    web_searches: int = 0  # searches that the provider ran, and charges for by the piece
    logged_nano_usd: int | None = None  # the cost that the runtime itself stored
    project: int = 0  # a keyed hash of the project's folder; 0 when unknown
    source: int = 0  # the key of the log that gave its numbers; 0 for an event, and in format 1
    revision: int = 0  # of the adapter that last read it
    miss: CacheMiss | None = None  # found in its timeline, some time after it was counted
