"""The fields of a Claude Code log line that matter. `Raw` ones are decoded only when needed."""

from typing import Any

from msgspec import Raw, Struct

from agentteam.runtimes.logs.fields import ABSENT, Count, Whole


class CacheCreation(Struct, gc=False):
    ephemeral_1h_input_tokens: Count | None = None


class ServerToolUse(Struct, gc=False):
    web_search_requests: Count | None = None


class Iteration(Struct, gc=False):
    """The usage of one model call within a response."""

    input_tokens: Count  # without the cache
    output_tokens: Count
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_creation: CacheCreation | None = None
    type: str = "message"
    model: str | None = None


class Usage(Iteration, gc=False):
    """The usage of a response."""

    speed: str | None = None
    inference_geo: str | None = None
    server_tool_use: ServerToolUse | None = None
    iterations: list[Iteration] | None = None


class Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    stop_reason: str | None = "not logged"
    stop_details: Raw = ABSENT
    usage: Usage | None = None
    content: Raw = ABSENT


class ModelUsage(Struct, rename="camel", gc=False):
    """One model's running total in a `cost-state` line."""

    input_tokens: Count
    output_tokens: Count
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    cache_creation_ephemeral1h_input_tokens: Count = 0
    web_search_requests: Count | None = None


class ForkedFrom(Struct, rename="camel", gc=False):
    session_id: str | None = None


class Line(Struct, rename="camel", gc=False):
    """Any line of the log. Each type of line has only some of these fields."""

    type: str = ""
    subtype: str | None = None
    timestamp: str | float | None = None
    uuid: str = ""
    parent_uuid: str | None = None
    session_id: str | None = None
    prompt_id: str | None = None
    cwd: Raw = ABSENT
    version: str | None = None
    is_sidechain: bool | None = None
    message: Message | None = None
    request_id: str | None = None
    request_ref: str | None = None
    requested_model: str | None = None
    request_session_id: str | None = None
    forked_from: ForkedFrom | None = None
    id: str | None = None
    start_time: Whole | None = None
    model_usage: dict[str, ModelUsage] | None = None
    is_api_error_message: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    prompt_source: str | None = None
    attachment: Raw = ABSENT
    rendered: Raw = ABSENT
    shape: Raw = ABSENT
    shape_hash: str | None = None
    data: "Progress | None" = None
    tool_use_result: Raw = ABSENT
    attribution_skill: Any = None


class Progress(Struct, rename="camel", gc=False):
    """The data of a `progress` line, in which some releases copy a sub-agent's line."""

    agent_id: str = ""
    message: Line | str | None = None  # other kinds of progress have a text here
