"""The `analyze` report, for a window, an Agent or a Run."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from agentteam.core import limits
from agentteam.core.clock import DETAIL_RETENTION, bucket_of, detail_horizon, iso
from agentteam.core.errors import InputError
from agentteam.core.home.keys import Key
from agentteam.core.model.quality import Flag
from agentteam.queries.detail import Activity, DetailQuery, DetailRows, LaunchRecord
from agentteam.queries.query import Query, field_sums
from agentteam.queries.totals import GapCount, read_totals
from agentteam.reports import flags
from agentteam.reports.analysis.model import (
    AgentSummary,
    Analysis,
    Run,
    Scope,
    SessionUsage,
    Summary,
)
from agentteam.reports.comparison.fingerprints import derive
from agentteam.reports.flags import CollectorStatus
from agentteam.reports.periods import span_of
from agentteam.reports.requests import AnalyzeRequest

from .attribution import Observed, attribute
from .grouping import Calls, Owner, split_by_owner
from .headline import headline
from .ledger import ContextUse
from .refs import Refs
from .runs import MEASURES, calls_of, measure_flags, run_flags, run_of, sample_of, session_of

_TOTAL = "totalObservedInput"
T = TypeVar("T")


class ReportContext(NamedTuple):
    refs: Refs
    key: Key
    collecting: bool
    is_active: Callable[[str], bool | None]


class _Material(NamedTuple):
    scope: Scope
    start: int
    launches: list[LaunchRecord]
    evidence: DetailRows
    observed: list[Observed]
    gaps: list[GapCount]


def analysis_report(
    request: AnalyzeRequest, query: Query, machine: ReportContext, status: CollectorStatus
) -> Analysis:
    now, refs = status.now, machine.refs
    read = _read_window if request.run is None else _read_run
    material = read(request, query, refs, now)
    scope, evidence, launches = material.scope, material.evidence, material.launches
    run_owners, session_owners = split_by_owner(evidence)
    disabled = not (machine.collecting or launches or evidence.activity)

    runs, quality = [], list(_scope_flags(material, query, status))
    for launch in launches:
        owner = run_owners[launch.run]
        runs.append(run_of(launch, owner, machine.is_active(launch.run), refs))
        quality += run_flags(runs[-1], launch, owner, material.start, detail_horizon(now))
    owners = [run_owners[launch.run] for launch in launches]
    sessions = [session_of(label, owner, refs) for label, owner in session_owners.items()]
    sessions.sort(key=lambda each: (-(each.input or 0), each.first_bucket_at, each.agent))
    context = ContextUse([*owners, *session_owners.values()])
    summary = _summary(material, owners, list(session_owners.values()), disabled)
    if disabled:
        quality += _disabled_flags()
    else:
        quality += _summary_flags(summary, runs, quality, owners, machine.collecting)
        quality += _session_flags(list(session_owners.values()))

    sample = None
    if scope.kind == "run":
        doubted = any(f.state == "limited" and f.field == "rootRuntimeInput" for f in quality)
        sample = sample_of(launches[0], owners[0], runs[0].input is not None and not doubted)
        runs[0].calls = _bounded(calls_of(evidence.activity), limits.RUN_CALLS, "calls", quality)
    agents = _agents(material, runs, refs, disabled)
    scope.agent_count = len(agents) if scope.kind == "window" else 1
    ledger = context.ledger()
    if ledger.truncated:
        reason = f"The ledger lists only its {limits.LEDGER_ROWS:,} largest rows."
        quality.append(Flag("limited", "ledger", reason, "ledger_limit"))
    report = Analysis(
        snapshot_at=iso(now),
        scope=scope,
        collection="on" if machine.collecting else "off",
        summary=summary,
        agents=agents,
        runs=runs,
        sessions=sessions,
        ledger=ledger,
        opportunities=context.opportunities(),
        comparability=derive(
            machine.key,
            scope.kind,
            scope.window_ms,
            scope.agent_count,
            sample,
            request.declarations,
        ),
        data_quality=quality,
    )
    report.headline = headline(report)
    report.runs = _bounded(runs, limits.REPORT_ROWS, "runs", quality)
    report.sessions = _bounded(sessions, limits.REPORT_ROWS, "sessions", quality)
    listed = {None, *(run.run_ref for run in report.runs)}
    report.data_quality = [flag for flag in quality if flag.run_ref in listed]
    return report


def _read_window(request: AnalyzeRequest, query: Query, refs: Refs, now: int) -> _Material:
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
    evidence = reads.window(start, agent)
    working = {each.run for each in evidence.activity}
    launches = [e for e in reads.launches(agent) if e.last_bucket >= start or e.run in working]
    launches.sort(key=lambda each: (each.started, each.order), reverse=True)
    scope = Scope(
        kind="window" if agent is None else "agent",
        window=request.window.strip().lower(),
        window_ms=span,
        since=iso(start),
        agent_count=0,
        agent=agent,
    )
    return _Material(scope, start, launches, evidence, observed, totals.gaps)


def _read_run(request: AnalyzeRequest, query: Query, refs: Refs, now: int) -> _Material:
    reads = DetailQuery(query, now)
    launches = reads.launches(request.agent)
    if request.run != "last":
        launches = [each for each in launches if refs.of("run", each.run) == request.run]
        if not launches:
            raise refs.unknown_run(request.run or "")
    elif not launches:
        whose = "This machine" if request.agent is None else f"The Agent {request.agent!r}"
        raise InputError(
            f"run: {whose} has no Run in the last seven days. Start a runtime with "
            "`agentteam token run`, while detailed collection is on."
        )
    launch = max(launches, key=lambda each: (each.started, each.order))
    evidence = reads.run(launch.run)
    observed = [
        Observed(launch.agent, c.runtime, c.origin, c.input, c.output) for c in evidence.activity
    ]
    gaps = [
        GapCount(
            query.host, launch.agent, launch.runtime, each.value.partition(" ")[2], 0, each.times
        )
        for each in evidence.facts
        if each.fact == "gap"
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
    return _Material(scope, launch.started, [launch], evidence, observed, gaps)


def _summary(
    material: _Material, runs: list[Owner], sessions: list[Owner], disabled: bool
) -> Summary:
    root = Calls(each for owner in runs for each in owner.root).measures()
    own = Calls(each for owner in sessions for each in owner.root).measures()
    attribution = attribute(material.observed, material.evidence.activity, disabled=disabled)
    return Summary(
        **attribution,
        uncached_input=root["uncached_input"],
        cache_read=root["cache_read"],
        output=root["output"],
        observations=None if disabled else root["observations"],
        invocations=root["invocations"],
        average_input_per_invocation=root["average_input_per_invocation"],
        context=ContextUse(runs).sizes(),
        session_usage=SessionUsage(
            sessions=len(sessions),
            input=own["input"],
            invocations=own["invocations"],
            average_input_per_invocation=own["average_input_per_invocation"],
        ),
    )


def _agents(material: _Material, runs: list[Run], refs: Refs, disabled: bool) -> list[AgentSummary]:
    observed: dict[str, list[Observed]] = defaultdict(list)
    activity: dict[str, list[Activity]] = defaultdict(list)
    for part in material.observed:
        observed[part.agent].append(part)
    for each in material.evidence.activity:
        activity[material.scope.agent or each.agent].append(each)
    counts = Counter(run.agent for run in runs)
    agents = [
        AgentSummary(
            **attribute(observed[name], activity[name], disabled=disabled),
            agent_ref=refs.of("agent", name),
            agent=name,
            runs=counts[name],
        )
        for name in {*observed, *counts}
    ]
    return sorted(agents, key=lambda each: (-(each.total_observed_input or 0), each.agent))


def _scope_flags(material: _Material, query: Query, status: CollectorStatus) -> Iterator[Flag]:
    one_run = material.scope.kind == "run"
    runtime = material.launches[0].runtime if one_run else None
    yield from flags.gap_flags(material.gaps, {"input": _TOTAL})
    yield from flags.problem_flags(status, material.start, _TOTAL, runtime)
    if query.truncated:
        yield flags.truncation_flag(_TOTAL)
    for flag in status.flags:
        yield replace(flag, field=_TOTAL) if flag.field == "input" else flag
    if not (material.observed or material.gaps):
        yield flags.no_data_flag(_TOTAL)
    yield from flags.unlogged_flags(status, {each.runtime for each in material.observed}, _TOTAL)


def _disabled_flags() -> Iterator[Flag]:
    reason = "Detailed collection is off, so there are no Runs or sessions."
    advice = "A person turns it on by running `agentteam token analyze`, or in `ui`."
    for field in (
        "rootRuntimeInput",
        "unattributedUsage",
        *MEASURES,
        "observations",
        "context",
        "sessionUsage",
        "ledger",
    ):
        yield Flag("disabled", field, reason, "detail_off", advice)


def _summary_flags(
    summary: Summary, runs: list[Run], known: list[Flag], owners: list[Owner], collecting: bool
) -> list[Flag]:
    found = []
    short = {f.run_ref for f in known if f.run_ref and f.field == "input" and f.state != "no_data"}
    unread = any(f.code in ("query_limit", "unreadable", "unsupported") for f in known)
    if short or (runs and unread):
        reason = "Some of the Runs' usage is missing, so root input is a lower bound."
        found.append(
            Flag("limited", "rootRuntimeInput", reason, "incomplete_runs", count=len(short) or None)
        )
    if summary.observations:
        found += measure_flags(owners)
    else:
        reason = "No root call is tied to a recorded launch."
        advice = "Start runtimes with `agentteam token run`, or use `agentteam token setup`."
        for field in (*MEASURES, "context"):
            found.append(Flag("no_data", field, reason, "no_runs", advice))
    if summary.root_runtime_input is None:
        cause = min((f for f in known if f.field == _TOTAL), key=lambda f: f.state != "no_data")
        found += flags.also_for(cause, ["rootRuntimeInput", "unattributedUsage"])
    if summary.session_usage.input is None:
        reason = "No session outside a Run has a call of its own."
        found.append(Flag("no_data", "sessionUsage", reason, "no_sessions"))
    if any(share.reason == "detail_not_kept" for share in summary.unattributed_usage.by_reason):
        reason = "Some usage has no detail: collection was off, or it is over seven days old."
        found.append(
            Flag(
                "limited" if collecting else "disabled",
                "unattributedUsage",
                reason,
                "detail_not_kept",
            )
        )
    return found


def _session_flags(sessions: list[Owner]) -> Iterator[Flag]:
    """One entry for all the sessions of a runtime, since there can be thousands."""
    by_runtime: dict[str, list[Owner]] = defaultdict(list)
    for owner in sessions:
        if owner.root:
            by_runtime[owner.root[0].runtime].append(owner)
    if not all(owner.root for owner in sessions):
        reason = "Some sessions have no call of their own in this range, only side usage."
        cause = Flag("no_data", "input", reason, "no_calls", applies_to="sessions")
        yield from flags.also_for(cause, ["input", *MEASURES, "context"])
    for runtime, owners in sorted(by_runtime.items()):
        for flag in measure_flags(owners):
            yield replace(flag, applies_to="sessions", runtime=runtime)


def _bounded(rows: list[T], most: int, field: str, quality: list[Flag]) -> list[T]:
    if len(rows) > most:
        reason = f"Only {most:,} of {len(rows):,} {field} are listed. The summary covers them all."
        quality.append(Flag("limited", field, reason, "report_limit", "Ask for less."))
    return rows[:most]
