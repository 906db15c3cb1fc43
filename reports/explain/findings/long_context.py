"""Finds long contexts: what the same calls would have cost if compacted at a stated size."""

from collections.abc import Iterator

from agentteam.core.text import compact, counted
from agentteam.reports.explain.costs import ConversationCosts

from . import compaction
from .inputs import Inputs
from .proposal import Proposal, Scope, fact
from .tally import Key, Measured, Tally

_LIMITS = (100_000, 200_000, 400_000)  # tokens
# Each compaction loses detail, so a higher limit is proposed if it has this share of the saving.
_ENOUGH_OF_BEST = 0.75
_MOST_LEFT = 0.75  # of the limit; a conversation that starts larger would do little but compact


def measure(inputs: Inputs) -> Measured:
    conversation = inputs.priced.conversation
    largest = max([step.call.input for step in conversation.steps])
    left = compaction.start_of(conversation) + compaction.KEPT_TOKENS
    for limit in _LIMITS:
        if largest > limit and left <= _MOST_LEFT * limit:
            yield Key(str(limit)), _compacted_at(limit, inputs.priced)


def _compacted_at(limit: int, priced: ConversationCosts) -> Tally:
    """Replay a conversation, compacting whenever its context would pass `limit`.

    The tally's cost is that of the input of the calls that change, and it counts compactions.
    """
    start, tally = compaction.start_of(priced.conversation), Tally()
    left = start + compaction.KEPT_TOKENS
    removed = 0  # the tokens that the replay lacks: the oldest ones after the starting context
    for index, step in enumerate(priced.conversation.steps):
        if step.purpose != "reply":
            continue
        input = step.call.input
        removed = 0 if step.compacted else min(removed, max(input - left, 0))
        compacts = input - removed > limit
        if not (removed or compacts):
            continue
        counted_call, cost = priced.calls[index], priced.costs[index]
        if counted_call and cost and (rates := counted_call.cost.rates):
            read, new_rate = counted_call.call.cache_read or 0, cost.paid_rate or rates.write
            removed_read = min(max(read - start, 0), removed)
            saving = removed_read * rates.read + (removed - removed_read) * new_rate
            if compacts:  # this call's input goes to the compaction, and the call is made again
                saving -= compaction.SUMMARY_TOKENS * rates.output
                saving -= start * rates.read + compaction.KEPT_TOKENS * new_rate
            usd = read * rates.read + (input - read) * new_rate
            tally.add(Tally(usd, saving, input, compacts, input))
        if compacts:
            removed = input - left
    return tally


def propose(scope: Scope) -> Iterator[Proposal]:
    tallies = {int(key.subject): t for key, t in sorted(scope.tallies["long_context"].items())}
    best = max(tally.saving for tally in tallies.values())
    if best < scope.least_usd:
        return
    enough = max(_ENOUGH_OF_BEST * best, scope.least_usd)
    limit = max(limit for limit, tally in tallies.items() if tally.saving >= enough)
    yield Proposal(
        {Key(str(limit)): tallies[limit]},
        None,
        f"Long contexts, of up to {compact(tallies[limit].largest)} tokens",
        scope.advice.compact_at(limit),
        f"The same calls at the same rates, compacted at {limit:,} tokens. {compaction.ASSUMES}",
        [
            fact(f"saved by {counted(t.count, 'compaction')} at {compact(size)} tokens", t.saving)
            for size, t in tallies.items()
            if t.saving > 0
        ],
    )
