"""The fields of OpenCode's sessions, messages and parts that matter, in any of its stores."""

from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Raw, Struct, field

from agentteam.core.limits import TOKENS_PER_OBSERVATION
from agentteam.runtimes.logs.fields import ABSENT, Count

Difference = Annotated[int, Meta(ge=-TOKENS_PER_OBSERVATION, le=TOKENS_PER_OBSERVATION)]


class Cache(Struct, gc=False):
    read: Count | None = None
    write: Count | None = None


class Tokens(Struct, gc=False):
    # Both are differences, and fall below zero when a provider's figures do not nest.
    input: Difference
    output: Difference
    reasoning: Count = 0
    total: int | None = None
    cache: Cache = field(default_factory=Cache)


class Times(Struct, gc=False):
    created: float | None = None
    completed: float | None = None


class Model(Struct, gc=False):
    id: str | None = None
    provider: str | None = field(default=None, name="providerID")


class Folders(Struct, gc=False):
    cwd: str | None = None
    root: str | None = None  # of the checkout; "/" outside a repository


class Message(Struct, gc=False):
    role: str = ""
    time: Times = field(default_factory=Times)
    model_id: str | None = field(default=None, name="modelID")
    provider: str | None = field(default=None, name="providerID")
    model: Model | None = None
    path: Folders | None = None
    agent: str | None = None
    summary: Raw = ABSENT  # true on a compaction; a list of diffs on a prompt
    finish: str | None = None
    cost: Any = None  # in dollars; unchecked, so that an odd value never loses the tokens
    tokens: Tokens | None = None


class Part(Struct, gc=False):
    type: str = ""
    tokens: Tokens | None = None
    cost: Any = None
    metadata: Raw = ABSENT
    synthetic: bool | None = None
    tool: str = ""
    text: Raw = ABSENT
    state: Raw = ABSENT


class Session(NamedTuple):
    """What the store says about a session."""

    id: str
    root: str  # the session that its sub-agents work for; its own id if it has no parent
    folder: str | None = None
    version: str = ""
    created: int = 0  # 0 when its record is gone
    forked: bool = False
    repository: str = ""  # the main folder of its project, which outlives a worktree
    agent: str = ""  # its type of agent


class Step(NamedTuple):
    """One finished model call of a message."""

    tokens: Tokens
    cost: Any
    web_searches: int


class Entry(NamedTuple):
    """A message and its parts, in order, still as JSON. None stands for JSON that is too large."""

    id: str
    message: bytes | None
    parts: list[bytes | None]
    role: str = ""  # where the store keeps these beside the JSON
    created: int = 0
