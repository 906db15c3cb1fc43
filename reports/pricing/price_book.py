"""Prices calls and series, from the offline tables and the user's own rates."""

from functools import lru_cache

from agentteam.config.settings import PriceOverride, Prices
from agentteam.core.clock import END_OF_TIME
from agentteam.core.model.bands import band_of
from agentteam.core.model.observation import UNKNOWN_MODEL, Observation
from agentteam.core.model.quality import MODEL_OVERFLOW
from agentteam.reports.pricing.lookup import find, surcharge
from agentteam.reports.pricing.rates import FREE, Cost, Rates, cost_of, per_million
from agentteam.reports.pricing.tariff_cache import TariffCache
from agentteam.reports.pricing.tariffs import Tariff, constant


class PriceBook:
    """The one source of rates for every report, so that a call costs the same in all of them."""

    def __init__(self, settings: Prices, listed: TariffCache | None = None) -> None:
        self._settings, self._listed = settings, listed or TariffCache()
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
        model, band = call.model or UNKNOWN_MODEL + call.runtime, band_of(call.kind, call.input)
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
        match = find(*self._listed_as(model, provider))
        entries = (match.entry, match.maker) if match else ()
        return next((e.context_window for e in entries if e and e.context_window), None)

    def source_of(self, model: str, provider: str = "", region: str = "") -> str | None:
        """Say which entry prices a model, for people. None if there is none."""
        if override := self._override(model, provider):
            return f"tsdb.yaml: prices.overrides, {override[0]}"
        if (match := find(*self._listed_as(model, provider))) is None:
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

    def _listed_as(self, model: str, provider: str) -> tuple[str, str]:
        """The model and provider to look up. The user's alias outranks the log's provider."""
        alias = self._alias(model, provider)
        return (alias, "") if alias else (model, provider)

    def _tariff(self, model: str, provider: str, region: str, tier: str, band: int) -> Tariff:
        """The rates over time for calls whose input exceeds `band`."""
        if tier == "unbilled":  # a refusal that the provider does not charge for
            return constant(FREE)
        name = self._listed_as(model, provider)
        if override := self._override(model, provider):
            own = override[1]
            cached = own.cache_read, own.cache_write, own.cache_write_1h
            listed = self._listed.tariff(*name, region, "standard", 0)(END_OF_TIME)[0]
            rates = per_million(own.input, own.output, *cached)
            return constant(rates._replace(search=listed.search if listed else None))
        return self._listed.tariff(*name, region, tier, band)
