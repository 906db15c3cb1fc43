"""The `analyze` report, for a window, an Agent or a Run."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from agentteam.core import limits
from agentteam.core.clock import detail_horizon, iso
from agentteam.core.home.keys import Key
from agentteam.core.model.quality import Flag
from agentteam.queries.detail import Activity
from agentteam.queries.query import Query
from agentteam.reports.comparison.fingerprints import derive
from agentteam.reports.flags import CollectorStatus
from agentteam.reports.pricing.price_book import PriceBook
from agentteam.reports.requests import AnalyzeRequest

from .attribution import Observed, attribute
from .bounds import lower_bounds, mark
from .costs import Cost, added, cost_of_totals
from .flags import (
    TOTAL,
    UNATTRIBUTED_OUTPUT,
    disabled_flags,
    gaps_outside_runs,
    mixed_estimators_flag,
    run_flags,
    scope_flags,
    session_flags,
    summary_flags,
    total_cost_flags,
    unread_flags,
)
from .grouping import Owner, root_calls, root_cost, split_by_owner
from .headline import headline
from .ledger import ContextUse
from .model import (
    AgentSummary,
    Analysis,
    Run,
    SessionUsage,
    Summary,
)
from .refs import Refs
from .runs import calls_of, mark_bounds, run_of, sample_of, session_of
from .scope import ScopeData, read_run, read_window

T = TypeVar("T")


class ReportContext(NamedTuple):
    """What an analysis needs to know besides the TSDB's data."""

    refs: Refs
    key: Key
    collecting: bool
    is_active: Callable[[str], bool | None]
    prices: PriceBook
    own_run: str | None = None  # the label of the Run from inside which the caller asks


def analysis_report(
    request: AnalyzeRequest, query: Query, context: ReportContext, status: CollectorStatus
) -> Analysis:
    """Read the requested scope from the TSDB, and build its report."""
    now, refs, prices = status.now, context.refs, context.prices
    if request.run is None:
        data = read_window(request, query, now)
    else:
        data = read_run(request, query, now, refs, context.own_run)
    scope, detail, launches = data.scope, data.detail, data.launches
    run_owners, session_owners = split_by_owner(detail, data.spends, prices)
    disabled = not (context.collecting or launches or detail.activity)

    of_scope = list(scope_flags(data, query.truncated, status))
    runs, quality = [], [*of_scope]
    for launch in launches:
        owner = run_owners[launch.run]
        run = run_of(launch, owner, context.is_active(launch.run), refs)
        of_run = run_flags(run, launch, owner, data.start, detail_horizon(now))
        mark_bounds(run, owner, of_run, of_scope)
        runs.append(run)
        quality += of_run
    owners = [run_owners[launch.run] for launch in launches]
    sessions = [session_of(label, owner, refs, of_scope) for label, owner in session_owners.items()]
    sessions.sort(key=lambda row: (-(row.input or 0), row.started_at, row.agent))
    # The summary's sizes are the Runs' alone, and an export names one estimator for all.
    context_use = ContextUse([*owners, *session_owners.values()], ContextUse(owners).label)
    summary = _summary(data, owners, list(session_owners.values()), disabled)
    if disabled:
        quality += disabled_flags()
    else:
        quality += summary_flags(summary, runs, quality, owners, context.collecting)
        quality += session_flags(list(session_owners.values()))
    costs = {
        "costUsd": root_cost(owners),
        "totalCostUsd": cost_of_totals(data.totals, prices)
        if data.totals
        else added(owners[0].costs.values()),
    }
    summary.cost_usd, summary.total_cost_usd = (cost.usd for cost in costs.values())
    quality += total_cost_flags(costs["totalCostUsd"])
    _mark_summary(summary, costs, quality, data)
    of_sessions = {key for row in sessions for key in row.limited if key not in row.approximate}
    mark(summary.session_usage, of_sessions, {"costUsd": root_cost(session_owners.values())})

    sample = None
    if scope.kind == "run":
        complete = runs[0].input is not None and "rootRuntimeInput" not in summary.limited
        sample = sample_of(launches[0], owners[0], complete)
        runs[0].calls = _first(calls_of(detail.activity), limits.RUN_CALLS, "calls", quality)
    agents = _agents(data, runs, refs, disabled)
    scope.agent_count = len(agents) if scope.kind == "window" else 1
    ledger = context_use.ledger()
    if ledger.truncated:
        reason = f"The ledger lists only its {limits.LEDGER_ROWS:,} largest rows."
        quality.append(Flag("limited", "ledger", reason, "ledger_limit"))
    if ledger.others:
        quality.append(mixed_estimators_flag("ledger"))
    report = Analysis(
        snapshot_at=iso(now),
        scope=scope,
        collection="on" if context.collecting else "off",
        summary=summary,
        agents=agents,
        runs=runs,
        sessions=sessions,
        ledger=ledger,
        opportunities=context_use.opportunities(),
        comparability=derive(
            context.key,
            scope.kind,
            scope.window_ms,
            scope.agent_count,
            sample,
            request.declarations,
        ),
        data_quality=quality,
    )
    report.headline = headline(report)
    report.runs = _first(runs, limits.REPORT_ROWS, "runs", quality)
    report.sessions = _first(sessions, limits.REPORT_ROWS, "sessions", quality)
    listed = {None, *(run.run_ref for run in report.runs)}
    report.data_quality = [flag for flag in quality if flag.run_ref in listed]
    return report


