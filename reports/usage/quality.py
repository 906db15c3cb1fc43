"""Decides which of the `usage` report's figures are lower bounds, and writes its flags."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set

from agentteam.core.clock import END_OF_TIME
from agentteam.core.model.quality import Flag, State
from agentteam.queries.totals import GapCount, UsageSeries
from agentteam.reports import flags
from agentteam.reports.flags import CollectorStatus
from agentteam.reports.pricing.series import cost_flag
from agentteam.reports.usage.groups import Groups, Labels, Part
from agentteam.reports.usage.model import UsageMeasures, UsageRequest
from agentteam.reports.usage.sums import (
    ALL_FIGURES,
    LISTED_KINDS,
    OUTPUT_FIGURES,
    TokenSum,
    unreported_figures,
)

# The figures that are worked out from another, and so lack what that one lacks.
_DEPENDENTS = {
    "input": ("total",),
    "output": ("total", "costUsd"),
    "cacheRead": ("cacheHitRate",),
    "calls": ("inputPerCall",),
}


def figures_cut_by(code: str) -> Set[str]:
    """The figures that a gap makes lower bounds. Some gaps, such as a wrong time, lose nothing."""
    fields = flags.gap_named(code).fields
    if "output" not in fields:
        return frozenset()
    return ALL_FIGURES if "input" in fields else OUTPUT_FIGURES


def mark_gaps(groups: Groups, parts: Sequence[Part], *, one_model: bool) -> list[GapCount]:
    """Mark the figures that gaps make lower bounds. Returns the gaps that concern the report."""
    runtimes: dict[Labels, set[str]] = defaultdict(set)
    for part in parts:
        for series in part.totals.usage:
            runtimes[groups.labels_of(part, series)].add(series.runtime)
    reported = set[str]().union(*runtimes.values())
    kept, marked = [], set()
    for part in parts:
        counted = _rows_with_output_gaps(groups, part)
        for gap in part.totals.gaps:
            figures = figures_cut_by(gap.code)
            known = counted.get(_place_of(gap, gap.at)) if figures is OUTPUT_FIGURES else None
            other_runtime = reported and gap.runtime not in reported
            if one_model and (other_runtime or (figures is OUTPUT_FIGURES and not known)):
                continue
            kept.append(gap)
            groups.whole.lower_bounds |= figures
            period = groups.calendar[gap.at][0]
            # An empty label, such as the Agent of a log that was deleted unread, could be any.
            wanted = tuple(part.label_of(gap, name) or None for name in groups.groupings)
            if not known and (done := (figures, period, wanted, gap.runtime)) not in marked:
                marked.add(done)
                known = _rows_matching(groups, wanted, gap.runtime, runtimes)
            for labels in known or ():
                if row := groups.rows[labels].get(period):
                    row.lower_bounds |= figures
    return kept


def _place_of(source: UsageSeries | GapCount, at: int) -> tuple[str, str, str, int]:
    return source.host, source.agent, source.runtime, at


def _rows_with_output_gaps(groups: Groups, part: Part) -> dict[object, list[Labels]]:
    """Return the rows that have calls in each bucket in which some call's output is incomplete."""
    buckets: dict[tuple[str, ...], set[int]] = defaultdict(set)
    for gap in part.totals.gaps:
        if figures_cut_by(gap.code) is OUTPUT_FIGURES:
            buckets[gap.host, gap.agent, gap.runtime].add(gap.at)
    rows: dict[object, list[Labels]] = defaultdict(list)
    for series in part.totals.usage:
        if times := buckets.get((series.host, series.agent, series.runtime)):
            labels = groups.labels_of(part, series)
            for at in times.intersection(sample.at for sample in series.samples):
                rows[_place_of(series, at)].append(labels)
    return rows


def _rows_matching(
    groups: Groups, wanted: tuple[str | None, ...], runtime: str, runtimes: dict[Labels, set[str]]
) -> list[Labels]:
    """The rows that a lost call could belong to. None in `wanted` matches any label."""
    if None not in wanted:
        return [labels for labels in [tuple(map(str, wanted))] if labels in runtimes]
    by_model = "model" in groups.groupings  # then another runtime's models are not affected
    return [
        labels
        for labels, used in runtimes.items()
        if (runtime in used or not by_model)
        and all(want in (None, label) for want, label in zip(wanted, labels, strict=True))
    ]


