"""Divides series among a report's rows, and prices them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from agentteam.queries.totals import ChargeSample, GapCount, Totals, UsageSample, UsageSeries
from agentteam.reports.periods import Calendar, Period
from agentteam.reports.pricing.price_book import PriceBook
from agentteam.reports.pricing.rates import Rates
from agentteam.reports.pricing.series import cost_of_sums, doubt_about
from agentteam.reports.usage.sums import TokenSum

Labels = tuple[str, ...]


class Part(NamedTuple):
    """Some totals, with the values that they share for groupings that a series has no label for.

    Totals read from the TSDB are one part with no such labels. To group by session or by user,
    give one part for each session or user.
    """

    labels: Mapping[str, str]
    totals: Totals

    def label_of(self, source: UsageSeries | GapCount, grouping: str) -> str | None:
        """The value of a grouping for one of this part's series or gaps, if it has one."""
        return self.labels.get(grouping, getattr(source, grouping, None))


class _Pool(NamedTuple):
    """Series that fall in the same rows and have the same rates."""

    labels: Labels
    model: str
    provider: str
    region: str
    tier: str
    band: str
    kind: str
    cache: str


class Groups:
    """The sums of a report: one for each row, and one for the whole."""

    def __init__(self, calendar: Calendar, groupings: Sequence[str], prices: PriceBook) -> None:
        """`groupings` are those that are not periods of the calendar."""
        self.calendar, self.groupings, self._prices = calendar, groupings, prices
        self.rows: dict[Labels, dict[Period, TokenSum]] = defaultdict(lambda: defaultdict(TokenSum))
        self.whole = TokenSum()
        self.doubts: set[tuple[str, str]] = set()  # each doubt about a cost, with its model

    def labels_of(self, part: Part, series: UsageSeries) -> Labels:
        return tuple([part.label_of(series, grouping) or "" for grouping in self.groupings])

    def add(self, parts: Iterable[Part]) -> None:
        pools: dict[_Pool, list[UsageSample]] = defaultdict(list)
        for part in parts:
            for series in part.totals.usage:
                pool = _Pool(
                    self.labels_of(part, series),
                    series.model,
                    series.provider,
                    series.region,
                    series.tier,
                    self._price_band(series),
                    series.kind,
                    series.cache,
                )
                if charges := part.totals.charges_of(series):
                    self._add_charged(pool, [s for s in series.samples if s.at in charges], charges)
                    pools[pool] += [s for s in series.samples if s.at not in charges]
                else:
                    pools[pool] += series.samples
        for pool, samples in pools.items():
            if samples:
                self._add_pool(pool, samples)

    def _price_band(self, series: UsageSeries) -> str:
        """Return a series' band, or the lowest band if that has the same rates all along.

        Most models have one price for every size, and then their bands are summed in one go.
        """
        if series.band == "0" or not series.samples:
            return series.band
        tariff = partial(
            self._prices.tariff, series.model, series.provider, series.region, series.tier
        )
        first = min(series.samples).at
        own, lowest = tariff(int(series.band))(first), tariff(0)(first)
        return "0" if own == lowest and max(series.samples).at < own[1] else series.band

    def _add_charged(
        self, pool: _Pool, samples: list[UsageSample], charges: Mapping[int, ChargeSample]
    ) -> None:
        """Add points that have searches or a logged cost. Each is priced by itself."""
        labels, model, provider, region, tier, band, kind, cache = pool
        tariff = self._prices.tariff(model, provider, region, tier, int(band))
        for at, _, input, read, write, write_1h, output, count, _ in samples:
            charge = charges[at]
            usd, _, doubt = cost_of_sums(
                tariff(at)[0],
                kind,
                cache,
                (input, read, write, write_1h, output),
                charge.web_searches,
                charge.logged_nano_usd,
            )
            for total in (self.rows[labels][self.calendar[at][0]], self.whole):
                total.first = min(total.first, at)
                total.add(kind, cache, input, read, write, output, count)
                total.add_cost(usd, doubt)
            if doubt:
                self.doubts.add((doubt, model))

    def _add_pool(self, pool: _Pool, samples: list[UsageSample]) -> None:
        """Add points a stretch at a time: all those that share a period and their rates.

        A report over years has a million points, so no Python code runs for each one.
        """
        labels, model, provider, region, tier, band, kind, cache = pool
        tariff = self._prices.tariff(model, provider, region, tier, int(band))
        samples.sort(key=itemgetter(0))
        times, _, inputs, reads, writes, writes_1h, outputs, counts, _ = zip(*samples, strict=True)
        rows, calendar, whole = self.rows[labels], self.calendar, self.whole
        start, size = 0, len(times)
        rates: Rates | None = None
        doubt, rates_end = "", 0
        while start < size:
            # A new int, as rows and the calendar keep it: a sample's own would stop Python from
            # giving the samples' memory back.
            at = times[start] + 0
            if at >= rates_end:
                former, (rates, rates_end) = rates, tariff(at)
                if rates != former or not start:
                    doubt = "unpriced" if rates is None else doubt_about(rates, kind, cache)
                    whole.add_cost(None, doubt)
                    self.doubts.update([(doubt, model)] if doubt else ())
            period, end = calendar[at]
            stop = bisect_left(times, end if end < rates_end else rates_end, start)
            if stop == start + 1:
                _, _, input, read, write, write_1h, output, count, _ = samples[start]
            else:
                span = slice(start, stop)
                input, read, write = sum(inputs[span]), sum(reads[span]), sum(writes[span])
                write_1h, output, count = (
                    sum(writes_1h[span]),
                    sum(outputs[span]),
                    sum(counts[span]),
                )
            usd = rates.cost(input, read, write, write_1h, output) if rates else None
            row = rows[period]
            if at < row.first:
                row.first = at
            row.add(kind, cache, input, read, write, output, count)
            row.add_cost(usd, doubt)
            whole.add_cost(usd, "")
            start = stop
        whole.first = min(whole.first, times[0])
        whole.add(kind, cache, sum(inputs), sum(reads), sum(writes), sum(outputs), sum(counts))
