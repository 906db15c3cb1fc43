"""The fields of Copilot CLI's events and rows that matter.

An event's `data` is decoded only when its type is of interest, since most are not.
"""

from typing import Annotated

from msgspec import Meta, Raw, Struct

from agentteam.runtimes.logs.fields import ABSENT, Count

Amount = Annotated[float, Meta(ge=0, le=1e17)]


class Event(Struct, rename="camel", gc=False):
    type: str = ""
    data: Raw = ABSENT
    id: str = ""
    timestamp: float | str | None = None
    parent_id: str | None = None
    agent_id: str | None = None  # a sub-agent's


class Workspace(Struct, rename="camel", gc=False):
    cwd: str | None = None
    git_root: str | None = None
    branch: str | None = None
    repository: str | None = None  # `owner/name`
    repository_host: str | None = None


class Start(Struct, rename="camel", gc=False):
    """The data of `session.start` and `session.resume`."""

    session_id: str = ""
    copilot_version: str = ""
    start_time: str | None = None
    context: Workspace | None = None
    already_in_use: bool | None = None


class Billing(Struct, rename="camel", gc=False):
    total_nano_aiu: Amount | None = None


class Usage(Struct, rename="camel", gc=False):
    """One call. Input includes both cache counts, and output includes reasoning."""

    input_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    output_tokens: Count | None = None
    model: str | None = None
    duration: Amount | None = None
    initiator: str | None = None
    cost: Amount | None = None  # in premium requests
    copilot_usage: Billing | None = None
    interaction_type: str | None = None
    is_byok: bool | None = None  # it went to the user's own provider
    model_provider: str | None = None


class CompactionUsage(Usage, gc=False):
    # The names of the counts until about 1.0.35
    input: Count | None = None
    cached_input: Count | None = None
    output: Count | None = None


class UsageRecord(Struct, gc=False):
    usage: Usage


class Compaction(Struct, rename="camel", gc=False):
    success: bool = False
    compaction_tokens_used: CompactionUsage | None = None


class Message(Struct, rename="camel", gc=False):
    """The data of a user's or the model's message, or of a turn's start."""

    interaction_id: str | None = None
    output_tokens: Count | None = None
    parent_tool_call_id: str | None = None
    chunk_index: int | None = None


class Hook(Struct, rename="camel", gc=False):
    hook_type: str = ""
    input: Raw = ABSENT


class Failure(Struct, rename="camel", gc=False):
    status_code: int | None = None


class Requests(Struct, gc=False):
    count: Count = 0
    cost: Amount = 0


class ModelTotal(Struct, rename="camel", gc=False):
    usage: Usage
    requests: Requests | None = None
    total_nano_aiu: Amount | None = None


class Shutdown(Struct, rename="camel", gc=False):
    model_metrics: dict[str, ModelTotal]


class Row(Struct, array_like=True, gc=False):
    """A row of `assistant_usage_events`. The fields are named after its columns."""

    id: int
    session_id: str
    created_at: str | float | None
    agent_id: str | None
    parent_tool_call_id: str | None
    input_tokens: Count | None
    cache_read_tokens: Count | None
    cache_write_tokens: Count | None
    output_tokens: Count | None
    model: str | None
    duration_ms: Amount | None
    initiator: str | None
    request_multiplier: Amount | None
    total_nano_aiu: Amount | None

    def usage(self) -> Usage:
        return Usage(
            self.input_tokens,
            self.cache_read_tokens,
            self.cache_write_tokens,
            self.output_tokens,
            self.model,
            self.duration_ms,
            self.initiator,
            self.request_multiplier,
            None if self.total_nano_aiu is None else Billing(self.total_nano_aiu),
        )
