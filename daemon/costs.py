"""Prices points of usage for a server's cost series, since dashboards cannot look prices up."""

import hashlib
from importlib.metadata import version
from pathlib import Path

from agentteam.collector.delivery.sender import Pricing
from agentteam.config.settings import Prices
from agentteam.reports import pricing
from agentteam.reports.pricing.price_book import PriceBook
from agentteam.reports.pricing.series import cost_of_sums
from agentteam.tsdb.port import Labels, Sample
from agentteam.tsdb.schema import ChargeSample, UsageLabels, UsageSample


def pricing_of(settings: Prices, book: PriceBook) -> Pricing:
    """The function that prices a point, and a stamp that changes when any price may have."""

    def cost_of(labels: Labels, sample: Sample, charges: Sample | None = None) -> tuple[int, int]:
        series, point = UsageLabels(*labels), UsageSample._make(sample)
        charge = ChargeSample._make(charges or (point.at, 0, 0, 0, 0))
        cost = cost_of_sums(
            book.rates(
                series.model,
                series.provider,
                series.region,
                series.tier,
                int(series.band),
                point.at,
            ),
            series.kind,
            series.cache,
            (point.input, point.cache_read, point.cache_write, point.cache_write_1h, point.output),
            charge.web_searches,
            charge.logged_nano_usd,
            charge.logged_tokens,
        )
        priced = charge.logged_tokens if cost.usd else 0
        unpriced = point.input + point.output - priced if cost.doubt == "unpriced" else 0
        return round((cost.usd or 0) * 1e9), unpriced

    stamp = hashlib.sha256(f"{settings!r} {version('genai-prices')}".encode())
    for path in sorted(Path(pricing.__file__).parent.glob("*.*")):  # the rules and corrections
        stamp.update(path.read_bytes())
    return Pricing(stamp.hexdigest(), cost_of)
