"""Finds conversations that never used the cache, on a model whose cached input is cheaper."""

from collections.abc import Iterator

from agentteam.core.text import compact, counted
from agentteam.reports.explain.parts import MISS
from agentteam.reports.explain.source import model_label

from .inputs import Inputs
from .proposal import Proposal, Scope, evidence_by_name, names_in
from .tally import Key, Measured, Tally, total_of


def measure(inputs: Inputs) -> Measured:
    priced = inputs.priced
    if not any(miss.cause == "never_cached" for miss in priced.misses.values()):
        return
    for index, counted_call in enumerate(priced.calls):
        if counted_call and (rates := counted_call.cost.rates) and rates.read < rates.fresh:
            call, miss = counted_call.call, priced.misses.get(index)
            read = miss.tokens if miss else 0
            extra = read * (rates.fresh - rates.read)
            writes = (call.input - read) * (rates.write - rates.fresh)
            yield Key(name=model_label(call)), Tally(extra, extra - writes, call.input, 1)


def propose(scope: Scope) -> Iterator[Proposal]:
    tallies = scope.tallies["cache_unused"]
    yield Proposal(
        tallies,
        MISS + "never_cached",
        f"{counted(total_of(tallies).count, 'call')} used no cache at all",
        scope.advice.turn_on_caching(),
        "The same calls, each reading the call before from the cache and writing the rest. The "
        "provider offers the cache at its listed price.",
        evidence_by_name(
            tallies, lambda t: f"{counted(t.count, 'call')}, {compact(t.tokens)} tokens of input"
        ),
        names_in(tallies),
    )