def _summary(data: ScopeData, runs: list[Owner], sessions: list[Owner], disabled: bool) -> Summary:
    root = root_calls(runs).measures()
    own = root_calls(sessions).measures()
    attribution = attribute(data.observed, data.detail.activity, disabled=disabled)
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
            cost_usd=root_cost(sessions).usd,
        ),
    )


def _mark_summary(
    summary: Summary, costs: dict[str, Cost], known: list[Flag], data: ScopeData
) -> None:
    """Fill in which figures of the summary, and of its unattributed usage, are lower bounds."""
    own = [flag for flag in known if not (flag.run_ref or flag.applies_to)]
    root = [replace(flag, field="input") for flag in own if flag.field == "rootRuntimeInput"]
    short = lower_bounds([*own, *root])
    # Calls that a Run lacks are unattributed in a window, but are outside a report on that Run.
    if root and (data.scope.kind == "run" or any(flag.code == "no_log" for flag in known)):
        short.add(TOTAL)
    if short & {TOTAL, "output", UNATTRIBUTED_OUTPUT}:
        short.add("totalCostUsd")
    mark(summary, short, costs, summary.context)

    outside_runs = {code for code, _ in gaps_outside_runs(data)}
    in_runs_only = {gap.code for gap in data.gaps} - outside_runs
    fields = {TOTAL: "input", UNATTRIBUTED_OUTPUT: "output"}
    of_rest = [
        replace(flag, field=fields[flag.field])
        for flag in own
        if flag.field in fields and flag.code not in in_runs_only
    ]
    mark(summary.unattributed_usage, lower_bounds([*of_rest, *unread_flags(own)]), {})


def _agents(data: ScopeData, runs: list[Run], refs: Refs, disabled: bool) -> list[AgentSummary]:
    observed: dict[str, list[Observed]] = defaultdict(list)
    activity: dict[str, list[Activity]] = defaultdict(list)
    for part in data.observed:
        observed[part.agent].append(part)
    for calls in data.detail.activity:
        activity[data.scope.agent or calls.agent].append(calls)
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
    return sorted(agents, key=lambda row: (-(row.total_observed_input or 0), row.agent))


def _first(rows: list[T], most: int, field: str, quality: list[Flag]) -> list[T]:
    """Return the first `most` rows, and add a flag to `quality` if there were more."""
    if len(rows) > most:
        reason = f"Only {most:,} of {len(rows):,} {field} are listed. The summary covers them all."
        quality.append(Flag("limited", field, reason, "report_limit", "Ask for less."))
    return rows[:most]
