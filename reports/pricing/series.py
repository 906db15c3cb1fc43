"""Prices the sums of a series, and words the flags for a cost that is inexact."""

from collections.abc import Sequence

from agentteam.core.model.quality import Flag
from agentteam.reports.pricing.rates import Cost, Rates, cost_of

# With one of these doubts, a cost is known to be too low. With any other, it may also be too high.
SHORTFALLS = frozenset({"unpriced", "unpriced_search", "unpriced_size"})

_SET_A_PRICE = "Give it an alias or a rate under `prices:` in tsdb.yaml."
_DOUBTS = {
    "unpriced": ("This model has no known price, so its cost is left out.", _SET_A_PRICE),
    "unpriced_search": ("The fee for this model's web searches is not known, and left out.", None),
    "unpriced_size": ("Only this model's price for short calls is known.", _SET_A_PRICE),
    "unpriced_tier": (
        "This model's fast or flex tier has no known price; standard rates stand in.",
        _SET_A_PRICE,
    ),
    "other_price": (
        "The price at the provider that served this model is not known; another's stands in.",
        _SET_A_PRICE,
    ),
    "approximate_cost": (
        "Some usage is a sum over calls of unknown size; its cost is approximate.",
        None,
    ),
    "unreported_cache_cost": (
        "Cache use that a call does not report is priced as fresh input.",
        None,
    ),
}


def cost_of_sums(
    rates: Rates | None,
    kind: str,
    cache: str,
    tokens: Sequence[int],
    searches: int = 0,
    logged_nano_usd: int = 0,
) -> Cost:
    """Price calls of one series that share their rates.

    `tokens` are the sums of input, cache reads, cache writes, one-hour writes and output. `kind`
    and `cache` are the series' labels. Either all of the calls have a logged cost, or none has.
    """
    input, read, write, write_1h, output = tokens
    cost = cost_of(rates, input, read, write, write_1h, output, searches, logged_nano_usd)
    if rates is None or (logged_nano_usd and rates.stand_in):
        return cost
    return cost if cost.doubt else cost._replace(doubt=doubt_about(rates, kind, cache))


def doubt_about(rates: Rates, kind: str, cache: str) -> str:
    """The code of what makes a series' cost inexact at these rates, or an empty string."""
    if rates.doubt or not (rates.fresh or rates.output):
        return rates.doubt
    if kind in ("sum", "remainder"):
        return "approximate_cost"
    read_matters = cache in ("write", "none") and rates.read != rates.fresh
    write_matters = cache in ("read", "none") and rates.write != rates.fresh
    return "unreported_cache_cost" if read_matters or write_matters else ""


def cost_flag(doubt: str, model: str, *, any_priced: bool) -> Flag:
    """The `dataQuality` entry for a doubt about one model's cost."""
    reason, advice = _DOUBTS[doubt]
    return Flag(
        "limited" if any_priced else "unsupported", "costUsd", reason, doubt, advice, model=model
    )
