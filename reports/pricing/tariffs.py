"""Works out from the tables what a kind of call has cost over time."""

from bisect import bisect_right
from collections.abc import Callable
from datetime import UTC, datetime

from msgspec import Struct

from agentteam.core.clock import BUCKET, DAY, END_OF_TIME, bucket_of
from agentteam.reports.pricing.lookup import Match, surcharge
from agentteam.reports.pricing.rates import FREE, Rates

# The rates over time of the calls that share a model, provider, region, tier and band. Given a
# time, it returns the rates then, and a later time before which they do not change.
Tariff = Callable[[int], tuple[Rates | None, int]]


class DatedRates(Struct, array_like=True, gc=False):
    """A tariff that changes only on certain dates."""

    changes: list[int]
    rates: list[Rates | None]  # before the first change, and after each

    def __call__(self, at: int) -> tuple[Rates | None, int]:
        era = bisect_right(self.changes, at)
        return self.rates[era], self.changes[era] if era < len(self.changes) else END_OF_TIME


def constant(rates: Rates | None) -> DatedRates:
    return DatedRates([], [rates])


def listed_tariff(match: Match | None, region: str, tier: str, size: int) -> Tariff:
    """Return a table's tariff for calls with `size` tokens of input."""
    if match is None:
        return constant(None)
    entries = [entry for entry in (match.entry, match.maker) if entry]
    changes = sorted({int(day.timestamp()) * 1000 for entry in entries for day in entry.changes})
    if not any(entry.has_peaks for entry in entries):
        return DatedRates(
            changes, [_rates_of(match, region, tier, size, at) for at in (0, *changes)]
        )
    known: dict[tuple[int, int], Rates | None] = {}  # by dated price and bucket of the week

    def tariff(at: int) -> tuple[Rates | None, int]:
        bucket = bucket_of(at)
        if (key := (bisect_right(changes, at), bucket % (7 * DAY))) not in known:
            known[key] = _rates_of(match, region, tier, size, bucket)
        return known[key], bucket + BUCKET

    return tariff


def _rates_of(match: Match, region: str, tier: str, size: int, at: int) -> Rates | None:
    if (entry := match.entry) is None:
        return FREE._replace(stand_in=match.stand_in)
    moment = datetime.fromtimestamp(at // 1000, UTC)
    if (standard := entry.rates("standard", size, moment)) is None:
        return None
    factor = surcharge(entry, region or match.region)
    listed = match.maker and match.maker.rates("standard", size, moment)
    if match.maker and listed and _token_prices(listed) == _token_prices(standard):
        # A reseller at the list price: its table leaves out tiers, one-hour writes and fees.
        entry, standard = match.maker, listed
    tier = match.tier or tier
    rates = standard if tier == "standard" else entry.rates(tier, size, moment)
    if rates is None:
        rates = standard._replace(doubt="unpriced_tier", stand_in=True)
    else:
        rates = rates._replace(doubt=match.doubt, stand_in=match.stand_in)
    return rates.times(factor)


def _token_prices(rates: Rates) -> tuple[float, float, float]:
    return rates.fresh, rates.read, rates.output
