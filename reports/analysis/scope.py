"""Reads what an analysis covers: a window of time, one Agent in it, or one Run."""

from typing import NamedTuple

from agentteam.core.clock import DETAIL_RETENTION, bucket_of, detail_horizon, iso
from agentteam.core.errors import InputError
from agentteam.queries.detail import DetailQuery, DetailRows, LaunchRecord, Spend
from agentteam.queries.query import Query, field_sums
from agentteam.queries.totals import GapCount, Totals, read_totals
from agentteam.reports.periods import span_of
from agentteam.reports.requests import AnalyzeRequest

from .attribution import Observed
from .model import Scope
from .refs import Refs


class ScopeData(NamedTuple):
    """Everything that the TSDB holds about a scope. `observed` is all usage, with detail or not."""

    scope: Scope
    start: int
    launches: list[LaunchRecord]  # the latest first
    detail: DetailRows
    observed: list[Observed]
    gaps: list[GapCount]
    spends: dict[tuple[str, str], Spend]  # by Run and session
    totals: Totals | None  # None for a Run, which is priced from its detail


def read_window(request: AnalyzeRequest, query: Query, now: int) -> ScopeData:
    """Read this host's usage in the window that ends now, for all Agents or for one."""
    span, agent = span_of(request.window, "window"), request.agent
    start = max(bucket_of(now - span), 0)
    if span <= DETAIL_RETENTION:
        start = max(start, detail_horizon(now))
    totals = read_totals(query, start, now + 1, host=query.host, agent=agent)
    observed = [
        Observed(series.agent, series.runtime, series.origin, sums[0], sums[4])
        for series in totals.usage
        if (sums := field_sums(series.samples))
    ]
    reads = DetailQuery(query, now)
    detail = reads.window(start, agent)
    working = {activity.run for activity in detail.activity}
    launches = [
        launch
        for launch in reads.launches(agent)
        if launch.last_bucket >= start or launch.run in working
    ]
    launches.sort(key=_start_order, reverse=True)
    scope = Scope(
        kind="window" if agent is None else "agent",
        window=request.window.strip().lower(),
        window_ms=span,
        since=iso(start),
        agent_count=0,
        agent=agent,
    )
    return ScopeData(
        scope,
        start,
        launches,
        detail,
        observed,
        totals.gaps,
        reads.spend(start, agent=agent),
        totals,
    )


def read_run(
    request: AnalyzeRequest, query: Query, now: int, refs: Refs, own_run: str | None
) -> ScopeData:
    """Read the Run that the request names by its ref, as `last` or as `current`."""
    reads = DetailQuery(query, now)
    launch = named_launch(request, reads.launches(request.agent), refs, own_run)
    detail = reads.run(launch.run)
    observed = [
        Observed(launch.agent, call.runtime, call.origin, call.input, call.output)
        for call in detail.activity
    ]
    gaps = [
        GapCount(query.host, launch.agent, launch.runtime, fact.gap[1], 0, fact.times)
        for fact in detail.facts
        if fact.fact == "gap"
    ]
    scope = Scope(
        kind="run",
        window=None,
        window_ms=None,
        since=iso(launch.started),
        agent_count=1,
        agent=launch.agent,
        run_ref=refs.of("run", launch.run),
    )
    return ScopeData(
        scope,
        launch.started,
        [launch],
        detail,
        observed,
        gaps,
        reads.spend(0, run=launch.run),
        None,
    )


def named_launch(
    request: AnalyzeRequest, launches: list[LaunchRecord], refs: Refs, own_run: str | None
) -> LaunchRecord:
    if request.run == "last":
        whose = "This machine" if request.agent is None else f"The Agent {request.agent!r}"
        error = InputError(
            f"run: {whose} has no Run in the last seven days. Start a runtime with "
            "`agentteam token run`, while detailed collection is on."
        )
    elif request.run == "current":
        launches = [launch for launch in launches if launch.run == own_run]
        error = InputError(
            "run: `current` is the Run that this command runs inside, and there is none. Ask from "
            "a runtime that `agentteam token run` started while detailed collection was on, or "
            "use `--run last`."
        )
    else:
        launches = [launch for launch in launches if refs.of("run", launch.run) == request.run]
        error = refs.unknown_run(request.run or "")
    if not launches:
        raise error
    return max(launches, key=_start_order)


def _start_order(launch: LaunchRecord) -> tuple[int, int]:
    return launch.started, launch.order
