"""Builds the `explain` report: a range, a session or a Run, divided into parts."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from agentteam.core.clock import DAY, END_OF_TIME, bucket_of, iso, milliseconds_in
from agentteam.core.errors import InputError
from agentteam.core.model.quality import Flag
from agentteam.reports.usage.model import UsageReport

from . import drilldown, parts
from .breakdown import Amount, Breakdown, SessionCosts, break_down, by_session, merge, rounded
from .findings.never_used import never_used
from .findings.ranking import findings_of, least_worth, ranked
from .model import Carrier, ExplainRequest, Explanation, GroupTotal, Misses, Part, Previous
from .parts import PartKey
from .scope import (
    Context,
    latest_call,
    range_breakdowns,
    range_usage,
    selection_of,
    session_costs,
    usage_of,
)
from .sessions import session_row
from .source import Selection

_SESSIONS, _CARRIERS = 20, 5


def explain_report(request: ExplainRequest, context: Context) -> Explanation:
    """Explain the session or Run that the request names, or else its range."""
    if request.session is not None and request.run is not None:
        raise InputError("session: it cannot be combined with run")
    if request.session is None and request.run is None:
        selection = selection_of(request, context)
        breakdowns, usage = range_breakdowns(request, selection, context)
        report = _explanation("range", breakdowns, usage, context)
        report.previous = _previous(request, selection, context)
        return report
    selection = selection_of(request, context, all_by_default=True)
    if request.session is not None:
        costs = session_costs(request.session, selection, context)
    else:
        costs = _run_costs(request.run or "", selection, context)
    totals = [context.history.source.totals_of(found.joined.observations()) for found in costs]
    usage = usage_of(totals, request, selection, context)
    scope: Literal["session", "run"] = "run" if request.session is None else "session"
    report = _explanation(scope, list(map(break_down, costs)), usage, context)
    drilldown.add_to(report, costs)
    return report


def _run_costs(ref: str, selection: Selection, context: Context) -> list[SessionCosts]:
    run, started = context.find_run(ref, selection.agent)
    sessions = context.history.source.sessions(started - DAY, END_OF_TIME)
    return list(context.history.costs(dict.fromkeys(sessions, selection._replace(run=run))))


def _explanation(
    scope: Literal["range", "session", "run"],
    breakdowns: list[Breakdown],
    usage: UsageReport,
    context: Context,
) -> Explanation:
    sessions = sorted(by_session(breakdowns), key=lambda found: found.total.rank())
    runtimes: dict[str, list[Breakdown]] = defaultdict(list)
    for session in sessions:
        runtimes[session.runtime].append(session)
    sums = [(merge(members), members) for members in runtimes.values()]
    whole, named = merge(summed for summed, _ in sums), [found for found in sessions if found.id]
    unused = never_used(whole.tallies.get("never_used", {}), whole.used)
    least = least_worth(usage.totals.cost_usd or 0)
    listed = _parts(whole, named)
    for part in listed:
        lacks_output = part.id == parts.OUTPUT and "output" in usage.totals.limited
        if lacks_output or (part.id in whole.unpriced and usage.totals.cost_usd is not None):
            part.limited = ["costUsd"]
    latest = latest_call(context)
    return Explanation(
        scope=scope,
        timezone=usage.timezone,
        since=usage.since,
        until=usage.until,
        totals=usage.totals,
        previous=None,
        groups=_groups(listed),
        parts=listed,
        misses=[
            Misses(
                cause=cause,
                label=parts.CAUSE_LABELS[cause],
                count=amount.count,
                tokens=amount.tokens,
                cost_usd=rounded(amount.usd),
            )
            for cause, amount in sorted(whole.misses.items(), key=lambda pair: pair[1].rank())
        ],
        never_used=unused,
        findings=ranked(found for pair in sums for found in findings_of(*pair, set(unused), least)),
        least_saving_usd=rounded(least) if usage.totals.cost_usd else None,
        session_count=len(named),
        sessions=[session_row(found) for found in named[:_SESSIONS]],
        latest_call_at=None if latest is None else iso(latest),
        data_quality=[*usage.data_quality, *_flags(usage)],
    )


def _parts(whole: Breakdown, sessions: Sequence[Breakdown]) -> list[Part]:
    carriers: dict[PartKey, list[tuple[Amount, str]]] = defaultdict(list)
    for session in sessions:
        for key, amount in session.parts.items():
            carriers[key].append((amount, session.id))
    return [
        Part(
            id=key.id,
            group=parts.group_of(key.id),
            label=parts.label_of(key),
            input=amount.tokens,
            cost_usd=rounded(amount.usd),
            sessions=[
                Carrier(session=session, input=share.tokens, cost_usd=rounded(share.usd))
                for share, session in heapq.nsmallest(
                    _CARRIERS, carriers[key], lambda c: c[0].rank()
                )
            ],
        )
        for key, amount in sorted(whole.parts.items(), key=lambda pair: (pair[1].rank(), pair[0]))
    ]


def _groups(listed: Sequence[Part]) -> list[GroupTotal]:
    sums: dict[parts.Group, Amount] = defaultdict(Amount)
    for part in listed:
        sums[part.group].add(part.input, part.cost_usd)
    return [
        GroupTotal(
            id=group,
            label=parts.GROUP_LABELS[group],
            input=total.tokens,
            cost_usd=rounded(total.usd),
            limited=sorted({key for part in listed if part.group == group for key in part.limited}),
        )
        for group, total in sorted(sums.items(), key=lambda pair: pair[1].rank())
    ]


def _previous(request: ExplainRequest, selection: Selection, context: Context) -> Previous | None:
    """Return the totals of the period before, up to the same time of day."""
    end = min(selection.end, bucket_of(context.status.now))
    length = end - selection.start
    is_span = milliseconds_in(request.since or "") is not None
    shift = length if is_span else math.ceil(length / DAY) * DAY
    before = selection._replace(start=selection.start - shift, end=end - shift)
    if length <= 0 or before.start < max(context.oldest, 1):
        return None
    # A period that began before the first log would make any later one look like a rise.
    if not context.history.source.sessions(0, before.start + DAY):
        return None
    totals = range_usage(request, before, context).totals
    return Previous(
        since=iso(before.start), until=iso(before.end), input=totals.input, cost_usd=totals.cost_usd
    )


def _flags(usage: UsageReport) -> Iterator[Flag]:
    for flag in usage.data_quality:
        if flag.field == "cacheRead" and flag.code == "unreported_cache_read":
            reason = "Some calls do not report cache reads, so their misses cannot be found."
            yield Flag("unsupported", "misses", reason, flag.code, runtime=flag.runtime)
