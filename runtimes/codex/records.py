"""The fields of a Codex rollout line that matter. `Raw` ones are decoded only when needed."""

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType, field

from agentteam.runtimes.logs.fields import ABSENT, Count, Whole


class Usage(Struct, gc=False):
    """Token counts. The cache figures are parts of the input, and reasoning is in the output."""

    input_tokens: Count
    output_tokens: Count
    cached_input_tokens: Count | None = None
    cache_write_input_tokens: Count | None = None
    total_tokens: int | None = None


class Info(Struct, gc=False):
    """The counts in a `token_count` event: the thread's running total, and its last call."""

    total_token_usage: Usage | None = None
    last_token_usage: Usage | None = None
    model_context_window: Raw = ABSENT


class ThreadSettings(Struct, gc=False):
    service_tier: str | None = None
    model_provider_id: str | None = None


class HistoryBase(Struct, gc=False):
    """Where a fork's history ends in its parent's log."""

    thread_id: str
    end_ordinal_exclusive: int | None = None


class Payload(Struct, gc=False):
    """The payload of any line. Each type of line has only some of these fields."""

    type: str | None = None
    id: str | None = None
    timestamp: str | None = None
    cwd: str | None = None
    git: Raw = ABSENT
    model_provider: str | None = None
    cli_version: str | None = None
    session_id: str | None = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    thread_source: str | None = None
    source: Raw = ABSENT
    history_base: HistoryBase | None = None
    subagent_history_start_ordinal: Whole | None = None
    thread_id: str | None = None
    turn_id: str | None = None
    root_turn_id: str | None = None
    model: str | None = None
    thread_settings: ThreadSettings | None = None
    info: Info | UnsetType | None = UNSET
    rate_limits: Raw = ABSENT
    usage: Usage | None = None
    thread_token_usage: Usage | None = None
    response_id: str | None = None
    compaction_response_id: str | None = None
    base_instructions: Raw = ABSENT
    role: Raw = ABSENT
    name: Raw = ABSENT
    namespace: Raw = ABSENT
    call_id: Raw = ABSENT
    content: Raw = ABSENT
    output: Raw = ABSENT
    tools: Raw = ABSENT
    arguments: Raw = ABSENT
    input: Raw = ABSENT
    action: Raw = ABSENT
    item: Raw = ABSENT
    invocation: Raw = ABSENT
    replacement_history: Raw = ABSENT
    labels: Raw = field(default=ABSENT, name="internal_chat_message_metadata_passthrough")


class Line(Struct, gc=False):
    type: str = ""
    timestamp: str | float | None = None
    ordinal: int | None = None
    payload: Payload | None = None


DECODER = msgspec.json.Decoder(Line, strict=False)
