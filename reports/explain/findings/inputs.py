"""What the kinds of finding measure: a priced conversation, and the items that it carried."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from agentteam.core.model import blocks
from agentteam.core.model.timeline import Item
from agentteam.reports.explain.attribution import START_UNLISTED
from agentteam.reports.explain.costs import CallCost, ConversationCosts
from agentteam.reports.explain.misses import Miss
from agentteam.reports.explain.parts import INSTRUCTIONS
from agentteam.reports.pricing.price_book import PriceBook

from .tally import Tally

LEAST_RESULT = 300  # tokens; no finding looks at a smaller tool result


class Carried(Struct, gc=False):
    """An item in a context, and what it added to the cost of the calls that carried it."""

    item: Item
    size: int  # its tokens when it entered
    position: int  # the tokens before it in that request
    first: int
    end: int  # the step after the last that carried it
    calls: int = 0
    tokens: int = 0  # summed over those calls
    usd: float = 0.0  # with its share of their cache misses
    missed: float = 0.0  # that share

    def tally(self, share_saved: float) -> Tally:
        """Return its tally, which counts calls."""
        return Tally(self.usd, self.usd * share_saved, self.tokens, self.calls, self.size)


class Inputs(NamedTuple):
    """One conversation, as every kind's `measure` receives it."""

    priced: ConversationCosts
    project: str
    prices: PriceBook
    starting: list[Carried]  # instruction files, unlisted starting context, and what is offered
    results: list[Carried]  # tool results of at least `LEAST_RESULT` tokens, in order


def inputs_of(priced: ConversationCosts, project: str, prices: PriceBook) -> Inputs:
    """Pick out the items that findings look at, and sum what carrying each one cost."""
    inputs = Inputs(priced, project, prices, [], [])
    # Each miss as its step, the range of the request that it lost, and the extra rate paid.
    losses = [
        (index, cost.cached - miss.tokens, cost.cached, cost.paid_rate - cost.read_rate)
        for index, miss, cost in priced_misses(priced)
    ]
    found: dict[int, Carried] = {}
    positions = priced.attribution.carried.copy()
    for span, calls, usd in priced.spans:
        item, tokens, position = span.item, span.tokens, positions[span.first]
        if span.is_new:
            positions[span.first] += tokens
        if item.part.startswith(blocks.TOOL):
            if tokens < LEAST_RESULT:
                continue
            group = inputs.results
        elif item.offers or item.part.startswith((INSTRUCTIONS, START_UNLISTED)):
            group = inputs.starting
        else:
            continue
        if (carried := found.get(id(item))) is None:
            # An item that shrank before the selected calls has no known position.
            position = position if span.is_new or group is inputs.results else 0
            carried = found[id(item)] = Carried(item, tokens, position, span.first, span.end)
            group.append(carried)
        carried.end = span.end
        carried.calls += calls
        carried.tokens += tokens * calls
        carried.usd += usd or 0.0
        since = bisect_left(losses, (span.first + span.is_new,))
        for _, start, end, rate in losses[since : bisect_left(losses, (span.end,))]:
            lost = min(carried.position + tokens, end) - max(carried.position, start)
            carried.usd += (extra := max(lost, 0) * rate)
            carried.missed += extra
    return inputs


def priced_misses(priced: ConversationCosts) -> Iterator[tuple[int, Miss, CallCost]]:
    """Yield each miss that has a price, with its step's index and its call's cost."""
    for index, miss in priced.misses.items():
        if (cost := priced.costs[index]) and cost.usd:
            yield index, miss, cost
