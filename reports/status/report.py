"""Builds the `status` report."""

from collections.abc import Sequence

from agentteam.core.clock import iso
from agentteam.core.model.limit_reading import RECENT_READINGS
from agentteam.core.model.quality import Flag
from agentteam.queries.totals import read_totals
from agentteam.reports.explain.scope import Context
from agentteam.reports.usage.model import UsageRequest
from agentteam.reports.usage.report import usage_report

from .budgets import period_of
from .limits import limits_of, missing_readings
from .model import BudgetStatus, StatusReport, StatusRequest
from .sessions import MOST_SESSIONS, ReportedSize, active_sessions


def today_request(zone: str, now: int) -> UsageRequest:
    start, end = period_of("day", zone, now)
    return UsageRequest(by=[], since=iso(start), until=iso(end), timezone=zone)


def status_report(
    request: StatusRequest,
    context: Context,
    reported_size: ReportedSize,
    budgets: Sequence[tuple[BudgetStatus, list[Flag]]],
) -> StatusReport:
    """Build the report. The caller works the budgets out, as some take a server's answer."""
    query, now = context.query, context.status.now
    today = usage_report(
        today_request(request.timezone, now), query, context.history.prices, context.status
    )
    sessions = active_sessions(context, reported_size)
    limits = limits_of(context, with_history=request.history)
    recent = read_totals(query, now - RECENT_READINGS, now + 1, host=query.host)
    flags = [*today.data_quality, *missing_readings(limits, {s.runtime for s in recent.usage})]
    if len(sessions) > MOST_SESSIONS:
        reason = f"Only the {MOST_SESSIONS} latest of the active sessions are listed."
        advice = "`agentteam token sessions --since 1h` lists them all."
        flags.append(Flag("limited", "sessions", reason, "session_limit", advice))
    causes = {(flag.code, flag.field, flag.runtime, flag.model): flag for flag in flags}
    for flag in (flag for _, found in budgets for flag in found):
        causes.setdefault((flag.code, flag.field, flag.runtime, flag.model), flag)
    return StatusReport(
        at=iso(now),
        timezone=request.timezone,
        sessions=sessions[:MOST_SESSIONS],
        limits=limits,
        today=today.totals,
        budgets=[status for status, _ in budgets],
        data_quality=list(causes.values()),
    )
