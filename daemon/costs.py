"""Costs as series, for dashboards, which cannot look prices up."""

import hashlib
from importlib.metadata import version

from ..collector.courier import Pricing
from ..evidence.settings import Prices
from ..queries.totals import UsageSeries
from ..reports.prices import PriceBook
from ..tsdb.port import Labels, Sample


def pricing_of(settings: Prices, book: PriceBook) -> Pricing:
    def cost_of(labels: Labels, sample: Sample) -> tuple[int, int]:
        series = UsageSeries._make((*labels, []))
        at, _, input, read, write, hour, output, _, _ = sample
        if (rates_at := book.rates_of(series.model, series.tier, int(series.band))) is None:
            return 0, input + output
        return round(rates_at(at).cost(input, read, write, hour, output) * 1e9), 0

    stamp = hashlib.sha256(f"{settings!r} {version('genai-prices')}".encode()).hexdigest()
    return Pricing(stamp, cost_of)
