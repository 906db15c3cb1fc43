"""The `dataQuality` entries of an analysis: why a figure is missing or incomplete."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from agentteam.core.model.quality import GAPS_BY_CODE, Flag
from agentteam.queries.detail import LaunchRecord
from agentteam.reports import flags
from agentteam.reports.flags import CollectorStatus, also_for, flags_of_gap

from .costs import Cost
from .grouping import Owner, root_calls, root_cost
from .ledger import ContextUse
from .model import Run, Summary
from .scope import ScopeData

TOTAL = "totalObservedInput"
UNATTRIBUTED_OUTPUT = "unattributedUsage.output"
# The figures that are missing, beside the input, where there is no root call.
MEASURES = (
    "uncachedInput",
    "cacheRead",
    "output",
    "invocations",
    "averageInputPerInvocation",
    "costUsd",
)
_UNREAD = ("query_limit", "unreadable", "unsupported")


def scope_flags(data: ScopeData, truncated: bool, status: CollectorStatus) -> Iterator[Flag]:
    """Yield the flags on the scope's usage as a whole."""
    runtime = data.launches[0].runtime if data.scope.kind == "run" else None
    outside_runs = gaps_outside_runs(data)
    for flag in flags.gap_flags(data.gaps, {"input": TOTAL}):
        if flag.field != "output":
            yield flag
        elif times := outside_runs[flag.code, flag.runtime or ""]:
            yield replace(flag, field=UNATTRIBUTED_OUTPUT, count=times)
    yield from flags.problem_flags(status, data.start, TOTAL, runtime)
    if truncated:
        yield flags.truncation_flag(TOTAL)
    for flag in status.flags:
        yield replace(flag, field=TOTAL) if flag.field == "input" else flag
    if not (data.observed or data.gaps):
        yield flags.no_data_flag(TOTAL) if status.has_usage else flags.no_logs_flag(TOTAL)
    yield from flags.unlogged_flags(status, {usage.runtime for usage in data.observed}, TOTAL)


def gaps_outside_runs(data: ScopeData) -> Counter[tuple[str, str]]:
    """Count the gaps that are in no Run's root calls, by code and runtime."""
    counts: Counter[tuple[str, str]] = Counter()
    for gap in data.gaps:
        counts[gap.code, gap.runtime] += gap.times
    runs = {launch.run for launch in data.launches}
    for fact in data.detail.facts:
        origin, code = fact.gap
        if fact.fact == "gap" and origin == "root" and fact.run in runs:
            counts[code, fact.runtime] -= fact.times
    return +counts


def unread_flags(known: list[Flag], runtime: str | None = None) -> list[Flag]:
    """Return the scope's flags about usage that was not read, which may be any owner's."""
    causes = (
        flag
        for flag in known
        if flag.code in _UNREAD and (None in (runtime, flag.runtime) or flag.runtime == runtime)
    )
    return [copy for flag in causes for copy in also_for(flag, ("input", "output"))]


def total_cost_flags(cost: Cost) -> list[Flag]:
    """Return why the cost of all the scope's usage is missing or inexact."""
    if cost.usd is None and not cost.doubts:
        return [flags.no_data_flag("totalCostUsd")]
    return cost.flags("totalCostUsd")


def disabled_flags() -> Iterator[Flag]:
    """Yield a flag for each part of the report that needs detailed collection."""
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


def summary_flags(
    summary: Summary, runs: list[Run], known: list[Flag], owners: list[Owner], collecting: bool
) -> list[Flag]:
    """Return the flags on the summary, given those on the scope and on each Run."""
    found = []
    unlogged = {flag.run_ref for flag in known if flag.code == "no_log"}
    for figure, field in (("input", "rootRuntimeInput"), ("output", "output")):
        short = unlogged | {run.run_ref for run in runs if figure in run.limited}
        if short or (runs and unread_flags(known)):
            reason = f"Some of the Runs' usage is missing, so root {figure} is a lower bound."
            found.append(
                Flag("limited", field, reason, "incomplete_runs", count=len(short) or None)
            )
    if summary.observations:
        found += measure_flags(owners)
    else:
        reason = "No root call is tied to a recorded launch."
        advice = "Start runtimes with `agentteam token run`, or use `agentteam token setup`."
        for field in (*MEASURES, "context"):
            found.append(Flag("no_data", field, reason, "no_runs", advice))
    if summary.root_runtime_input is None:
        cause = min(
            (flag for flag in known if flag.field == TOTAL),
            key=lambda flag: flag.state != "no_data",
            default=flags.no_data_flag(TOTAL),
        )
        found += also_for(cause, ["rootRuntimeInput", "unattributedUsage"])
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


