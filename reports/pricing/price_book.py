"""What tokens cost, from the offline tables of genai-prices and the user's own rates."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from agentteam.config.settings import PriceOverride, Prices

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

# Each vendor reads its own key, and ignores the other.
_CONTEXTS = {
    "fast": {"speed": "fast", "service_tier": "priority"},
    "flex": {"service_tier": "flex"},
}


class Rates(NamedTuple):
    """US dollars per token."""

    fresh: float
    read: float
    write: float
    write_1h: float
    output: float
    tier_known: bool = True  # false when the standard rates stand in for another tier's

    def cost(self, input: int, read: int, write: int, write_1h: int, output: int) -> float:
        return (
            (input - read - write) * self.fresh
            + read * self.read
            + (write - write_1h) * self.write
            + write_1h * self.write_1h
            + output * self.output
        )


class PriceBook:
    def __init__(self, settings: Prices) -> None:
        self._settings = settings
        self.rates_of = cache(self._rates_of)

    def _rates_of(self, model: str, tier: str, band: int) -> Callable[[int], Rates] | None:
        """The rates at any time, for calls whose input exceeds `band`. None if it has no price."""
        overrides, name = self._settings.overrides, self._settings.aliases.get(model, model)
        if override := overrides.get(model) or overrides.get(name):
            rates = _from_override(override)
            return lambda at: rates
        if model.startswith("unknown/") and name == model:
            return None
        if (info := _find(name)) is None:
            return None
        by_price: dict[object, Rates] = {}

        @cache
        def at_time(at: int) -> Rates:
            moment = datetime.fromtimestamp(at // 1000, UTC)
            price = info.get_prices(moment, _CONTEXTS.get(tier))
            # A tier's price is put together anew each time; a standard one is the table's own.
            if (key := repr(price) if tier in _CONTEXTS else id(price)) not in by_price:
                known = tier == "standard" or price != info.get_prices(moment)
                by_price[key] = _probe(price, band)._replace(tier_known=known)
            return by_price[key]

        dated = any(variant.constraint for variant in info.price_variants or ())
        if dated or isinstance(info.prices, list):
            return at_time
        constant = at_time(0)
        return lambda at: constant


def _from_override(rates: PriceOverride) -> Rates:
    read = rates.input if rates.cache_read is None else rates.cache_read
    write = rates.input if rates.cache_write is None else rates.cache_write
    hour = write if rates.cache_write_1h is None else rates.cache_write_1h
    return Rates(rates.input / 1e6, read / 1e6, write / 1e6, hour / 1e6, rates.output / 1e6)


def load_tables() -> None:
    """It takes a tenth of a second, which a caller can spend while it waits for an import."""
    _find("claude")


@cache
def _find(model: str) -> "ModelInfo | None":
    from genai_prices import Usage, calc_price

    for name, provider in _spellings(model):
        try:
            return calc_price(Usage(input_tokens=1), name, provider_id=provider).model
        except (LookupError, ValueError):
            continue
    return None


def _spellings(model: str) -> Iterator[tuple[str, str | None]]:
    name = model.partition("[")[0]  # `[1m]` is a context size
    if re.match(r"(\w+\.)?anthropic\.", name):
        yield name, "aws"
    yield name, None
    vendor, slash, bare = name.rpartition("/")
    if slash:
        yield bare, vendor
        yield bare, None


def _probe(price: "ModelPrice", band: int) -> Rates:
    """Ask the library what one kind of token costs in a call of this size."""
    from genai_prices import Usage

    size = band + 1

    def cost(**parts: int) -> float:
        return float(price.calc_price(Usage(input_tokens=size, **parts))["total_price"] / size)

    fresh = cost()
    return Rates(
        fresh,
        cost(cache_read_tokens=size),
        cost(cache_write_tokens=size),
        cost(cache_write_tokens=size, cache_write_1h_tokens=size),
        cost(output_tokens=size) - fresh,
    )
