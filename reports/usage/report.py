"""Builds the `usage` report: totals and cost, grouped by period and label."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec

from agentteam.core.clock import END_OF_TIME, iso
from agentteam.core.errors import InputError
from agentteam.core.model.quality import Flag
from agentteam.queries.query import Query
from agentteam.queries.totals import Totals, read_totals
from agentteam.reports.flags import CollectorStatus
from agentteam.reports.periods import PERIODS, Period, calendar_of, edge_of, zone_named
from agentteam.reports.pricing.price_book import PriceBook
from agentteam.reports.usage import hosts, quality
from agentteam.reports.usage.groups import Groups, Part
from agentteam.reports.usage.model import Row, UsageReport, UsageRequest, UsageTotals

DEFAULT_DAYS = 30


class Range(NamedTuple):
    """The buckets from `start` up to `end`, which is not included."""

    start: int
    end: int


def usage_report(
    request: UsageRequest,
    query: Query,
    prices: PriceBook,
    status: CollectorStatus,
    first_weekday: int = 0,
    split: Callable[[list[Part], Range], list[Part]] | None = None,
) -> UsageReport:
    """Read the totals that a request asks for, and build its report.

    `split` divides the totals by groupings that the TSDB lacks, such as the branch.
    """
    span = range_of(request, status.now)
    parts = read_parts(request, query, span)
    if split is not None:
        parts = split(parts, span)
    names = _hosts_named(request, query)
    others, owners = names != [query.host], {"user", "team"}.intersection(request.by)
    known = hosts.known_hosts(query, parts, status, names) if others or owners else {}
    if owners:
        parts = list(hosts.by_owner(parts, known))
    if others:
        status = status._replace(folders={})  # another host's project may have the same name
    report = build_usage(
        request, span, parts, prices, status, first_weekday, truncated=query.truncated
    )
    report.hosts = hosts.summaries_of(known) if others else []
    if others and set(names or ()) - known.keys():
        report.data_quality.append(hosts.UNKNOWN_HOST)
    return report


def _hosts_named(request: UsageRequest, query: Query) -> list[str] | None:
    """The hosts that a request names, or None for all of them."""
    names = [name for host in (request.host or "").split(",") if (name := host.strip())]
    return None if "all" in names else list(dict.fromkeys(names or [query.host]))


def range_of(request: UsageRequest, now: int, default_days: int = DEFAULT_DAYS) -> Range:
    """The range that a request asks for. By default it is the last days, today included."""
    zone, since, until = zone_named(request.timezone), request.since, request.until
    if request.all and (since or until):
        raise InputError("all: it cannot be combined with since or until")
    if not (request.all or since or until):
        today = datetime.fromtimestamp(now // 1000, zone).date()
        since = (today - timedelta(default_days - 1)).isoformat()
    start = edge_of(since, "since", zone, now, closing=False) if since else 0
    end = edge_of(until, "until", zone, now, closing=True) if until else END_OF_TIME
    if start >= min(end, END_OF_TIME):
        raise InputError("since: it must be earlier than until")
    return Range(start, min(end, END_OF_TIME))


def read_parts(request: UsageRequest, query: Query, span: Range) -> list[Part]:
    """Read the totals that pass a request's filters, for each host that it names."""
    agent, runtime, model = request.agent, request.runtime, request.model
    return [
        Part({}, read_totals(query, *span, host=host, agent=agent, runtime=runtime, model=model))
        for host in _hosts_named(request, query) or (None,)
    ]


def build_usage(
    request: UsageRequest,
    span: Range,
    parts: Sequence[Part],
    prices: PriceBook,
    status: CollectorStatus,
    first_weekday: int = 0,
    *,
    truncated: bool = False,
) -> UsageReport:
    """Build the report of totals that were already read, from the TSDB or from the logs."""
    by = list(dict.fromkeys(request.by))
    periods = tuple(name for name in by if name in PERIODS)
    calendar = calendar_of(periods, zone_named(request.timezone), first_weekday)
    groups = Groups(calendar, [name for name in by if name not in PERIODS], prices)
    groups.add(parts)
    gaps = quality.mark_gaps(groups, parts, one_model=request.model is not None)
    quality.mark_unread(groups, status, request.runtime, span.start, truncated=truncated)
    usage = [series for part in parts for series in part.totals.usage]
    return UsageReport(
        by=by,
        timezone=request.timezone,
        since=iso(span.start) if span.start else None,
        until=iso(span.end) if span.end < END_OF_TIME else None,
        rows=_rows(groups, by, periods, status.folders),
        totals=msgspec.convert(groups.whole.write_to({}), UsageTotals),
        data_quality=quality.usage_flags(
            groups, usage, gaps, request, status, span.start, truncated=truncated
        ),
    )


def sum_of(totals: Totals, prices: PriceBook) -> tuple[UsageTotals, list[Flag]]:
    """Sum and price some totals, such as one Run's. The flags are those about the cost."""
    groups = Groups(calendar_of((), zone_named("UTC"), 0), (), prices)
    parts = [Part({}, totals)]
    groups.add(parts)
    quality.mark_gaps(groups, parts, one_model=False)
    return msgspec.convert(groups.whole.write_to({}), UsageTotals), quality.cost_flags(groups)


def _rows(
    groups: Groups, by: Sequence[str], periods: Sequence[str], folders: Mapping[str, str]
) -> list[Row]:
    """The rows in the order of their periods, and within a period in that of their labels."""
    rows: dict[Period, list[Row]] = defaultdict(list)
    starts: dict[Period, int] = {}
    for labels in sorted(groups.rows):
        keys: Row = dict.fromkeys(by) | dict(zip(groups.groupings, labels, strict=True))
        if "agent" in keys:
            keys["folder"] = folders.get(str(keys["agent"]))
        for period, total in groups.rows[labels].items():
            row = keys.copy()
            row.update(zip(periods, period, strict=True))
            rows[period].append(total.write_to(row))
            starts[period] = total.first  # periods do not overlap, so any of its times will do
    return [row for period in sorted(starts, key=starts.__getitem__) for row in rows[period]]
