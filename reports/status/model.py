"""What `status` can be asked for, and its report as `--json` prints it."""

from typing import Literal

from msgspec import Struct

from agentteam.core.model.quality import Flag
from agentteam.reports.explain.model import Session
from agentteam.reports.usage.model import UsageTotals


class StatusRequest(Struct, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """`timezone` says where today begins. `history` adds the past readings of each limit."""

    timezone: str = "UTC"
    history: bool = False


class ContextUse(Struct):
    """The input of a session's last call, and the most that its model takes."""

    used: int | None
    size: int | None


class ActiveSession(Session, kw_only=True):
    """A session that has had a call lately. Its figures are those of its whole life."""

    context: ContextUse
    usd_per_hour: float | None
    cache_expires_at: str | None  # None if it has no cache
    cache_lifetime: Literal["logged", "assumed"] | None
    miss_cost_usd: float | None  # what the next call costs extra if the cache is lost


class PastReading(Struct, rename="camel"):
    at: str
    used_percent: float


class Limit(Struct, kw_only=True, rename="camel"):
    """One window of a subscription, as the provider last reported it."""

    runtime: str
    name: str | None  # None for the plan's main limit
    window_minutes: int
    current: bool  # False once the window has reset since the reading
    used_percent: float | None  # None unless the reading is current
    last_used_percent: float
    resets_at: str | None
    observed_at: str
    percent_per_hour: float | None = None
    full_at: str | None = None  # None if it resets first, or the rate is not known
    cost_usd: float | None = None  # of this machine's calls to the runtime within the window
    limited: list[str] = []
    approximate: list[str] = []
    sessions: list[Session] = []  # the dearest, each with its calls within the window
    history: list[PastReading] = []


class BudgetStatus(Struct, kw_only=True, rename="camel"):
    """Where a budget stands in its current period."""

    name: str
    usd: float
    period: str
    since: str
    until: str
    scope: dict[str, str]  # its filters; with none, it covers this machine
    spent_usd: float | None  # None if no call has a price, or the TSDB does not answer
    projected_usd: float | None
    state: Literal["ok", "warning", "spent", "unknown"]
    limited: list[str] = []  # as in `usage`
    approximate: list[str] = []
    notified: list[int] = []  # the thresholds, in percent, for which `notify` has run


class StatusReport(Struct, kw_only=True, rename="camel"):
    """Where the user stands at one moment."""

    at: str
    timezone: str
    sessions: list[ActiveSession]
    limits: list[Limit]
    today: UsageTotals
    budgets: list[BudgetStatus]
    data_quality: list[Flag]
