"""Describes each subscription window: its latest reading, its pace, and what used it."""

from collections.abc import Iterator, Sequence

from agentteam.core.clock import BUCKET, END_OF_TIME, HOUR, MINUTE, bucket_of, iso
from agentteam.core.model.limit_reading import RECENT_READINGS, LimitReading
from agentteam.core.model.quality import Flag
from agentteam.queries.limits import read_limits
from agentteam.queries.query import Query
from agentteam.reports.explain.breakdown import by_session, merge, rounded
from agentteam.reports.explain.scope import Context
from agentteam.reports.explain.sessions import session_row
from agentteam.reports.explain.source import Selection
from agentteam.runtimes.registry import RUNTIMES

from .model import Limit, PastReading

_DEAREST = 3
_PACE_SHARE = 5  # the pace is that of the last fifth of a window's length: one hour of five
_SHORTEST_PACE = 10 * MINUTE


def limits_of(context: Context, *, with_history: bool) -> list[Limit]:
    """Return each window that has a recent reading."""
    limits = []
    for readings in recent_readings(context.query, context.status.now):
        limits.append(limit := _describe(readings, context))
        if with_history:
            limit.history = [PastReading(iso(past.at), past.used_percent) for past in readings]
    return sorted(limits, key=lambda limit: (limit.runtime, limit.name or "", limit.window_minutes))


def recent_readings(query: Query, now: int) -> Iterator[list[LimitReading]]:
    """Yield each window's readings, oldest first."""
    for readings in read_limits(query, bucket_of(now - RECENT_READINGS)):
        # A reading that lies ahead was stamped by a wrong clock, and would outrank the true ones.
        if past := [reading for reading in readings if reading.at <= now + BUCKET]:
            yield past


def missing_readings(limits: Sequence[Limit], runtimes: set[str]) -> Iterator[Flag]:
    """Say how to get a reading, for each of these runtimes that can give one and has none."""
    for name in sorted(runtimes.intersection(RUNTIMES) - {limit.runtime for limit in limits}):
        if advice := RUNTIMES[name].limits_advice:
            reason = f"{RUNTIMES[name].title} has reported no subscription limits."
            yield Flag("no_data", "limits", reason, "no_limit_reading", advice, runtime=name)


def is_current(reading: LimitReading, now: int) -> bool:
    """Whether a reading's window is still running. With no reset time, it may be for its length."""
    return now < (reading.resets_at or reading.at + reading.window_minutes * MINUTE)


def _describe(readings: list[LimitReading], context: Context) -> Limit:
    latest, now = readings[-1], context.status.now
    current = is_current(latest, now)
    limit = Limit(
        runtime=latest.runtime,
        name=latest.name or None,
        window_minutes=latest.window_minutes,
        current=current,
        used_percent=latest.used_percent if current else None,
        last_used_percent=latest.used_percent,
        resets_at=iso(latest.resets_at) if latest.resets_at else None,
        observed_at=iso(latest.at),
    )
    if not (current and latest.resets_at):
        return limit
    start = latest.resets_at - latest.window_minutes * MINUTE
    if (pace := _pace(readings, start, now)) is not None:
        limit.percent_per_hour = round(pace * HOUR, 2)
        left = 100 - latest.used_percent
        if pace and left > 0 and now + left / pace < latest.resets_at:
            limit.full_at = iso(now + int(left / pace))
    selection = Selection(start, END_OF_TIME, runtime=latest.runtime)
    sessions = by_session(context.history.breakdowns(selection))
    whole = merge(sessions)
    limit.cost_usd = rounded(whole.total.usd)
    limit.limited = sorted(whole.limited & {"costUsd"})
    limit.approximate = sorted(whole.approximate)
    sessions.sort(key=lambda session: session.total.rank())
    limit.sessions = [session_row(session) for session in sessions[:_DEAREST]]
    return limit


def _pace(readings: list[LimitReading], start: int, now: int) -> float | None:
    """Return how fast a window that began at `start` has filled lately, in percent per ms."""
    latest = readings[-1]
    since = now - latest.window_minutes * MINUTE // _PACE_SHARE
    inside = [reading for reading in readings if reading.at >= start]
    recent = [reading for reading in inside if reading.at > since]
    if not recent:
        return 0.0
    if earlier := inside[: -len(recent)]:
        # No call was made between that reading and the bucket of the next.
        base_at, base = (
            max(earlier[-1].at, min(bucket_of(recent[0].at), since)),
            earlier[-1].used_percent,
        )
    elif start >= since:
        base_at, base = start, 0.0
    else:
        base_at, base = recent[0].at, recent[0].used_percent
    if base_at == latest.at or now - base_at < _SHORTEST_PACE:
        return None
    return max(latest.used_percent - base, 0) / (now - base_at)
