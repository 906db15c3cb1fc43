"""Prices calls and series, from the offline tables and the user's own rates."""

from bisect import bisect_right
from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache

from agentteam.config.settings import PriceOverride, Prices
from agentteam.core.clock import BUCKET, DAY, END_OF_TIME, bucket_of
from agentteam.core.model.bands import band_of
from agentteam.core.model.observation import Observation
from agentteam.core.model.quality import MODEL_OVERFLOW
from agentteam.reports.pricing.lookup import Match, find, surcharge
from agentteam.reports.pricing.rates import FREE, Cost, Rates, cost_of, per_million
from agentteam.reports.pricing.tables import library_providers

# The rates over time of the calls that share a model, provider, region, tier and band. Given a
# time, it returns the rates then, and a later time before which they do not change.
Tariff = Callable[[int], tuple[Rates | None, int]]


class PriceBook:
    """The one source of rates for every report, so that a call costs the same in all of them."""

    def __init__(self, settings: Prices) -> None:
        self._settings = settings
        self.tariff = lru_cache(maxsize=8192)(self._tariff)

    def rates(
        self, model: str, provider: str, region: str, tier: str, band: int, at: int
    ) -> Rates | None:
        """The rates at time `at` for calls whose input exceeds `band`. None if unpriced."""
        return self.tariff(model, provider, region, tier, band)(at)[0]

    def rates_of_call(self, call: Observation) -> Rates | None:
        """The rates of the series and bucket in which a call is counted."""
        if call.flags & MODEL_OVERFLOW:
            return None
        model, band = call.model or f"unknown/{call.runtime}", band_of(call.kind, call.input)
        return self.tariff(model, call.provider, call.region, call.tier, band)(call.at)[0]

    def cost_of_call(self, call: Observation) -> Cost:
        """Price one call. The costs of a range's calls sum to the cost that `usage` gives."""
        return cost_of(
            self.rates_of_call(call),
            call.input,
            call.cache_read or 0,
            call.cache_write or 0,
            call.cache_write_1h,
            call.output,
            call.web_searches,
            call.logged_nano_usd or 0,
        )

    def context_window(self, model: str, provider: str = "") -> int | None:
        """The most input that a model takes, where its name or a table says."""
        if model.lower().endswith("[1m]"):
            return 1_000_000
        match = self._match(model, provider)
        entries = (match.entry, match.maker) if match else ()
        return next((e.context_window for e in entries if e and e.context_window), None)

    def source_of(self, model: str, provider: str = "", region: str = "") -> str | None:
        """Say which entry prices a model, for people. None if there is none."""
        if override := self._override(model, provider):
            return f"tsdb.yaml: prices.overrides, {override[0]}"
        if (match := self._match(model, provider)) is None:
            return None
        notes = [match.source]
        if self._alias(model, provider):
            notes.append("by an alias in tsdb.yaml")
        if match.tier not in ("", "standard"):
            notes.append(f"{match.tier} tier")
        if match.entry and (factor := surcharge(match.entry, region or match.region)) != 1:
            notes.append(f"plus {factor - 1:.0%} for the region")
        if match.stand_in:
            notes.append("unless the log has a cost of its own")
        return "; ".join(notes)

    def _alias(self, model: str, provider: str) -> str | None:
        aliases = self._settings.aliases
        return aliases.get(f"{provider}/{model}") or aliases.get(model)

    def _override(self, model: str, provider: str) -> tuple[str, PriceOverride] | None:
        overrides = self._settings.overrides
        for name in (f"{provider}/{model}", model, self._alias(model, provider)):
            if name in overrides:
                return name, overrides[name]
        return None

    def _match(self, model: str, provider: str) -> Match | None:
        if alias := self._alias(model, provider):
            return find(alias, "")  # the user's word outranks the provider in the log
        return find(model, provider)

    def _tariff(self, model: str, provider: str, region: str, tier: str, band: int) -> Tariff:
        """The rates over time for calls whose input exceeds `band`."""
        if tier == "unbilled":  # a refusal that the provider does not charge for
            return _constant(FREE)
        match = self._match(model, provider)
        if override := self._override(model, provider):
            own = override[1]
            cached = own.cache_read, own.cache_write, own.cache_write_1h
            listed = match and _rates_of(match, region, "standard", 1, END_OF_TIME)
            rates = per_million(own.input, own.output, *cached)
            return _constant(rates._replace(search=listed.search if listed else None))
        return _listed(match, region, tier, band + 1) if match else _constant(None)


def _constant(rates: Rates | None) -> Tariff:
    return lambda at: (rates, END_OF_TIME)


def _listed(match: Match, region: str, tier: str, size: int) -> Tariff:
    """A table's tariff, worked out once for each dated price and each bucket of the week."""
    entries = [entry for entry in (match.entry, match.maker) if entry]
    changes = sorted(int(day.timestamp()) * 1000 for entry in entries for day in entry.changes)
    ends = [*changes, END_OF_TIME]
    has_peaks = any(entry.has_peaks for entry in entries)
    known: dict[tuple[int, int], Rates | None] = {}

    def tariff(at: int) -> tuple[Rates | None, int]:
        era, bucket = bisect_right(changes, at), bucket_of(at)
        key = era, bucket % (7 * DAY) if has_peaks else 0
        if key not in known:
            known[key] = _rates_of(match, region, tier, size, bucket)
        return known[key], bucket + BUCKET if has_peaks else ends[era]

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


def load_tables() -> None:
    """Load the tables now, so that a caller can spend the time while it waits for an import."""
    library_providers()
