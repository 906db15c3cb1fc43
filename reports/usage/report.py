"""The `usage` report: totals and cost, grouped by period and label."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache
from itertools import groupby
from typing import Any
from zoneinfo import ZoneInfo

import msgspec

from agentteam.core.clock import END_OF_TIME, iso
from agentteam.core.errors import InputError
from agentteam.core.model.quality import GAPS_BY_CODE, Flag
from agentteam.queries.query import Query, field_sums
from agentteam.queries.totals import Totals, UsageSeries, read_totals
from agentteam.reports import flags
from agentteam.reports.flags import CollectorStatus
from agentteam.reports.models import UsageMeasures, UsageReport
from agentteam.reports.periods import PERIODS, edge_of, period_labels, zone_named
from agentteam.reports.pricing.price_book import PriceBook
from agentteam.reports.pricing.rates import Rates
from agentteam.reports.requests import UsageRequest

DEFAULT_DAYS = 30
_LOWER_BOUNDS = ["input", "uncachedInput", "cacheRead", "cacheWrite", "output", "total", "costUsd"]
_DEPENDENTS = {"input": "total", "cacheRead": "cacheHitRate", "calls": "inputPerCall"}
_Key = tuple[str, ...]


class _Sum:
    """A figure stays None until some series reports it."""

    def __init__(self) -> None:
        self.first = END_OF_TIME
        self.input: int | None = None
        self.cache_read: int | None = None
        self.cache_write: int | None = None
        self.calls: int | None = None
        self.cost: float | None = None
        self.output = self.input_with_cache = self.input_of_calls = 0
        self.partial: set[str] = set()

    def add(self, series: UsageSeries, sums: list[int], cost: float | None, exact: bool) -> None:
        input, read, write, _, output, observations, _ = sums
        self.input, self.output = (self.input or 0) + input, self.output + output
        if series.cache in ("both", "read"):
            self.cache_read = (self.cache_read or 0) + read
            self.input_with_cache += input
        else:
            self.partial |= {"cacheRead", "uncachedInput"}
        if series.cache in ("both", "write"):
            self.cache_write = (self.cache_write or 0) + write
        else:
            self.partial.add("cacheWrite")
        if series.kind in ("invocation", "call"):
            self.calls = (self.calls or 0) + observations
            self.input_of_calls += input
        if cost is not None:
            self.cost = (self.cost or 0) + cost
        if not exact:
            self.partial.add("costUsd")

    def measures(self) -> UsageMeasures:
        input, read, base = self.input, self.cache_read, self.input_with_cache
        return UsageMeasures(
            input=input,
            uncached_input=None if read is None else base - read,
            cache_read=read,
            cache_write=self.cache_write,
            output=None if input is None else self.output,
            total=None if input is None else input + self.output,
            cache_hit_rate=round(read / base, 6) if read is not None and base else None,
            calls=self.calls,
            input_per_call=round(self.input_of_calls / self.calls, 1) if self.calls else None,
            cost_usd=None if self.cost is None else round(self.cost, 9),
        )


def usage_report(
    request: UsageRequest, query: Query, prices: PriceBook, status: CollectorStatus
) -> UsageReport:
    zone, by = zone_named(request.timezone), list(dict.fromkeys(request.by))
    start, end = _range_of(request, zone, status.now)
    host = None if request.host == "all" else request.host or query.host
    totals = read_totals(
        query,
        start,
        end,
        host=host,
        agent=request.agent,
        runtime=request.runtime,
        model=request.model,
    )
    periods = [name for name in by if name in PERIODS]
    names = [name for name in by if name not in PERIODS]
    labels = [period_labels(period, zone) for period in periods]

    @cache
    def period_of(bucket: int) -> _Key:
        return tuple([each[bucket] for each in labels])

    groups: dict[tuple[_Key, _Key], _Sum] = defaultdict(_Sum)
    whole = _Sum()
    cost_flags: set[tuple[str, str]] = set()
    for series in _pooled(totals.usage, names):
        named = tuple([getattr(series, name) for name in names])
        rates_at = prices.tariff(series.model, "", "", series.tier, int(series.band)).rates_at
        for period, rates, first, sums in _stretches(series, period_of, rates_at):
            cost, doubt = _cost(series, sums, rates)
            if doubt:
                cost_flags.add((doubt, series.model))
            group = groups[period, named]
            group.first = min(group.first, first)
            group.add(series, sums, cost, not doubt)
            whole.add(series, sums, cost, not doubt)

    gapped = [name for name in names if name not in ("model", "origin")]
    incomplete = {
        (period_of(gap.at), tuple(getattr(gap, name) for name in gapped))
        for gap in totals.gaps
        if gap.code not in GAPS_BY_CODE or "output" in GAPS_BY_CODE[gap.code].fields
    }
    unread: dict[str, int] = {}  # by runtime, the latest time that an unread log can hold
    for problem in status.problems:
        if problem.code != "torn_line" and request.runtime in (None, problem.runtime):
            latest = problem.modified or END_OF_TIME
            unread[problem.runtime] = max(latest, unread.get(problem.runtime, 0))
    starts: dict[_Key, int] = {}
    for (period, _), group in groups.items():
        starts[period] = min(group.first, starts.get(period, END_OF_TIME))
    rows = []
    for period, named in sorted(groups, key=lambda k: (starts[k[0]] if k[0] else 0, k[1])):
        group, keys = groups[period, named], dict(zip(periods + names, period + named, strict=True))
        row: dict[str, Any] = {name: keys[name] for name in by}
        row |= msgspec.to_builtins(group.measures())
        cut = (
            query.truncated
            or (period, tuple(keys[name] for name in gapped)) in incomplete
            or any(
                keys.get("runtime", runtime) == runtime and group.first <= latest
                for runtime, latest in unread.items()
            )
        )
        row["limited"] = [
            key for key in _LOWER_BOUNDS if row[key] is not None and (cut or key in group.partial)
        ]
        rows.append(row)

    quality = [
        *flags.gap_flags(totals.gaps, {"invocations": "calls"}),
        *flags.problem_flags(status, start, "input", request.runtime),
        *([flags.truncation_flag("input")] if query.truncated else []),
        *status.flags,
        *(_cost_flag(doubt, model, whole) for doubt, model in sorted(cost_flags)),
        *_missing_flags(totals, whole),
        *flags.unlogged_flags(status, {series.runtime for series in totals.usage}, "input"),
    ]
    quality += _dependent_flags(quality, whole)
    return UsageReport(
        by=by,
        timezone=request.timezone,
        since=iso(start) if start else None,
        until=iso(end) if end < END_OF_TIME else None,
        rows=rows,
        totals=whole.measures(),
        data_quality=quality,
    )


def _range_of(request: UsageRequest, zone: ZoneInfo, now: int) -> tuple[int, int]:
    since, until = request.since, request.until
    if request.all and (since or until):
        raise InputError("all: it cannot be combined with since or until")
    if not (request.all or since or until):
        today = datetime.fromtimestamp(now // 1000, zone).date()
        since = (today - timedelta(DEFAULT_DAYS - 1)).isoformat()
    start = edge_of(since, "since", zone, now, closing=False) if since else 0
    end = edge_of(until, "until", zone, now, closing=True) if until else END_OF_TIME
    if start >= min(end, END_OF_TIME):
        raise InputError("since: it must be earlier than until")
    return start, min(end, END_OF_TIME)


def _pooled(usage: list[UsageSeries], names: Sequence[str]) -> Iterable[UsageSeries]:
    """Series that differ only in a label that sets neither a row nor a price become one."""
    unused: dict[str, Any] = {name: "" for name in ("host", "agent", "origin") if name not in names}
    pools: dict[tuple[object, ...], UsageSeries] = {}
    for series in usage:
        pool = series._replace(samples=[], **unused)
        pools.setdefault(pool[:-1], pool).samples.extend(series.samples)
    return pools.values()


def _stretches(
    series: UsageSeries, period_of: Callable[[int], _Key], rates_at: Callable[[int], Rates | None]
) -> Iterator[tuple[_Key, Rates | None, int, list[int]]]:
    """Sums over buckets that share a period and a price."""
    for (period, rates), alike in groupby(
        sorted(series.samples),
        lambda sample: (period_of(sample[0]), rates_at(sample[0])),
    ):
        samples = list(alike)
        yield period, rates, samples[0][0], field_sums(samples)


def _cost(series: UsageSeries, sums: list[int], rates: Rates | None) -> tuple[float | None, str]:
    """The cost, and the code of what makes it inexact."""
    if rates is None:
        return None, "unpriced"
    cost = rates.cost(*sums[:5])
    if rates.doubt:
        return cost, rates.doubt
    if series.kind in ("sum", "remainder"):
        return cost, "approximate_cost"
    if series.cache != "both":
        read_matters = series.cache != "read" and abs(rates.read - rates.fresh) > 1e-15
        write_matters = series.cache != "write" and abs(rates.write - rates.fresh) > 1e-15
        if read_matters or write_matters:
            return cost, "unreported_cache_cost"
    return cost, ""


_COST_REASONS = {
    "other_price": "The provider's price for this model is not known; another's stands in.",
    "unpriced_size": "Only the price of this model's shortest calls is known.",
    "unpriced": "This model has no known price, so its cost is left out.",
    "unpriced_tier": "This model's fast or flex tier has no known price; standard rates stand in.",
    "approximate_cost": "Some usage is a sum over calls of unknown size; its cost is approximate.",
    "unreported_cache_cost": "Cache use that a call does not report is priced as fresh input.",
}


def _cost_flag(code: str, model: str, whole: _Sum) -> Flag:
    advice = "Give it an alias or a rate under `prices:` in tsdb.yaml."
    return Flag(
        "unsupported" if whole.cost is None else "limited",
        "costUsd",
        _COST_REASONS[code],
        code,
        advice if code.startswith("unpriced") else None,
        model=model,
    )


def _dependent_flags(known: list[Flag], whole: _Sum) -> list[Flag]:
    """What a figure lacks, those that are worked out from it lack too."""
    if whole.input is None:
        causes = sorted(known, key=lambda flag: flag.state != "no_data")
        named = {flag.field for flag in known}
        rest = (field for field in UsageMeasures.__struct_encode_fields__ if field not in named)
        return flags.also_for(causes[0], rest)
    found = []
    for flag in known:
        if flag.field in _DEPENDENTS and flag.code != "unlogged_calls":
            found += flags.also_for(flag, [_DEPENDENTS[flag.field]])
    if whole.cache_read is not None and not whole.input_with_cache:
        found.append(Flag("no_data", "cacheHitRate", "The input is zero.", "no_input"))
    return found


def _missing_flags(totals: Totals, whole: _Sum) -> Iterator[Flag]:
    if whole.input is None:
        if not totals.gaps:
            yield flags.no_data_flag("input")
        return
    for field, has, value, what in (
        ("cacheRead", "read", whole.cache_read, "cache reads"),
        ("uncachedInput", "read", whole.cache_read, "cache reads"),
        ("cacheWrite", "write", whole.cache_write, "cache writes"),
    ):
        for runtime in sorted({s.runtime for s in totals.usage if s.cache not in ("both", has)}):
            reason = f"Some records do not report {what}; the figure leaves those out."
            state: Any = "unsupported" if value is None else "limited"
            yield Flag(state, field, reason, f"unreported_cache_{has}", runtime=runtime)
    for runtime in sorted(
        {s.runtime for s in totals.usage if s.kind not in ("invocation", "call")}
    ):
        reason = "Some usage is not listed call by call; calls and input per call leave it out."
        yield Flag("unsupported", "calls", reason, "unlisted_calls", runtime=runtime)
