"""The fields of a Claude Code log line that matter. `Raw` ones are decoded only when needed."""

from msgspec import Raw, Struct

from agentteam.runtimes.logs.adapter import ABSENT, Count, Whole


class CacheCreation(Struct, gc=False):
    ephemeral_1h_input_tokens: Count | None = None


class Iteration(Struct, gc=False):
    input_tokens: Count  # without the cache
    output_tokens: Count
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_creation: CacheCreation | None = None
    type: str = "message"
    model: str | None = None


class Usage(Iteration, gc=False):
    speed: str | None = None
    iterations: list[Iteration] | None = None


class Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    stop_reason: str | None = "not logged"
    usage: Usage | None = None
    content: Raw = ABSENT


class ModelUsage(Struct, rename="camel", gc=False):
    input_tokens: Count
    output_tokens: Count
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    cache_creation_ephemeral1h_input_tokens: Count = 0


class ForkedFrom(Struct, rename="camel", gc=False):
    session_id: str | None = None


class Line(Struct, rename="camel", gc=False):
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
