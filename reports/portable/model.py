"""The portable report. A value that has no field here cannot leave the machine.

Released files must stay readable, so a field that is added later needs a default.
"""

from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from agentteam.core import limits
from agentteam.core.model.blocks import BlockClass
from agentteam.core.model.quality import State
from agentteam.core.validation import Strict
from agentteam.reports.analysis.model import Reason
from agentteam.reports.comparison.fingerprints import CacheState, Evidenced, Outcome, TaskState

LARGEST = 10**15  # exact in JavaScript too
FLAGS = 200
OPPORTUNITIES = 100
EXPLANATION_ROWS = 200


def _matching(pattern: str, longest: int) -> Any:
    return Field(pattern=f"^{pattern}$", max_length=longest)


Count = Annotated[int, Field(ge=0, le=LARGEST)]
Difference = Annotated[int, Field(ge=-LARGEST, le=LARGEST)]
Quotient = Annotated[float, Field(ge=0, le=LARGEST)]
Dollars = Annotated[float, Field(ge=0, le=LARGEST)]
Time = Annotated[str, _matching(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{8}(\.[0-9]{1,6})?Z", 40)]
Fingerprint = Annotated[str, _matching("[0-9a-f]{8}:[0-9a-f]{32}", 41)]
BlockId = Annotated[str, Field(min_length=1, max_length=limits.LABEL_CHARACTERS)]
Word = Annotated[str, _matching(r"[A-Za-z][A-Za-z0-9_./-]*", 64)]
Keys = Annotated[list[Word], Field(max_length=50)]
Sentence = Annotated[str, Field(min_length=1, max_length=400)]


@dataclass(kw_only=True)
class Scope(Strict):
    """What the report covers: a window, one Agent in a window, or one Run."""

    kind: Literal["window", "agent", "run"]
    window_ms: Count | None
    agent_count: Annotated[int, Field(ge=0, le=10**9)]
    run_state: Literal["active", "ended", "unknown"] | None
    started_at: Time | None = None  # when the Run was launched


@dataclass(kw_only=True)
class Share(Strict):
    """The unattributed usage that has one reason."""

    reason: Reason
    input: Count
    output: Count


@dataclass(kw_only=True)
class Unattributed(Strict):
    """The usage that is not a root call of a Run."""

    input: Count | None
    output: Count | None
    by_reason: Annotated[list[Share], Field(max_length=16)]


@dataclass(kw_only=True)
class ContextSizes(Strict):
    """Estimated sizes of the context, which are never added to measured tokens."""

    compiled: Count | None
    controllable: Count | None
    required_payload: Count | None
    controllable_exposure: Count | None


@dataclass(kw_only=True)
class SessionUsage(Strict):
    """The own calls of sessions that have no recorded launch."""

    sessions: Count
    input: Count | None
    invocations: Count | None
    average_input_per_invocation: Quotient | None


@dataclass(kw_only=True)
class Summary(Strict):
    """The report's totals. From `uncachedInput` to `costUsd` they cover root calls alone."""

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
    cost_usd: Dollars | None = None
    total_cost_usd: Dollars | None = None
    session_usage: SessionUsage
    limited: Annotated[
        Keys | None, Field(description="Keys that are lower bounds or approximate.")
    ] = None
    approximate: Keys = field(default_factory=list)


@dataclass(kw_only=True)
class Estimator(Strict):
    """The method that estimated the ledger's sizes."""

    name: Word
    version: Annotated[int, Field(ge=1, le=1000)]


@dataclass(kw_only=True)
class LedgerRow(Strict):
    """One context block's estimated size and exposure."""

    id: BlockId
    kind: Annotated[BlockClass, Field(alias="class")]
    declared: bool
    size: Count
    materialized: Count
    exposure: Count | None
    calls: Count | None


@dataclass(kw_only=True)
class ToolOutput(Strict):
    """The estimated size and exposure of one tool's output."""

    tool: BlockId
    materialized: Count
    exposure: Count | None


@dataclass(kw_only=True)
class Ledger(Strict):
    """Estimates for each block and tool, largest exposure first."""

    estimator: Estimator
    truncated: bool
    blocks: Annotated[list[LedgerRow], Field(max_length=limits.LEDGER_ROWS)]
    tool_output: Annotated[list[ToolOutput], Field(max_length=limits.LEDGER_ROWS)]
    input: Count | None
    unexplained: Difference | None


@dataclass(kw_only=True)
class Opportunity(Strict):
    """A block that is worth a look: it is large, or was never used."""

    kind: Literal["exposure", "unused_mcp_server", "unused_skill"]
    id: BlockId
    size: Count
    exposure: Count | None
    share_of_input: Quotient | None


@dataclass(kw_only=True)
class BuildBlock(Strict):
    """A controllable block at a Run's first call, with a fingerprint of its content."""

    id: BlockId
    content: Fingerprint | None


@dataclass(kw_only=True)
class Controls(Strict):
    """What must agree for a controlled comparison. Null is unknown."""

    key_id: Annotated[str, _matching("[0-9a-f]{8}", 8)]
    scope: Annotated[str, _matching("[0-9a-f]{32}", 32)]
    launch: Fingerprint | None
    runtime: Fingerprint | None
    runtime_name: Fingerprint | None
    runtime_model: Fingerprint | None
    runtime_version: Fingerprint | None
    build: Fingerprint | None
    build_blocks: Annotated[list[BuildBlock], Field(max_length=limits.BLOCKS_PER_CONTEXT)] | None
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
        Field(description="A declared id as it is hashed by a Run that lacks the block."),
    ]
    cache_state: CacheState
    outcome: Outcome
    changed_variable_exact: Annotated[
        bool, Field(description="The variable is one file's block, and not a prefix of ids.")
    ] = False
    workspace_without_imports: Annotated[
        Fingerprint | None,
        Field(description="Without the files that instructions import, if those are the variable."),
    ] = None
    first_call_cache_read: Count | None = None
    from_evidence: Annotated[
        list[Evidenced],
        Field(max_length=4, description="What was not declared, and is taken from evidence."),
    ] = field(default_factory=list)


@dataclass(kw_only=True)
class Flag(Strict):
    """Why a figure is missing or is only a lower bound."""

    state: State
    field: Word
    reason: Sentence
    code: Word
    applies_to: Literal["report", "runs", "sessions"]


@dataclass(kw_only=True)
class Part(Strict):
    """One cause of spend, or one group of causes."""

    id: BlockId
    input: Count
    cost_usd: Dollars | None
    limited: Keys


@dataclass(kw_only=True)
class Misses(Strict):
    """The cache misses of one cause, and what they added to the cached price."""

    cause: Word
    count: Count
    tokens: Count
    cost_usd: Dollars | None


@dataclass(kw_only=True)
class Finding(Strict):
    """A measured cost, and what one change would save. Findings overlap, so they have no sum."""

    kind: Word
    subject: BlockId | None
    cost_usd: Dollars
    saving_usd: Dollars | None


@dataclass(kw_only=True)
class Explanation(Strict):
    """Where the window's money went. The groups sum to the input and cost, as the parts do."""

    input: Count | None
    cost_usd: Dollars | None
    limited: Keys
    approximate: Keys
    session_count: Count
    groups: Annotated[list[Part], Field(max_length=EXPLANATION_ROWS)]
    parts: Annotated[list[Part], Field(max_length=EXPLANATION_ROWS)]
    misses: Annotated[list[Misses], Field(max_length=EXPLANATION_ROWS)]
    never_used: Annotated[list[BlockId], Field(max_length=EXPLANATION_ROWS)]
    findings: Annotated[list[Finding], Field(max_length=EXPLANATION_ROWS)]


@dataclass(kw_only=True)
class Portable(Strict):
    """A report of aggregates and fingerprints. `dataQuality` says why a figure is null."""

    schema: Literal["agentteam-token-analysis/v2"]
    portable: Literal[True]
    snapshot_at: Time
    scope: Scope
    summary: Summary
    ledger: Ledger
    opportunities: Annotated[list[Opportunity], Field(max_length=OPPORTUNITIES)]
    comparability: Controls
    data_quality: Annotated[list[Flag], Field(max_length=FLAGS)]
    explanation: Annotated[
        Explanation | None, Field(description="Only a scheduled report has it.")
    ] = None

    def to_json(self) -> bytes:
        """The file's content: indented JSON with a final newline."""
        absent = None if self.explanation else {"explanation"}
        return portable_adapter().dump_json(self, by_alias=True, indent=2, exclude=absent) + b"\n"


@cache
def portable_adapter() -> TypeAdapter[Portable]:
    """Validates and serializes portable reports. It is built on first use."""
    return TypeAdapter(Portable)