def session_flags(sessions: list[Owner]) -> Iterator[Flag]:
    """Yield the flags on sessions, one for all of a runtime's, since there can be thousands."""
    by_runtime: dict[str, list[Owner]] = defaultdict(list)
    for owner in sessions:
        if owner.root:
            by_runtime[owner.root[0].runtime].append(owner)
    if not all(owner.root for owner in sessions):
        reason = "Some sessions have no call of their own in this range, only side usage."
        cause = Flag("no_data", "input", reason, "no_calls", applies_to="sessions")
        yield from also_for(cause, ["input", *MEASURES, "context"])
    for runtime, owners in sorted(by_runtime.items()):
        for flag in measure_flags(owners):
            yield replace(flag, applies_to="sessions", runtime=runtime)


def run_flags(run: Run, launch: LaunchRecord, owner: Owner, start: int, horizon: int) -> list[Flag]:
    """Return the flags on one Run. `start` is the scope's, and `horizon` where detail ends."""
    found = [*gap_flags(owner), *_partial_flags(launch, owner, horizon), *measure_flags([owner])]
    if not run.observations:
        if (run.active_at_snapshot and not run.gauge) or launch.started < start:
            cause = Flag("no_data", "input", "The Run has no root call in this range.", "no_calls")
        else:
            reason = "No usage is tied to this launch: it made no call, or wrote no log."
            advice = "Leave the runtime's session log on, or send its usage as events."
            cause = Flag("unsupported", "input", reason, "no_log", advice)
        found += also_for(cause, ["input", *MEASURES])
    if run.active_at_snapshot is None:
        reason = "The launch named no process and has sent no exit, so it may or may not be active."
        advice = "Send `pid` with the launch, or an `exit` event."
        found.append(Flag("unsupported", "activeAtSnapshot", reason, "unknown_liveness", advice))
    if any(not calls.model for calls in owner.root):
        reason = "Some of the Run's calls do not name their exact model."
        found.append(
            Flag("limited" if run.models else "unsupported", "models", reason, "unknown_model")
        )
    return [replace(flag, run_ref=run.run_ref, runtime=run.runtime) for flag in found]


def gap_flags(owner: Owner) -> Iterator[Flag]:
    """Yield the flags for the gaps in one Run's or session's log."""
    for (origin, code), times in sorted(owner.gaps().items()):
        if origin == "root":
            yield from flags_of_gap(code, times, {})
        elif code in GAPS_BY_CODE and {"input", "output"} & set(GAPS_BY_CODE[code].fields):
            yield replace(next(flags_of_gap(code, times, {})), field="sideUsage")


def _partial_flags(launch: LaunchRecord, owner: Owner, horizon: int) -> list[Flag]:
    """Return the flags for a Run some of whose calls may not be tied to it, or are not kept."""
    causes = []
    if untied := owner.values("untied").total():
        reason = "The Run's session has calls that no single launch claims; they are unattributed."
        advice = "A turn that is still running is tied when it ends; an aborted one may never be."
        causes.append(Flag("limited", "input", reason, "untied_turns", advice, untied))
    if launch.partial:
        reason = "Detailed collection was off for a part of this launch."
        causes.append(Flag("limited", "input", reason, "partly_off"))
    if launch.started < horizon:
        reason = "The Run began over seven days ago, and its earlier calls have expired."
        causes.append(Flag("limited", "input", reason, "partly_expired"))
    return [flag for cause in causes for flag in also_for(cause, ("input", "output"))]


def mixed_estimators_flag(field: str) -> Flag:
    reason = "Some sizes come from another estimator, so they are listed apart and not added."
    return Flag("limited", field, reason, "mixed_estimators")


def measure_flags(owners: list[Owner]) -> Iterator[Flag]:
    """Yield why a measure of these Runs or sessions, taken together, is missing or short."""
    calls, context = root_calls(owners), ContextUse(owners)
    yield from root_cost(owners).flags()
    if calls.has_unlisted:
        reason = "Some usage is not listed call by call, so calls cannot be counted or averaged."
        advice = "Update the runtime, or send `invocation` with each usage event."
        for field in ("invocations", "averageInputPerInvocation"):
            yield Flag("unsupported", field, reason, "no_call_id", advice)
    if calls.with_cache < calls.observations:
        reason = "Some records do not report cache reads; the figure leaves those out."
        for field in ("cacheRead", "uncachedInput"):
            yield Flag(
                "limited" if calls.with_cache else "unsupported",
                field,
                reason,
                "unreported_cache_read",
            )
    advice = "Update the runtime, start it with `agentteam token run`, or declare its blocks."
    if context.is_mixed:
        for field in ("compiled", "controllable", "requiredPayload", "controllableExposure"):
            yield mixed_estimators_flag(field)
        return
    if state := context.sizes_state:
        reason = "The log does not show every block of context."
        for field in ("compiled", "controllable", "requiredPayload"):
            yield Flag(state, field, reason, "unknown_blocks", advice)
    if state := context.exposure_state:
        reason = "For some calls it is not known which blocks they carried."
        yield Flag(state, "controllableExposure", reason, "unknown_exposure", advice)
