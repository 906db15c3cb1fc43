"""Finds where the other cache lifetime, five minutes or an hour, would have cost less."""

from collections.abc import Iterator

from agentteam.core.clock import HOUR
from agentteam.core.text import counted
from agentteam.reports.explain.misses import DEFAULT_LIFETIME, cache_lifetimes, pause_before
from agentteam.reports.explain.parts import MISS

from .inputs import Inputs
from .proposal import Proposal, Scope, fact
from .tally import Key, Measured, Tally

# A key's subject is the lifetime to change to. Its name says whose calls, as each has a setting.
LONG, SHORT = "1h", "5m"
MAIN, SUBAGENTS = "main", "subagents"


def measure(inputs: Inputs) -> Measured:
    """Price each call under the lifetime that it did not have.

    The long tally's cost is that of the misses that an hour would have prevented. The short
    tally's is what writes cost extra for lasting an hour. Both count the pauses that decide.
    """
    priced, longer, shorter = inputs.priced, Tally(), Tally()
    conversation, lifetimes = priced.conversation, cache_lifetimes(priced.conversation)
    for index, counted_call in enumerate(priced.calls):
        if counted_call is None or counted_call.call.cache_write is None:
            continue
        call, rates = counted_call.call, counted_call.cost.rates
        if rates is None or (premium := rates.write_1h - rates.write) <= 0:
            continue
        if lifetimes[index] == HOUR:
            shorter.usd += call.cache_write_1h * premium
            shorter.saving += call.cache_write_1h * premium
            shorter.tokens += call.cache_write_1h
            # The log cannot show how long ago another session cached what a first call read.
            if call.cache_read and (
                not index or pause_before(conversation, index) > DEFAULT_LIFETIME
            ):
                shorter.saving -= call.cache_read * (rates.write - rates.read)
                shorter.count += bool(index)
            continue
        written = (call.cache_write or 0) - call.cache_write_1h
        miss, cost = priced.misses.get(index), priced.costs[index]
        if miss and cost and miss.cause == "idle" and miss.pause <= HOUR:
            kept = min(miss.tokens, written)
            longer.add(Tally(cost.miss, kept * (rates.write - rates.read), kept, 1))
            written -= kept
        longer.saving -= written * premium
    whose = SUBAGENTS if conversation.subagent_id else MAIN
    for lifetime, tally in ((LONG, longer), (SHORT, shorter)):
        if tally.usd or tally.saving:
            yield Key(lifetime, whose), tally


def best_change(scope: Scope, whose: str) -> Key | None:
    """Return the change of lifetime that is worth making, if the runtime can make it."""
    tallies = scope.tallies.get("cache_lifetime", {})
    keys = [key for key in tallies if key.name == whose and tallies[key].saving >= scope.least_usd]
    can_change = scope.advice.set_cache_lifetime(LONG, for_subagents=whose == SUBAGENTS)
    return max(keys, key=lambda key: tallies[key].saving) if keys and can_change else None


def propose(scope: Scope) -> Iterator[Proposal]:
    for whose in (MAIN, SUBAGENTS):
        if (key := best_change(scope, whose)) is None:
            continue
        tally = scope.tallies["cache_lifetime"][key]
        action = scope.advice.set_cache_lifetime(key.subject, for_subagents=whose == SUBAGENTS)
        assert action is not None
        cache = "the cache" if whose == MAIN else "sub-agents' cache"
        pauses, offset = counted(tally.count, "pause"), tally.usd - tally.saving
        if key.subject == LONG:
            title = f"{pauses} of under an hour let {cache} expire"
            assumes = "The same calls with a one-hour cache, and every write at its dearer rate."
            evidence = [
                fact(f"misses after {pauses} of 5 to 60 minutes", tally.usd),
                fact("what one-hour writes would have added", offset),
            ]
        else:
            title = f"Keeping {cache} for an hour cost more than it saved"
            assumes = (
                "The same calls with a five-minute cache. Each conversation's first call, and "
                "each call after a longer pause, writes its whole input."
            )
            evidence = [
                fact("what writes cost extra for lasting an hour", tally.usd),
                fact(f"what first calls and {pauses} of over 5 minutes would have added", offset),
            ]
        yield Proposal({key: tally}, MISS + "idle", title, action, assumes, evidence)
