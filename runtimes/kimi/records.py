"""The fields of a Kimi wire line that matter. `Raw` ones are decoded only when needed."""

from msgspec import Raw, Struct, field

from agentteam.runtimes.logs.fields import ABSENT, Count


class Usage(Struct, rename="camel", gc=False):
    input_other: Count
    output: Count
    input_cache_read: Count | None = None
    input_cache_creation: Count | None = None


class LoopEvent(Struct, rename="camel", gc=False):
    """The start or end of a step, or a tool's call or result."""

    type: str = ""
    uuid: str = ""
    turn_id: str | int | None = None
    finish_reason: str | None = None
    model: str | None = None
    provider: str | None = None  # its `type` in config.toml
    usage: Usage | None = None
    tool_call_id: str = ""
    name: str = ""
    args: Raw = ABSENT
    result: Raw = ABSENT


class Line(Struct, rename="camel", gc=False):
    type: str = ""
    time: float | str | None = None
    protocol_version: str | None = field(default=None, name="protocol_version")
    model: str | None = None
    usage: Usage | None = None
    usage_scope: str | None = None
    turn_id: str | int | None = None
    event: LoopEvent | None = None
    message: Raw = ABSENT
    system_prompt: Raw = ABSENT
    tools: Raw = ABSENT
    timestamp: float | str | None = None  # the older format's, in seconds


class OlderUsage(Struct, gc=False):
    """`Usage`, as the Python kimi-cli spells it."""

    input_other: Count
    output: Count
    input_cache_read: Count | None = None
    input_cache_creation: Count | None = None


class OlderPayload(Struct):
    token_usage: OlderUsage | None = None
    message_id: str | None = None
    event: "OlderMessage | None" = None  # a sub-agent's


class OlderMessage(Struct):
    type: str = ""
    payload: OlderPayload | None = None


class SessionFile(Struct, rename="camel"):
    """A session's `state.json`."""

    cwd: str | None = None
    work_dir: str | None = None
    forked_from: str | None = None
    created_at: float | str | None = None
