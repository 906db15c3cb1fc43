"""Prices points of usage for a server's cost series, since dashboards cannot look prices up."""

import hashlib
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from agentteam.collector.collector import Collector
from agentteam.collector.counting.total_points import NO_HOST
from agentteam.collector.delivery.points import read_points, time_of
from agentteam.collector.delivery.sender import Pricing
from agentteam.collector.delivery.shares import shares_of
from agentteam.config.settings import Prices
from agentteam.core.clock import DAY
from agentteam.reports import pricing
from agentteam.reports.pricing.price_book import PriceBook
from agentteam.reports.pricing.series import cost_of_sums
from agentteam.tsdb.port import Labels, Sample
from agentteam.tsdb.schema import CHARGES, MISS, USAGE, ChargeSample, UsageLabels, UsageSample

if TYPE_CHECKING:
    from .service import Service


def pricing_of(settings: Prices, book: PriceBook) -> Pricing:
    """The function that prices a point, and a stamp that changes when any price may have."""

    def cost_of(labels: Labels, sample: Sample, charges: Sample | None = None) -> tuple[int, int]:
        series, point = UsageLabels(*labels), UsageSample._make(sample)
        charge = ChargeSample._make(charges or (point.at, 0, 0, 0))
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
        )
        unpriced = point.input + point.output if cost.doubt == "unpriced" else 0
        return round((cost.usd or 0) * 1e9), unpriced

    def miss_cost_of(labels: Labels, sample: Sample) -> int:
        (host, _, *rest), (at, revision, count, tokens, write, write_1h) = labels, sample
        paid = UsageSample(at, revision, tokens, 0, write, write_1h, 0, count, 0)
        read = UsageSample(at, revision, tokens, tokens, 0, 0, 0, count, 0)
        return max(cost_of((host, *rest), paid)[0] - cost_of((host, *rest), read)[0], 0)

    stamp = hashlib.sha256(f"{settings!r} {version('genai-prices')}".encode())
    for path in sorted(Path(pricing.__file__).parent.glob("*.*")):  # the rules and corrections
        stamp.update(path.read_bytes())
    return Pricing(stamp.hexdigest(), cost_of, miss_cost_of)


def last_days_cost(service: "Service", collector: Collector) -> dict[str, float]:
    """Return each Agent's dollars in the buckets that began in the last 24 hours.

    Calls that another host counts on the server are left out, so that hosts can be added up.
    """
    points = read_points(collector.state.points, [USAGE, CHARGES], NO_HOST, service.now() - DAY)
    if service.sender:
        points = shares_of(collector.recorder, points)
    charges = {(p.labels, time_of(p)): p.sample for p in points if p.measurement is CHARGES}
    cost_of = pricing_of(service.settings.prices, service.prices).cost_of
    dollars: dict[str, float] = defaultdict(float)
    for point in points:
        if point.measurement is USAGE:
            charge = charges.get((point.labels, time_of(point)))
            if nano_usd := cost_of(point.labels, point.sample, charge)[0]:
                dollars[UsageLabels(*point.labels).agent] += nano_usd / 1e9
    return dollars


def last_days_miss_cost(service: "Service", collector: Collector) -> dict[str, float]:
    """Return the part of `last_days_cost` that cache misses added."""
    points = read_points(collector.state.points, [MISS], NO_HOST, service.now() - DAY)
    cost_of = pricing_of(service.settings.prices, service.prices).miss_cost_of
    dollars: dict[str, float] = defaultdict(float)
    for _, labels, sample in shares_of(collector.recorder, points) if service.sender else points:
        if nano_usd := cost_of(labels, sample):
            dollars[MISS.label(labels, "agent")] += nano_usd / 1e9
    return dollars
