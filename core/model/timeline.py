"""Call timelines: one conversation's calls in order, with what entered the context before each.

Timelines hold titles, paths and commands. They are read from the logs when asked, and are never
stored (E8).
"""

from typing import Literal

from msgspec import Struct, field

from .observation import Observation

# The parts that timelines have beside the blocks of `blocks.py`.
MODEL_TEXT = "model.text"
MODEL_TOOL_CALLS = "model.tool_calls"
MODEL_THINKING = "model.thinking"
SUMMARY = "summary"
AGENT = "agent."  # followed by a sub-agent type

# What the log shows to have changed in the part of a request that should have been cached.
Change = Literal["tools_changed", "system_changed", "history_changed"]
# side: a call that reads the context without continuing it, such as to summarize it.
# transcript: the same, but sent as a shortened copy with no system prompt or tools.
Purpose = Literal["reply", "side", "transcript"]


class Item(Struct, array_like=True, gc=False):
    """One piece of text that entered a context. Only its size and name are kept."""

    part: str  # such as tool.Read or instructions.project
    size: float  # in the estimator's base tokens
    name: str = ""  # the file, command or skill, as the user knows it
    digest: int = 0  # equal for equal text; set only where repeats are looked for
    offers: str = ""  # the user's own skill, MCP server or sub-agent type that it describes
    attachments: int = 0  # images and documents, whose size only the growth can measure
    ref: str = ""  # the id by which the log may later drop or keep it


class Preamble(Struct, frozen=True, gc=False):
    """What leads every request and outlasts a compaction. An empty section is not logged."""

    system: tuple[Item, ...] = ()
    tools: tuple[Item, ...] = ()


class Step(Struct, array_like=True, gc=False):
    """One call, and how its context differs from that of the call that it continues."""

    call: Observation
    previous: int | None = None  # the index of the step that it continues; not always the last
    purpose: Purpose = "reply"
    sent_at: int = 0  # when the request left, if the log shows that; `call.at` is the reply's time
    branch: str = ""
    preamble: int = 0  # an index into its conversation's `preambles`
    prompted: bool = False  # a person or a parent agent spoke since the previous step
    compacted: bool = False  # the earlier messages are gone, except those in `kept`
    kept: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()  # the refs of items that were cleared without a compaction
    change: Change | None = None  # other than a change of `preamble`
    broken: bool = False  # a record before it could not be read
    entered: list[Item] = []
    # These two are in the context of the steps that continue this one, not in its own.
    reply: list[Item] = []
    results: list[Item] = []


class Conversation(Struct, kw_only=True):
    """A chain of calls that share one context: a session's root, or one sub-agent."""

    runtime: str
    session_id: str  # the runtime's own id; for a sub-agent, that of the session it works for
    named_sessions: set[str] = set()  # all that its log has calls of: a fork holds its parent's too
    subagent_id: str = ""  # empty for the root
    subagent_type: str = ""
    title: str = ""
    folder: str = ""  # the checkout that it ran in
    context_size: int = 0  # the most input that its latest model takes, if the log says
    is_copy: bool = False  # another log may hold the same calls, and more of their text
    reads_root: bool = False  # its calls, such as compactions, are sent the root's context
    start_is_listed: bool = False  # the log has all of the starting context
    used: set[str] = set()  # skills, MCP servers and sub-agent types, as `Item.offers` names them
    preambles: list[Preamble] = field(default_factory=lambda: [Preamble()])
    steps: list[Step] = []
