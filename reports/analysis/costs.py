"""Prices the parts of an analysis, by the same rules as `usage`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from agentteam.core.model.quality import Flag
from agentteam.queries.detail import Activity, Spend
from agentteam.queries.totals import Totals
from agentteam.reports.periods import Calendar
from agentteam.reports.pricing.price_book import PriceBook
from agentteam.reports.pricing.series import SHORTFALLS, cost_flag
from agentteam.reports.usage.groups import Groups, Part

_NO_PERIODS = Calendar((), ZoneInfo("UTC"), 0)
_NOT_KEPT = "cost_not_kept"


class Cost:
    """What some usage cost, and each reason why that is inexact, with the model concerned."""

    def __init__(self, usd: float | None = None, doubts: Iterable[tuple[str, str]] = ()) -> None:
        self.usd = None if usd is None else round(usd, 9)
        self.doubts = set(doubts)

    @property
    def is_lower_bound(self) -> bool:
        return any(doubt in SHORTFALLS or doubt == _NOT_KEPT for doubt, _ in self.doubts)

    def flags(self, field: str = "costUsd") -> list[Flag]:
        """Return a flag on `field` for each doubt."""
        priced = self.usd is not None
        reason = "An earlier release stored some calls without what it takes to price them."
        not_kept = Flag("limited" if priced else "unsupported", field, reason, _NOT_KEPT)
        return [
            not_kept
            if doubt == _NOT_KEPT
            else replace(cost_flag(doubt, model, any_priced=priced), field=field)
            for doubt, model in sorted(self.doubts)
        ]


def added(costs: Iterable[Cost]) -> Cost:
    """Add up costs. The sum is missing only if every cost is."""
    costs = list(costs)
    known = [cost.usd for cost in costs if cost.usd is not None]
    return Cost(sum(known) if known else None, (doubt for cost in costs for doubt in cost.doubts))


def cost_of_totals(totals: Totals, prices: PriceBook) -> Cost:
    """Price some series."""
    groups = Groups(_NO_PERIODS, (), prices)
    groups.add([Part({}, totals)])
    return Cost(groups.whole.cost, groups.doubts)


def costs_by_origin(
    spend: Spend | None, activity: Iterable[Activity], prices: PriceBook
) -> Mapping[str, Cost]:
    """Price one Run's or session's calls. `activity` shows whether `spend` has them all."""
    observations: dict[str, int] = defaultdict(int)
    for calls in activity:
        observations[calls.origin] += calls.observations
    totals = spend.totals if spend else Totals([], [], {})
    costs = {}
    for origin, expected in observations.items():
        usage = [series for series in totals.usage if series.origin == origin]
        costs[origin] = cost_of_totals(totals._replace(usage=usage), prices)
        if sum(sample.observations for series in usage for sample in series.samples) < expected:
            costs[origin].doubts.add((_NOT_KEPT, ""))
    return costs
