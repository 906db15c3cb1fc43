"""The fields of a pi session entry that matter. `Raw` ones are decoded only when needed."""

from msgspec import Raw, Struct, field

from agentteam.runtimes.logs.fields import ABSENT, Count


class Cost(Struct, gc=False):
    total: float | None = None


class Usage(Struct, rename="camel", gc=False):
    input: Count
    output: Count
    cache_read: Count | None = None
    cache_write: Count | None = None
    cache_write_1h: Count | None = field(default=None, name="cacheWrite1h")
    total_tokens: Count | None = None
    cost: Cost | None = None


class Message(Struct, rename="camel", gc=False):
    role: str = ""
    content: Raw = ABSENT
    timestamp: float | str | None = None  # for a reply, when its request left
    usage: Usage | None = None
    # A reply's
    api: str = ""
    provider: str = ""
    model: str = ""
    response_model: str | None = None
    response_id: str | None = None
    stop_reason: str | None = None
    raw_stop_reason: str | None = None
    # A tool result's
    tool_call_id: str = ""
    details: Raw = ABSENT
    nested_calls: Raw = ABSENT
    # A system message's
    sections: Raw = ABSENT
    tools_added: Raw = ABSENT
    tools_removed: Raw = ABSENT
    # Of a shell command that the user ran
    command: Raw = ABSENT
    output: Raw = ABSENT
    exclude_from_context: Raw = ABSENT


class Entry(Struct, rename="camel", gc=False):
    type: str = ""
    id: str = ""
    timestamp: float | str | None = None
    message: Message | None = None
    usage: Usage | None = None
    provider: str = ""
    model: str = ""
    model_id: str = ""
    content: Raw = ABSENT
    # The header's
    version: int | str = 1
    cwd: str = ""
    parent_session: str | None = None
    branched_from: str | None = None  # its name in format 1
    # A summary's
    summary: Raw = ABSENT
    from_hook: bool | None = None


class SubagentResult(Struct, gc=False):
    """One sub-agent's work, as the `subagent` extension that comes with pi reports it."""

    agent: str = ""
    messages: list[Message] = []


class SubagentDetails(Struct, gc=False):
    results: list[SubagentResult] = []
