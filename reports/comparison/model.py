"""What `compare --json` prints. A delta without evidence is absent."""

from typing import Annotated, Literal

from msgspec import Meta, field

from agentteam.core import limits
from agentteam.core.model.blocks import BlockClass
from agentteam.reports.portable.model import (
    BlockId,
    Count,
    Difference,
    Estimator,
    Quotient,
    Strict,
    Time,
    Word,
)

ComparisonState = Literal["comparable", "descriptive", "not_comparable"]
Prose = Annotated[str, Meta(max_length=20_000)]
Name = Annotated[str, Meta(max_length=limits.ID_CHARACTERS)]


class Reason(Strict, kw_only=True):
    """`field` and `code` are stable; `reason` and `advice` are for people."""

    field: Word
    code: Word
    reason: Prose
    advice: Prose


class Delta(Strict, kw_only=True):
    """`delta` is candidate less baseline, and `ratio` candidate over baseline: null over zero."""

    baseline: Count
    candidate: Count
    delta: Difference
    ratio: Quotient | None
    limited: bool  # a side is a lower bound
    estimate: bool


class Deltas(Strict, kw_only=True, omit_defaults=True):
    """The first four are those of root calls."""

    input: Delta | None = None
    uncached_input: Delta | None = None
    cache_read: Delta | None = None
    invocations: Delta | None = None
    unattributed_input: Delta | None = None
    total_observed_input: Delta | None = None
    controllable_materialized: Delta | None = None


# exposure: the same block, held by more or fewer calls.  content: other text of the same size.
Change = Literal["none", "added", "removed", "size", "content", "exposure", "unknown"]


class RowDelta(Strict, kw_only=True, omit_defaults=True):
    id: BlockId
    name: Name | None = None  # behind a hashed id, if names were asked for and it is known
    kind: BlockClass | Literal["conversation"] = field(name="class")
    change: Change
    outside_variable: bool  # it changed, and the declared variable does not cover it
    materialized: Delta | None = None
    exposure: Delta | None = None


Rows = Annotated[list[RowDelta], Meta(max_length=2 * limits.LEDGER_ROWS)]


class LedgerDelta(Strict, kw_only=True):
    """Estimates, never added to measured tokens. Changed rows come first, the largest on top."""

    state: Literal["complete", "limited", "no_data", "unsupported"]
    estimator: Estimator | None
    blocks: Rows
    tool_output: Rows


class Side(Strict, kw_only=True):
    snapshot_at: Time
    scope: Literal["window", "agent", "run"]
    run_state: Literal["active", "ended", "unknown"] | None


class Comparison(Strict, kw_only=True, omit_defaults=True):
    """Two reports side by side. One that is `not_comparable` has neither `deltas` nor `ledger`."""

    schema: Literal["agentteam-token-comparison/v2"]
    state: ComparisonState
    reasons: Annotated[list[Reason], Meta(max_length=100)]
    notes: Annotated[list[Prose], Meta(max_length=100)]
    baseline: Side
    candidate: Side
    changed_variable: Name | None = None
    deltas: Deltas | None = None
    ledger: LedgerDelta | None = None
