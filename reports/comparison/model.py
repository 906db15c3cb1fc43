"""What `compare --json` prints. A delta without evidence is absent."""

from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from agentteam.core import limits
from agentteam.core.model.blocks import BlockClass
from agentteam.core.validation import Strict
from agentteam.reports.portable.model import (
    BlockId,
    Count,
    Difference,
    Dollars,
    Estimator,
    Quotient,
    Time,
    Word,
)

from .fingerprints import CacheState, Evidenced

ComparisonState = Literal["comparable", "descriptive", "not_comparable"]
Prose = Annotated[str, Field(max_length=20_000)]
Name = Annotated[str, Field(max_length=limits.ID_CHARACTERS)]


@dataclass(kw_only=True)
class Reason(Strict):
    """Why a comparison is not controlled. `field` and `code` are stable; the rest is prose."""

    field: Word
    code: Word
    reason: Prose
    advice: Prose
    command: Prose | None = None  # a shell command that follows the advice


@dataclass(kw_only=True)
class Delta(Strict):
    """A figure on both sides. `delta` is candidate less baseline; `ratio` is null over zero."""

    baseline: Count
    candidate: Count
    delta: Difference
    ratio: Quotient | None
    limited: bool  # a side is a lower bound
    estimate: bool


@dataclass(kw_only=True)
class CostDelta(Strict):
    """A `Delta` in US dollars at list prices."""

    baseline: Dollars
    candidate: Dollars
    delta: float
    ratio: Annotated[float, Field(ge=0)] | None
    limited: bool  # a side is a lower bound
    estimate: bool  # always false: a cost prices measured tokens
    approximate: bool  # a side may be off either way


@dataclass(kw_only=True)
class InputSplit(Strict):
    """The delta of root input, divided between the number of calls and their size."""

    from_calls: Difference
    from_size: Difference


@dataclass(kw_only=True)
class Deltas(Strict):
    """The summary's deltas. From `input` to `costUsd` they cover root calls alone."""

    input: Delta | None = None
    uncached_input: Delta | None = None
    cache_read: Delta | None = None
    invocations: Delta | None = None
    output: Delta | None = None
    cost_usd: CostDelta | None = None
    unattributed_input: Delta | None = None
    total_observed_input: Delta | None = None
    total_cost_usd: CostDelta | None = None
    controllable_materialized: Delta | None = None


# exposure: the same block, held by more or fewer calls.  content: other text of the same size.
Change = Literal["none", "added", "removed", "size", "content", "exposure", "unknown"]


@dataclass(kw_only=True)
class RowDelta(Strict):
    """How one block, or one tool's output, changed."""

    id: BlockId
    name: Name | None = None  # behind a hashed id, if names were asked for and it is known
    kind: Annotated[Literal[BlockClass, "conversation"], Field(alias="class")]
    change: Change
    outside_variable: bool  # it changed, and the declared variable does not cover it
    materialized: Delta | None = None
    exposure: Delta | None = None


Rows = Annotated[list[RowDelta], Field(max_length=2 * limits.LEDGER_ROWS)]


@dataclass(kw_only=True)
class LedgerDelta(Strict):
    """Estimates, never added to measured tokens. Changed rows come first, the largest on top."""

    state: Literal["complete", "limited", "no_data", "unsupported"]
    estimator: Estimator | None
    blocks: Rows
    tool_output: Rows


@dataclass(kw_only=True)
class Side(Strict):
    """What the baseline or the candidate is, and when it ran."""

    snapshot_at: Time
    scope: Literal["window", "agent", "run", "session"]
    run_state: Literal["active", "ended", "unknown"] | None
    started_at: Time | None = None  # of a Run or a session
    id: Name | None = None  # a local Run's ref or a session's id, if names were asked for
    cache_state: CacheState = "unknown"  # as declared, or else as its first call measured
    from_evidence: Annotated[list[Evidenced], Field(max_length=4)] = field(default_factory=list)


@dataclass(kw_only=True)
class Comparison(Strict):
    """Two reports side by side. One that is `not_comparable` has neither `deltas` nor `ledger`."""

    schema: Literal["agentteam-token-comparison/v2"]
    state: ComparisonState
    headline: Prose = ""
    reasons: Annotated[list[Reason], Field(max_length=100)]
    notes: Annotated[list[Prose], Field(max_length=100)]
    baseline: Side
    candidate: Side
    changed_variable: Name | None = None
    deltas: Deltas | None = None
    input_split: InputSplit | None = None
    ledger: LedgerDelta | None = None

    def to_json(self) -> bytes:
        """Indented JSON with a final newline. A field that has its default is left out."""
        dump = comparison_adapter().dump_json
        return dump(self, by_alias=True, exclude_defaults=True, indent=2) + b"\n"


@cache
def comparison_adapter() -> TypeAdapter[Comparison]:
    """Serializes comparisons, and gives their JSON Schema. It is built on first use."""
    return TypeAdapter(Comparison)
