"""Builds the `sessions` report: each session with its sub-agents, dearest first."""

from agentteam.core.clock import iso
from agentteam.runtimes.registry import RUNTIMES

from . import parts
from .breakdown import Breakdown, by_session, most_common, rounded
from .model import Session, SessionsReport, SessionsRequest
from .scope import Context, latest_call, range_breakdowns, selection_of, usage_of_sessions


def sessions_report(request: SessionsRequest, context: Context) -> SessionsReport:
    selection = selection_of(request, context)
    breakdowns, usage = range_breakdowns(request, selection, context)
    sessions = by_session(breakdowns)
    if words := (request.search or "").casefold().split():
        sessions = [found for found in sessions if _holds_all(found, words)]
        keys = [key for found in sessions for key in found.sessions]
        usage = usage_of_sessions(keys, request, selection, context)
    if request.sort == "time":
        sessions.sort(key=lambda found: (not found.id, -found.last_at))
    else:
        sessions.sort(key=lambda found: found.total.rank())
    latest = latest_call(context)
    return SessionsReport(
        timezone=usage.timezone,
        since=usage.since,
        until=usage.until,
        sessions=[session_row(found) for found in sessions],
        totals=usage.totals,
        latest_call_at=None if latest is None else iso(latest),
        data_quality=usage.data_quality,
    )


def session_row(found: Breakdown) -> Session:
    spec = RUNTIMES.get(found.runtime) if found.id else None
    missing = {"costUsd": found.total.usd is None, "calls": not found.calls}
    limited = found.limited.intersection(Session.__struct_encode_fields__)
    return Session(
        id=found.id or None,
        title=found.title if found.id else parts.UNTRACED_SESSIONS,
        agent=most_common(found.agents) if found.id else None,
        runtime=found.runtime if found.id else None,
        branch=most_common(found.branches) or None,
        models=[model for model, _ in found.models.most_common()],
        started_at=iso(found.first_at) if found.id else None,
        last_call_at=iso(found.last_at) if found.id else None,
        calls=found.calls or None,
        input=found.total.tokens,
        output=found.output,
        cost_usd=rounded(found.total.usd),
        subagents=found.subagents,
        resume=spec.resume_command(found.id) if spec and not found.own_id else None,
        limited=sorted(key for key in limited if not missing.get(key)),
        approximate=sorted(found.approximate),
    )


def _holds_all(found: Breakdown, words: list[str]) -> bool:
    text = " ".join([found.id, found.title, *found.agents, *found.branches]).casefold()
    return bool(found.id) and all(word in text for word in words)
