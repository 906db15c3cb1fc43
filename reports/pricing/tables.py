"""Each provider's price table: the entries of genai-prices, with our corrections laid over them."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, time
from functools import cache
from typing import TYPE_CHECKING, Protocol

from agentteam.reports.pricing.corrections import Model, corrections
from agentteam.reports.pricing.names import key_of
from agentteam.reports.pricing.rates import Rates, per_million

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice, Provider

# What the library calls our tiers. Each provider reads its own key, and ignores the other.
_TIER_CONTEXTS = {"fast": {"speed": "fast", "service_tier": "priority"}}


class Entry(Protocol):
    """One model's prices at one provider."""

    id: str
    source: str  # where the prices come from, for people
    context_window: int | None
    changes: set[datetime]  # when a new price began
    has_peaks: bool  # the price also depends on the time of the week

    def rates(self, tier: str, size: int, moment: datetime) -> Rates | None:
        """The rates for a call with `size` tokens of input. None if the tier has no price."""


class _LibraryEntry:
    def __init__(self, provider: str, model: "ModelInfo") -> None:
        self._provider, self._model = provider, model
        self.id, self.context_window = model.id, model.context_window
        self.source = f"genai-prices: {provider}, {model.id}"
        dated = model.prices if isinstance(model.prices, list) else []
        constraints = [price.constraint for price in dated]
        constraints += [variant.constraint for variant in model.price_variants or ()]
        self.has_peaks = any(hasattr(constraint, "start_time") for constraint in constraints)
        days = filter(None, (getattr(constraint, "start_date", None) for constraint in constraints))
        self.changes = {datetime.combine(day, time(), UTC) for day in days}

    def rates(self, tier: str, size: int, moment: datetime) -> Rates | None:
        standard = self._rates(self._model.get_prices(moment), size)
        if tier == "standard":
            return standard
        context = _TIER_CONTEXTS.get(tier, {"service_tier": tier})
        # A tier's first date is the day on which the library checked it, not the tier's launch.
        # The tier's price holds before that too, as long as the standard price was the same.
        starts = [
            getattr(variant.constraint, "start_date", moment.date())
            for variant in self._model.price_variants or ()
            if variant.when.items() <= context.items()
        ]
        if not starts:
            return None
        moment = datetime.combine(max(min(starts), moment.date()), moment.time(), UTC)
        if self._rates(self._model.get_prices(moment), size) != standard:
            return None
        return self._rates(self._model.get_prices(moment, context), size)

    def _rates(self, price: "ModelPrice", size: int) -> Rates | None:
        def usd(name: str) -> float | None:
            value = vars(price).get(name)
            if value is None or not hasattr(value, "tiers"):
                return None if value is None else float(value)
            reached = [tier.price for tier in value.tiers if size > tier.start]
            return float(reached[-1] if reached else value.base)

        input, output = usd("input_mtok"), usd("output_mtok")
        if input is None or output is None:
            return None
        cached = map(usd, ("cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok"))
        return _with_fee(
            per_million(input, output, *cached), self._provider, usd("web_searches_kcount")
        )


class _CorrectedEntry:
    def __init__(self, model: Model, library: Entry | None) -> None:
        self._model, self._library = model, library
        self.id = model.names[0]
        self.source = f"corrections.json: {model.provider}, {self.id}"
        if library and all(price.tier != "standard" for price in model.prices):
            self.source = f"{library.source} (its {model.prices[0].tier} tier: corrections.json)"
        self.context_window = model.context or (library.context_window if library else None)
        self.has_peaks = bool(model.peak or (library and library.has_peaks))
        self.changes = {price.since for price in model.prices if price.since}
        self.changes |= {model.peak.since, model.peak.weekends_until} if model.peak else set()
        self.changes |= library.changes if library else set()

    def rates(self, tier: str, size: int, moment: datetime) -> Rates | None:
        for price in reversed(self._model.prices):
            if price.tier == tier and size > price.above and moment >= (price.since or moment):
                rates = per_million(
                    price.input, price.output, price.read, price.write, price.write_1h
                )
                if (peak := self._model.peak) and peak.applies(moment):
                    rates = rates.times(peak.factor)
                return _with_fee(rates, self._model.provider, None)
        return self._library.rates(tier, size, moment) if self._library else None


def _with_fee(rates: Rates, provider: str, per_thousand: float | None) -> Rates:
    if per_thousand is None and (fee := corrections().search_fees.get(provider)):
        per_thousand = fee.per_thousand
    return rates if per_thousand is None else rates._replace(search=per_thousand / 1000)


@cache
def library_providers() -> "dict[str, Provider]":
    """Load the library. That takes a tenth of a second, so it is left until a price is needed."""
    from genai_prices.data import providers

    return {provider.id: provider for provider in providers}


@cache
def table_of(provider: str) -> dict[str, Entry]:
    """A provider's entries by the keys of their exact names. Empty if it has no table."""
    listed = library_providers().get(provider)
    # A model with no rates at all is one that the library could not price.
    models = [model for model in listed.models if _has_rates(model)] if listed else []
    # OpenRouter's table also has outdated entries under names with no vendor.
    models.sort(key=lambda model: "/" not in model.id)
    entries = [(model, _LibraryEntry(provider, model)) for model in models]
    table: dict[str, Entry] = {}
    for model, entry in entries:
        if provider != "aws":
            table.setdefault(key_of(model.id), entry)
        elif not model.id.startswith("regional."):  # the surcharge is added to the global price
            table[bedrock_key(key_of(model.id.removeprefix("global.")))] = entry
    for model, entry in entries if provider != "aws" else ():
        for name in _names_in(model.match):
            table.setdefault(key_of(name), entry)
    for correction in corrections().models:
        if correction.provider == provider:
            library = table.get(key_of(correction.names[0]))
            corrected = _CorrectedEntry(correction, library)
            keys = [key for key, entry in table.items() if entry is library]
            table |= dict.fromkeys([*keys, *map(key_of, correction.names)], corrected)
    return table


def bedrock_key(key: str) -> str:
    """Remove the revision that ends a Bedrock id, such as `-v1:0`."""
    return re.sub(r"(-v?\d)?:\d$", "", key)


def _has_rates(model: "ModelInfo") -> bool:
    latest = model.prices[-1].prices if isinstance(model.prices, list) else model.prices
    return all(vars(latest).get(name) is not None for name in ("input_mtok", "output_mtok"))


def _names_in(clause: object) -> Iterator[str]:
    """Yield the names in one of the library's match clauses. A prefix counts as a whole name."""
    for kind, value in vars(clause).items():
        if isinstance(value, list):
            for inner in value:
                yield from _names_in(inner)
        elif kind != "regex":
            yield value
