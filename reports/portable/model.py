"""The portable report. A value that has no field here cannot leave the machine.

Released files must stay readable, so a field that is added later needs a default.
"""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, field

from agentteam.core import limits
from agentteam.core.model.blocks import BlockClass
from agentteam.core.model.quality import State
from agentteam.reports.comparison.fingerprints import CacheState, Outcome, TaskState
from agentteam.reports.models import Reason

LARGEST = 10**15  # exact in JavaScript too
FLAGS = 200
OPPORTUNITIES = 100


def _matching(pattern: str, longest: int) -> Meta:
    # Python's `$` alone would let a final newline through, and JSON Schema has no `\Z`.
    return Meta(pattern=rf"^{pattern}$(?!\n)", max_length=longest)


Count = Annotated[int, Meta(ge=0, le=LARGEST)]
Difference = Annotated[int, Meta(ge=-LARGEST, le=LARGEST)]
Quotient = Annotated[float, Meta(ge=0, le=LARGEST)]
Time = Annotated[str, _matching(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{8}(\.[0-9]{1,6})?Z", 40)]
Fingerprint = Annotated[str, _matching("[0-9a-f]{8}:[0-9a-f]{32}", 41)]
BlockId = Annotated[str, Meta(min_length=1, max_length=limits.LABEL_CHARACTERS)]
Word = Annotated[str, _matching(r"[A-Za-z][A-Za-z0-9_./-]*", 64)]
Sentence = Annotated[str, Meta(min_length=1, max_length=400)]


class Strict(Struct, kw_only=True, rename="camel", forbid_unknown_fields=True):
    def to_json(self) -> bytes:
        """The file's content: indented JSON with a final newline."""
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


class Scope(Strict, kw_only=True):
    kind: Literal["window", "agent", "run"]
    window_ms: Count | None
    agent_count: Annotated[int, Meta(ge=0, le=10**9)]
    run_state: Literal["active", "ended", "unknown"] | None


class Share(Strict, kw_only=True):
    reason: Reason
    input: Count
    output: Count


class Unattributed(Strict, kw_only=True):
    input: Count | None
    output: Count | None
    by_reason: Annotated[list[Share], Meta(max_length=16)]


class ContextSizes(Strict, kw_only=True):
    """Estimates, never added to measured tokens."""

    compiled: Count | None
    controllable: Count | None
    required_payload: Count | None
    controllable_exposure: Count | None


class SessionUsage(Strict, kw_only=True):
    sessions: Count
    input: Count | None
    invocations: Count | None
    average_input_per_invocation: Quotient | None


class Summary(Strict, kw_only=True):
    """From `uncachedInput` to `context`, the figures are those of root calls alone."""

    total_observed_input: Count | None
    root_runtime_input: Count | None
    unattributed_usage: Unattributed
    uncached_input: Count | None
    cache_read: Count | None
    output: Count | None
    observations: Count | None
    invocations: Count | None
    average_input_per_invocation: Quotient | None
    context: ContextSizes
    session_usage: SessionUsage


class Estimator(Strict, kw_only=True):
    name: Word
    version: Annotated[int, Meta(ge=1, le=1000)]


class LedgerRow(Strict, kw_only=True):
    id: BlockId
    kind: BlockClass = field(name="class")
    declared: bool
    size: Count
    materialized: Count
    exposure: Count | None
    calls: Count | None


class ToolOutput(Strict, kw_only=True):
    tool: BlockId
    materialized: Count
    exposure: Count | None


class Ledger(Strict, kw_only=True):
    """Estimates, largest exposure first."""

    estimator: Estimator
    truncated: bool
    blocks: Annotated[list[LedgerRow], Meta(max_length=limits.LEDGER_ROWS)]
    tool_output: Annotated[list[ToolOutput], Meta(max_length=limits.LEDGER_ROWS)]
    input: Count | None
    unexplained: Difference | None


class Opportunity(Strict, kw_only=True):
    kind: Literal["exposure", "unused_mcp_server", "unused_skill"]
    id: BlockId
    size: Count
    exposure: Count | None
    share_of_input: Quotient | None


class BuildBlock(Strict, kw_only=True):
    id: BlockId
    content: Fingerprint | None


class Controls(Strict, kw_only=True):
    """Null is unknown. A keyed fingerprint begins with the id of its key."""

    key_id: Annotated[str, _matching("[0-9a-f]{8}", 8)]
    scope: Annotated[str, _matching("[0-9a-f]{32}", 32)]
    launch: Fingerprint | None
    runtime: Fingerprint | None
    runtime_name: Fingerprint | None
    runtime_model: Fingerprint | None
    runtime_version: Fingerprint | None
    build: Fingerprint | None
    build_blocks: Annotated[list[BuildBlock], Meta(max_length=limits.BLOCKS_PER_CONTEXT)] | None
    declared_build: Fingerprint | None
    task_payload: Fingerprint | None
    task_state: TaskState
    root_complete: bool
    case: Fingerprint | None
    workspace: Fingerprint | None
    tools: Fingerprint | None
    changed_variable: BlockId | None
    changed_variable_alias: Annotated[
        BlockId | None,
        Meta(description="A declared id as it is hashed by a Run that lacks the block."),
    ]
    cache_state: CacheState
    outcome: Outcome


class Flag(Strict, kw_only=True):
    state: State
    field: Word
    reason: Sentence
    code: Word
    applies_to: Literal["report", "runs", "sessions"]


class Portable(Strict, kw_only=True):
    """Aggregates and fingerprints. Null is a missing figure, and `dataQuality` says why."""

    schema: Literal["agentteam-token-analysis/v2"]
    portable: Literal[True]
    snapshot_at: Time
    scope: Scope
    summary: Summary
    ledger: Ledger
    opportunities: Annotated[list[Opportunity], Meta(max_length=OPPORTUNITIES)]
    comparability: Controls
    data_quality: Annotated[list[Flag], Meta(max_length=FLAGS)]
