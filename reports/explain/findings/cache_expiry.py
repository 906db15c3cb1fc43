"""Finds breaks that let the cache expire, and what compacting before them would have saved."""

from collections.abc import Iterator

from agentteam.core.clock import HOUR
from agentteam.core.text import compact, counted, dollars
from agentteam.reports.explain.parts import MISS
from agentteam.runtimes.advice import Action

from . import compaction
from .cache_lifetime import LONG, MAIN, best_change
from .inputs import Inputs, priced_misses
from .proposal import Proposal, Scope, fact
from .tally import Key, Measured, Tally, total_of

_UP_TO_AN_HOUR, _OVER_AN_HOUR = Key("of up to an hour"), Key("of over an hour")
_TIMES_LEAST_WITHOUT_SAVING = 5  # a change of habit must be worth more than a change of setting


def measure(inputs: Inputs) -> Measured:
    priced, conversation = inputs.priced, inputs.priced.conversation
    for index, miss, cost in priced_misses(priced):
        step, counted_call = conversation.steps[index], priced.calls[index]
        # Only a person's break can be foreseen. Any other pause was a slow tool or sub-agent.
        if miss.cause != "idle" or not step.prompted or conversation.subagent_id:
            continue
        if counted_call is None or (rates := counted_call.cost.rates) is None:
            continue
        context = cost.cached  # as it was before the break
        left = max(
            compaction.start_of(conversation) + compaction.KEPT_TOKENS, context - miss.tokens
        )
        price = context * rates.read + compaction.SUMMARY_TOKENS * rates.output
        saving = max((context - left) * cost.paid_rate - price, 0)
        key = _OVER_AN_HOUR if miss.pause > HOUR else _UP_TO_AN_HOUR
        yield key, Tally(cost.miss, saving, miss.tokens, 1)


def propose(scope: Scope) -> Iterator[Proposal]:
    tallies = dict(scope.tallies["cache_expiry"])
    longer = scope.tallies.get("cache_lifetime", {}).get(Key(LONG, MAIN))
    if best_change(scope, MAIN) == Key(LONG, MAIN):  # that finding has the shorter breaks
        tallies.pop(_UP_TO_AN_HOUR, None)
    evidence = [
        fact(f"{counted(t.count, 'break')} {key.subject}: {compact(t.tokens)} tokens lost", t.usd)
        for key, t in tallies.items()
    ]
    if longer and longer.saving < 0:
        evidence.append(fact(f"a one-hour cache would have cost {dollars(-longer.saving)} more"))
    total = total_of(tallies)
    subject, title = MISS + "idle", f"{counted(total.count, 'break')} let the cache expire"
    if total.saving >= scope.least_usd:
        assumes = (
            "A compaction before each break where that pays, while the cache was warm. Only the "
            f"call after the break is counted as cheaper. {compaction.ASSUMES}"
        )
        action = scope.advice.compact_before_break()
        yield Proposal(tallies, subject, title, action, assumes, evidence)
    elif total.usd >= _TIMES_LEAST_WITHOUT_SAVING * scope.least_usd:
        assumes = "No saving is priced: these contexts were too small for a compaction to pay."
        action = Action("Reply before it expires, or put several requests in one prompt.")
        yield Proposal(tallies, subject, title, action, assumes, evidence, has_saving=False)
