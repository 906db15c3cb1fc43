"""Divides each call's cost among the items in its context, its miss and its output (E3)."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from msgspec import Struct

from agentteam.core.model.observation import Observation
from agentteam.core.model.timeline import Conversation
from agentteam.reports.pricing.rates import Cost, Rates

from .attribution import Attribution, Span
from .misses import Miss


class PricedCall(NamedTuple):
    """A call as the totals count it, with its cost as `usage` prices it."""

    call: Observation
    cost: Cost


class CallCost(Struct, frozen=True, gc=False):
    """One call's cost in US dollars, and the rates that its input paid."""

    usd: float | None  # None if its model has no price; the figures below are then zero
    read_rate: float
    paid_rate: float  # the mean rate of the input that was not read from the cache
    cached: int  # the leading tokens that pay `read_rate`: those read, and those a miss lost
    miss: float  # what the lost tokens cost beyond `read_rate`
    output: float
    fees: float

    def of_range(self, start: int, tokens: int) -> float:
        """Return what some tokens cost, given their position in the request."""
        cached = self.cached - start
        if cached >= tokens:
            return tokens * self.read_rate
        if cached <= 0:
            return tokens * self.paid_rate
        return cached * self.read_rate + (tokens - cached) * self.paid_rate


# A span, how many of the calls being explained carried it, and what that cost: None if none of
# them has a price. It is a plain tuple, as a long history has millions.
SpanCost = tuple[Span, int, float | None]


class ConversationCosts(NamedTuple):
    """A priced conversation. The lists have an entry for each step, or None if it is left out."""

    conversation: Conversation
    attribution: Attribution
    calls: Sequence[PricedCall | None]
    costs: list[CallCost | None]
    misses: dict[int, Miss]  # by step
    spans: list[SpanCost]


def price_conversation(
    conversation: Conversation,
    attribution: Attribution,
    misses: dict[int, Miss],
    calls: Sequence[PricedCall | None],
) -> ConversationCosts:
    """Price the steps that have a call in `calls`. The others only give them their context."""
    misses = {index: miss for index, miss in misses.items() if calls[index]}
    costs = [
        priced and cost_of_call(priced, misses[index].tokens if index in misses else 0)
        for index, priced in enumerate(calls)
    ]
    # With running sums over the steps, a span's cost takes two look-ups however long it lived.
    counts = list(accumulate([cost is not None for cost in costs], initial=0))
    priced = list(accumulate([bool(cost and cost.usd is not None) for cost in costs], initial=0))
    carrying = [
        cost.of_range(0, carried) / carried if cost and carried else 0.0
        for cost, carried in zip(costs, attribution.carried, strict=True)
    ]
    rates = list(accumulate(carrying, initial=0.0))
    spans, positions = [], attribution.carried.copy()
    for span in attribution.spans:
        first, end, tokens = span.first, span.end, span.tokens
        if counts[end] == counts[first]:
            continue
        usd = tokens * (rates[end] - rates[first + span.is_new])
        if span.is_new and (cost := costs[first]):
            usd += cost.of_range(positions[first], tokens)
            positions[first] += tokens
        has_price = priced[end] > priced[first]
        spans.append((span, counts[end] - counts[first], usd if has_price else None))
    return ConversationCosts(conversation, attribution, calls, costs, misses, spans)


def cost_of_call(priced: PricedCall, lost: int = 0) -> CallCost:
    """Split a call's cost. `lost` is the tokens of cache that it missed."""
    call, cost = priced
    rates = cost.rates or _flat_rates(priced)
    read, write = call.cache_read or 0, call.cache_write or 0
    uncached = call.input - read
    paid = rates.cost(uncached, 0, write, call.cache_write_1h, 0) / uncached if uncached else 0.0
    miss, output = lost * (paid - rates.read), call.output * rates.output
    fees = call.web_searches * (rates.search or 0)
    return CallCost(cost.usd, rates.read, paid, read + lost, miss, output, fees)


def _flat_rates(priced: PricedCall) -> Rates:
    """Spread a cost that the runtime logged evenly over the call's tokens."""
    tokens = priced.call.input + priced.call.output
    rate = (priced.cost.usd or 0) / tokens if tokens else 0
    return Rates(fresh=rate, read=rate, write=rate, write_1h=rate, output=rate)
