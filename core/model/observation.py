"""An observation: one report of usage, in the same terms for every runtime."""

from typing import Literal

from msgspec import Struct

from .blocks import Block

Origin = Literal["root", "subagent", "compaction", "background", "unknown"]

# invocation: one call with a stable id.  call: provably one call, with no id.
# report: an event that names no call.    sum: a step of a counter, over any number of calls.
# remainder: calls that a log proves without listing.  none: no numbers, only a gap or context.
Kind = Literal["invocation", "call", "report", "sum", "remainder", "none"]

# The low bits of `Observation.flags` say how it counts. `quality.GAPS` has the high ones.
COPY = 1 << 0  # known to be copied from another session; counts only while the original is unseen
MAY_REPLAY = 1 << 1  # under another variant with equal counts, it is still the same call
VOID = 1 << 2  # withdrawn for good
REPLAYED = 1 << 3  # matches its parent session's sequence, so counts there
SHADOWED = 1 << 4  # its launch reports the numbers itself
OWN = 1 << 5  # provably made after its session forked
SENT = 1 << 6  # came in an event, not from a log
INHERITED = 1 << 7  # the TSDB had counted it before this state was made
UNCOUNTED = VOID | REPLAYED | SHADOWED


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


class Placement(Struct, array_like=True, gc=False):
    """Where an observation's evidence was written, so that it can be taken back."""

    run: int  # 0 for none
    tie: Literal["launch", "none", "ambiguous"]
    suspects: tuple[int, ...] = ()  # launches that had its session open but do not claim it
    detail: Detail | None = None  # where its launch adds to the log's, or replaces it
    slot: int = 0


class Observation(Struct, array_like=True, gc=False):
    """`input` includes cache reads and writes; `output` includes reasoning. None is unknown."""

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
