"""The gauges of `/metrics` that alerts are set on: recent cost, budgets and subscriptions."""

from collections.abc import Mapping

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from agentteam.collector.collector import Collector
from agentteam.collector.counting.total_points import NO_HOST
from agentteam.core.clock import END_OF_TIME
from agentteam.daemon.costs import last_days_cost, last_days_miss_cost
from agentteam.daemon.service import Service
from agentteam.queries.query import Query
from agentteam.reports.status.limits import is_current, recent_readings

_BUDGET_FIGURES = {
    "usd": "A budget's amount, in dollars.",
    "spent_usd": "What is spent of a budget in its present period, in dollars.",
    "projected_usd": "What will be spent of a budget at the pace so far, in dollars.",
}


def cost_gauges(service: Service, collector: Collector) -> list[Metric]:
    return [
        _gauge(name, help, ("agent",), {(agent,): usd for agent, usd in dollars.items()})
        for name, help, dollars in (
            (
                "cost_last_day_usd",
                "Cost of the last 24 hours, in dollars. Models with no price are left out.",
                last_days_cost(service, collector),
            ),
            (
                "miss_cost_last_day_usd",
                "The part of the last 24 hours' cost that cache misses added, in dollars.",
                last_days_miss_cost(service, collector),
            ),
        )
    ]


def budget_gauges(service: Service) -> list[Metric]:
    """Return the budgets as the daemon last checked them."""
    statuses = service.budget_statuses
    return [
        _gauge(
            f"budget_{figure}",
            help,
            ("budget", "period"),
            {(status.name, status.period): getattr(status, figure) for status in statuses},
        )
        for figure, help in _BUDGET_FIGURES.items()
    ]


def limit_gauge(collector: Collector) -> Metric:
    now, query = collector.now(), Query(collector.state.points, NO_HOST, "", END_OF_TIME)
    shares: dict[tuple[str, ...], float] = {
        (last.runtime, last.name, str(last.window_minutes)): last.used_percent / 100
        for *_, last in recent_readings(query, now)
        if is_current(last, now)
    }
    help = "The share used of a subscription's window, until that resets. `window` is in minutes."
    return _gauge("subscription_used_ratio", help, ("runtime", "limit", "window"), shares)


def _gauge(
    name: str, help: str, labels: tuple[str, ...], values: Mapping[tuple[str, ...], float | None]
) -> Metric:
    """Return a gauge. A value that is not known has no sample."""
    family = GaugeMetricFamily(f"agentteam_{name}", help, labels=labels)
    for key in sorted(values):
        if (value := values[key]) is not None:
            family.add_metric(key, value)
    return family
