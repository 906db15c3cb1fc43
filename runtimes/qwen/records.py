"""The fields of Qwen Code's records that matter. `Raw` ones are decoded only when needed."""

from collections.abc import Iterator

import msgspec
from msgspec import Raw, Struct, field

from agentteam.core import limits
from agentteam.core.decoding import decode_json
from agentteam.runtimes.logs.fields import ABSENT, Count, Whole
from agentteam.runtimes.logs.sessions import Counts

RESPONSE = "qwen-code.api_response"
ERROR = "qwen-code.api_error"
TOOL_CALL = "qwen-code.tool_call"


class Event(Struct, gc=False):
    """A telemetry event, which is logged even with telemetry off."""

    name: str = field(default="", name="event.name")
    model: str | None = None
    prompt_id: str | None = None
    response_id: str | None = None
    auth_type: str | None = None
    status_code: int | str | None = None
    duration_ms: float | None = None
    subagent_name: str | None = None
    input_token_count: Count | None = None  # includes the cache
    cached_content_token_count: Count | None = None
    output_token_count: Count = 0  # includes the thoughts on some protocols
    thoughts_token_count: Count = 0
    total_token_count: Count = 0
    function_name: str | None = None
    function_args: Raw = ABSENT
    content_length: Raw = ABSENT


class Payload(Struct, rename="camel", gc=False):
    ui_event: Event | None = None
    compressed_history: Raw = ABSENT
    custom_title: Raw = ABSENT


class Usage(Struct, rename="camel", gc=False):
    """The counts on an `assistant` line."""

    prompt_token_count: Count = 0
    cached_content_token_count: Count | None = None
    candidates_token_count: Count = 0
    total_token_count: Count = 0


class Line(Struct, rename="camel", gc=False):
    """One line of a session's log, or of a sub-agent's."""

    uuid: str = ""
    parent_uuid: str | None = None
    timestamp: str | float | None = None
    type: str = ""
    subtype: str | None = None
    cwd: str | None = None
    version: str | None = None
    git_branch: Raw = ABSENT
    forked_from: Raw = ABSENT
    model: str | None = None
    context_window_size: Raw = ABSENT
    message: Raw = ABSENT
    usage_metadata: Usage | None = None
    system_payload: Payload | None = None


class ModelTotal(Struct, rename="camel", gc=False):
    input_tokens: Whole
    cached_tokens: Whole
    total_tokens: Whole

    def counts(self) -> Counts:
        return self.input_tokens, self.cached_tokens, 0, self.total_tokens - self.input_tokens, 0


class ToolTotal(Struct, rename="camel", gc=False):
    total_calls: Whole


class ExitRecord(Struct, rename="camel", gc=False):
    """One line of `usage_record.jsonl`: the totals of a launch at its exit."""

    session_id: str
    start_time: Whole
    timestamp: Whole
    project: str
    models: dict[str, ModelTotal]
    tools: ToolTotal
    version: int = 1


LINES = msgspec.json.Decoder(Line, strict=False)


def read_lines(path: str) -> Iterator[Line]:
    """Yield a log's lines, less any that are broken. Nothing is counted or flagged."""
    with open(path, "rb") as log:
        while text := log.readline(limits.LOG_LINE_BYTES):
            try:
                yield decode_json(LINES, text)
            except ValueError:
                continue
