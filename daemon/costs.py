"""Costs as series, for dashboards, which cannot look prices up."""

import hashlib
from importlib.metadata import version

from agentteam.collector.delivery.sender import Pricing
from agentteam.config.settings import Prices
from agentteam.queries.totals import UsageSeries
from agentteam.reports.pricing.price_book import PriceBook
from agentteam.tsdb.port import Labels, Sample


def pricing_of(settings: Prices, book: PriceBook) -> Pricing:
    def cost_of(labels: Labels, sample: Sample) -> tuple[int, int]:
        series = UsageSeries._make((*labels, []))
        at, _, input, read, write, hour, output, _, _ = sample
        if (rates := book.rates(series.model, "", "", series.tier, int(series.band), at)) is None:
            return 0, input + output
        return round(rates.cost(input, read, write, hour, output) * 1e9), 0

    stamp = hashlib.sha256(f"{settings!r} {version('genai-prices')}".encode()).hexdigest()
    return Pricing(stamp, cost_of)
