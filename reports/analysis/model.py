"""The `analyze` report, as `--json` prints it. None is a missing figure; a flag says why."""

from typing import Literal

from msgspec import Struct, field

from agentteam.core import estimator
from agentteam.core.model.blocks import BlockClass
from agentteam.core.model.observation import Origin
from agentteam.core.model.quality import Flag
from agentteam.reports.comparison.fingerprints import Comparability

ANALYSIS_SCHEMA = "agentteam-token-analysis/v2"

# An origin other than root, or why a root call belongs to no Run.
Reason = Literal[
    "subagent", "compaction", "background", "unknown",
    "no_launch", "ambiguous_launch", "detail_not_kept",
]  # fmt: skip


class _Model(Struct, kw_only=True, rename="camel"):
    pass


class Bounded(_Model, kw_only=True):
    """A group of figures that says which of them are inexact, by their JSON keys."""

    limited: list[str] = []  # lower bounds, and those that are approximate
    approximate: list[str] = []  # costs that may be too high or too low


class Scope(_Model, kw_only=True):
    """What a report covers."""

    kind: Literal["window", "agent", "run"]
    window: str | None  # as requested, such as 24h; None for a Run
    window_ms: int | None
    since: str
    agent_count: int
    agent: str | None = None
    run_ref: str | None = None


class Measures(Bounded, kw_only=True):
    """The measured figures of some root calls."""

    input: int | None
    uncached_input: int | None
    cache_read: int | None
    output: int | None
    observations: int
    invocations: int | None
    average_input_per_invocation: float | None
    cost_usd: float | None = None


class Share(_Model, kw_only=True):
    """Usage that is not a root call of a Run, for one reason."""

    reason: Reason
    input: int
    output: int


class SideUsage(Share, kw_only=True):
    """The calls of one origin other than root, in one Run or session."""

    cost_usd: float | None = None
    limited: list[str] = []  # as in Bounded
    approximate: list[str] = []


class Unattributed(Bounded, kw_only=True):
    """All usage that is not a root call of a Run."""

    input: int | None
    output: int | None
    by_reason: list[Share]


class Estimator(_Model, kw_only=True):
    """The method by which sizes were estimated."""

    name: str = estimator.NAME
    version: int = estimator.VERSION


class ContextSizes(_Model, kw_only=True):
    """Estimated sizes of context by class, which are never added to measured tokens."""

    compiled: int | None
    controllable: int | None
    required_payload: int | None
    controllable_exposure: int | None
    estimator: Estimator = field(default_factory=Estimator)


class LedgerRow(_Model, kw_only=True):
    """One block of context."""

    id: str
    kind: BlockClass = field(name="class")
    declared: bool
    size: int  # its mean size in the calls that held it
    materialized: int
    exposure: int | None
    calls: int | None


class ToolOutput(_Model, kw_only=True):
    """What one tool returned."""

    tool: str
    materialized: int
    exposure: int | None


class Ledger(Bounded, kw_only=True):
    """The estimated sizes of blocks and tool output, largest exposure first."""

    estimator: Estimator = field(default_factory=Estimator)
    truncated: bool
    blocks: list[LedgerRow]
    tool_output: list[ToolOutput]
    input: int | None  # the measured input of the calls that this ledger explains
    unexplained: int | None  # that input less every exposure; below zero when estimates run high
    # Sizes from other estimators, which are never summed with these (C5).
    others: list["Ledger"] = []


class Opportunity(_Model, kw_only=True):
    """A block that the operator could shrink or remove."""

    kind: Literal["exposure", "unused_mcp_server", "unused_skill"]
    id: str
    size: int
    exposure: int | None
    share_of_input: float | None


class Gauge(_Model, kw_only=True):
    """The last reading of how full a context window was."""

    used: int
    size: int


class Call(_Model, kw_only=True):
    """One call of a Run."""

    at: str
    origin: Origin
    model: str | None
    input: int
    cache_read: int | None
    output: int
    after_compaction: bool
    cache_miss: bool | None  # it read from cache under half of the root call before it


class Run(Measures, kw_only=True):
    """One recorded launch. The measures are those of its root calls."""

    run_ref: str
    agent_ref: str
    agent: str
    runtime: str
    versions: list[str]
    models: list[str]
    root: bool = True
    started_at: str
    active_at_snapshot: bool | None
    context: ContextSizes
    side_usage: list[SideUsage]
    gauge: Gauge | None
    calls: list[Call] | None = None  # in order, in a report on this Run alone


class Session(Measures, kw_only=True):
    """Usage with no launch. Its measures are those of its own calls."""

    session_ref: str
    agent_ref: str
    agent: str
    runtime: str
    models: list[str]
    first_bucket_at: str
    started_at: str  # its first call in the window, or that call's bucket if no more is known
    context: ContextSizes
    side_usage: list[SideUsage]
    ledger: Ledger


class SessionUsage(Bounded, kw_only=True):
    """The sessions' own calls, added up."""

    sessions: int
    input: int | None
    invocations: int | None
    average_input_per_invocation: float | None
    cost_usd: float | None = None


class Attribution(_Model, kw_only=True):
    """`total_observed_input` is exactly root plus unattributed, whenever those are known."""

    total_observed_input: int | None
    root_runtime_input: int | None
    unattributed_usage: Unattributed


class AgentSummary(Attribution, kw_only=True):
    """One Agent's part of the summary."""

    agent_ref: str
    agent: str
    runs: int


class Summary(Attribution, kw_only=True):
    """The scope's usage. The measures below are those of `root_runtime_input` alone."""

    uncached_input: int | None
    cache_read: int | None
    output: int | None
    observations: int | None
    invocations: int | None
    average_input_per_invocation: float | None
    context: ContextSizes
    session_usage: SessionUsage
    cost_usd: float | None = None
    total_cost_usd: float | None = None  # the cost of all observed usage
    limited: list[str] = []  # as in Bounded
    approximate: list[str] = []


class Analysis(_Model, kw_only=True):
    """The whole report."""

    schema: str = ANALYSIS_SCHEMA
    portable: bool = False
    snapshot_at: str
    scope: Scope
    collection: Literal["on", "off"]
    headline: str = ""
    summary: Summary
    agents: list[AgentSummary]
    runs: list[Run]
    sessions: list[Session]
    ledger: Ledger  # of the Runs and sessions together
    opportunities: list[Opportunity]
    comparability: Comparability
    data_quality: list[Flag]