def mark_unread(
    groups: Groups, status: CollectorStatus, runtime: str | None, start: int, *, truncated: bool
) -> None:
    """Mark the figures that an unread log, or a query that was cut short, could add to."""
    latest: dict[str, int] = {}  # by runtime, the latest time that an unread log can hold
    for problem in status.problems:
        modified = problem.modified or END_OF_TIME
        if problem.code != "torn_line" and runtime in (None, problem.runtime) and modified >= start:
            latest[problem.runtime] = max(modified, latest.get(problem.runtime, 0))
    if not (latest or truncated):
        return
    groups.whole.lower_bounds |= ALL_FIGURES
    for labels, periods in groups.rows.items():
        own = dict(zip(groups.groupings, labels, strict=True)).get("runtime")
        until = max((at for name, at in latest.items() if own in (None, name)), default=-1)
        for row in periods.values():
            if truncated or row.first <= until:
                row.lower_bounds |= ALL_FIGURES


def usage_flags(
    groups: Groups,
    usage: Sequence[UsageSeries],
    gaps: Sequence[GapCount],
    request: UsageRequest,
    status: CollectorStatus,
    start: int,
    *,
    truncated: bool,
) -> list[Flag]:
    """Every `dataQuality` entry of the report."""
    whole = groups.whole
    unread = [
        *flags.problem_flags(status, start, "input", request.runtime),
        *([flags.truncation_flag("input")] if truncated else []),
    ]
    found = [
        *flags.gap_flags(gaps, {"invocations": "calls"}),
        *unread,
        *(also for flag in unread for also in flags.also_for(flag, ["output"])),
        *status.flags,
        *cost_flags(groups),
        *_unreported_flags(usage, whole),
        *([] if usage or gaps else [_no_usage_flag(request, status)]),
        *flags.unlogged_flags(status, {series.runtime for series in usage}, "input"),
    ]
    return list(dict.fromkeys([*found, *_dependent_flags(found, whole)]))


def cost_flags(groups: Groups) -> list[Flag]:
    """A flag for each model whose price is missing or inexact."""
    any_priced = groups.whole.cost is not None
    return [
        cost_flag(doubt, model, any_priced=any_priced) for doubt, model in sorted(groups.doubts)
    ]


def _no_usage_flag(request: UsageRequest, status: CollectorStatus) -> Flag:
    given = [name for name in ("agent", "runtime", "model", "host") if getattr(request, name)]
    if request.host in (None, "all") and not status.has_usage:
        return flags.no_logs_flag("input")
    steps = [] if request.all else ["Widen the range."]
    steps += [
        f"`usage --all --by {name}{' --host all' * (name == 'host')}` lists the {name}s."
        for name in given
        if (name, request.host) != ("host", "all")
    ]
    return flags.no_data_flag("input", " ".join(steps) if given else None)


def _dependent_flags(known: list[Flag], whole: TokenSum) -> Iterator[Flag]:
    if whole.input is None:
        cause = min(known, key=lambda flag: flag.state != "no_data")
        named = {flag.field for flag in known}
        fields = UsageMeasures.__struct_encode_fields__
        yield from flags.also_for(cause, (field for field in fields if field not in named))
        return
    for flag in known:
        if flag.code != "unlogged_calls":
            yield from flags.also_for(flag, _DEPENDENTS.get(flag.field, ()))
    if whole.cache_read is not None and not whole.input_with_cache:
        yield Flag("no_data", "cacheHitRate", "The input is zero.", "no_input")


def _unreported_flags(usage: Iterable[UsageSeries], whole: TokenSum) -> Iterator[Flag]:
    kinds = sorted({(series.runtime, series.cache, series.kind) for series in usage})
    for runtime, cache, _ in kinds:
        for field in sorted(unreported_figures(cache)):
            what = "write" if field == "cacheWrite" else "read"
            reason = f"Some records do not report cache {what}s; the figure leaves those out."
            # Some runtimes never log cache writes. That limits them, and not the whole report.
            state: State = (
                "unsupported" if what == "write" or whole.cache_read is None else "limited"
            )
            yield Flag(state, field, reason, f"unreported_cache_{what}", runtime=runtime)
    for runtime, _, kind in kinds:
        if kind not in LISTED_KINDS:
            reason = "Some usage is not listed call by call; calls and input per call leave it out."
            yield Flag("unsupported", "calls", reason, "unlisted_calls", runtime=runtime)
