"""Works out where a budget stands, from the `usage` report of its period."""

from collections.abc import Callable, Container
from datetime import datetime, time, timedelta
from typing import Any, Literal

import msgspec

from agentteam.config.budgets import Budget
from agentteam.core.clock import HOUR, iso
from agentteam.core.errors import UnreachableError
from agentteam.core.model.quality import Flag
from agentteam.core.zone import local_zone
from agentteam.reports.periods import zone_named
from agentteam.reports.usage.hosts import UNKNOWN_HOST
from agentteam.reports.usage.model import Grouping, UsageReport, UsageRequest

from .model import BudgetStatus

THRESHOLDS = WARNING, SPENT = 80, 100  # in percent
_FILTERS = ("agent", "runtime", "user", "team", "host")
_FIGURES = ["spentUsd", "projectedUsd"]


def period_of(period: str, zone_name: str, now: int, first_weekday: int = 0) -> tuple[int, int]:
    """Return the start and the end of the calendar day, week or month that holds `now`."""
    zone = zone_named(zone_name)
    first = datetime.fromtimestamp(now // 1000, zone).date()
    following = first + timedelta(1)
    if period == "week":
        first -= timedelta((first.weekday() - first_weekday) % 7)
        following = first + timedelta(7)
    elif period == "month":
        first = first.replace(day=1)
        following = (first + timedelta(31)).replace(day=1)
    start, end = (datetime.combine(day, time(), zone).timestamp() for day in (first, following))
    return int(start) * 1000, int(end) * 1000


def budget_status(
    budget: Budget, usage: Callable[[UsageRequest], UsageReport], now: int, first_weekday: int
) -> tuple[BudgetStatus, list[Flag]]:
    """Return where a budget stands, and the flags of the usage that it was worked out from."""
    zone = budget.timezone or local_zone() or "UTC"
    start, end = period_of(budget.period, zone, now, first_weekday)
    scope = {name: value for name in _FILTERS if (value := getattr(budget, name))}
    status = BudgetStatus(
        name=budget.name,
        usd=budget.usd,
        period=budget.period,
        since=iso(start),
        until=iso(end),
        scope=scope,
        spent_usd=None,
        projected_usd=None,
        state="unknown",
    )
    owners: list[Grouping] = [name for name in ("user", "team") if name in scope]
    try:
        report = usage(
            UsageRequest(
                by=owners,
                since=status.since,
                until=status.until,
                timezone=zone,
                agent=budget.agent,
                runtime=budget.runtime,
                host=budget.hosts,
            )
        )
    except UnreachableError as error:
        reason = f"A budget of other hosts cannot be checked, as {error}."
        return status, [Flag("limited", "budgets", reason, "tsdb_unreachable")]
    rows: list[Any] = report.rows if owners else [msgspec.to_builtins(report.totals)]
    row = next((row for row in rows if all(row[name] == scope[name] for name in owners)), None)
    flags = [flag for flag in report.data_quality if flag.state == "limited"]
    if row is None or row["input"] is None:  # no call was counted
        spent, is_limited = 0.0, bool(flags)
    else:
        spent, is_limited = row["costUsd"], "costUsd" in row["limited"]
        status.approximate = _FIGURES if row["approximate"] else []
    if spent is not None:
        status.spent_usd, status.limited = spent, _FIGURES if is_limited else []
        status.projected_usd = round(spent * (end - start) / max(now - start, HOUR), 9)
        status.state = _state(status)
    flags = flags if is_limited or spent is None else []
    if unknown := _unknown_owner(budget, report):
        flags.append(unknown)
    if UNKNOWN_HOST in report.data_quality:
        flags.append(UNKNOWN_HOST)
    return status, flags


def has_reached(status: BudgetStatus, percent: int) -> bool:
    return (status.spent_usd or 0) >= round(status.usd * percent / 100, 9)


def _state(status: BudgetStatus) -> Literal["ok", "warning", "spent"]:
    if has_reached(status, SPENT):
        return "spent"
    return "warning" if has_reached(status, WARNING) else "ok"


def _unknown_owner(budget: Budget, report: UsageReport) -> Flag | None:
    """Flag a user or team that no host names, since a typo would show as no spend."""
    if not (budget.user or budget.team) or any(
        budget.user in (None, host.user) and budget.team in (None, host.team)
        for host in report.hosts
    ):
        return None
    reason = "A budget names a user or team that no host belongs to."
    advice = "Check its spelling against `agentteam token usage --host all --by user,team`."
    return Flag("no_data", "budgets", reason, "unknown_owner", advice)


def unknown_agent(budget: Budget, agents: Container[str]) -> list[Flag]:
    """Flag a budget of this machine for an Agent that is not among those that it has counted."""
    if budget.agent is None or budget.hosts or budget.agent in agents:
        return []
    reason = "A budget names a project or Agent that has made no call on this machine."
    advice = "Check its spelling against `agentteam token usage --all --by agent`."
    return [Flag("no_data", "budgets", reason, "unknown_agent", advice)]
