"""Finds a large starting context that the log does not itemize.

Nothing shows how much of it the user can remove, so the finding has a cost and no saving.
"""

from collections.abc import Iterator

from agentteam.core.text import compact, counted, dollars
from agentteam.reports.explain.attribution import START_UNLISTED

from .inputs import Inputs
from .proposal import Proposal, Scope, fact
from .tally import Key, Measured, Tally, dearest_first, total_of

_LARGE = 35_000  # tokens; a runtime's own prompt and tools usually take 10,000 to 28,000


def measure(inputs: Inputs) -> Measured:
    if inputs.priced.conversation.subagent_id:  # it may start with a copy of its parent's messages
        return
    for carried in inputs.starting:
        if carried.item.part == START_UNLISTED and carried.size >= _LARGE:
            usd = carried.usd - carried.missed  # as in the part's row, beside which it is shown
            yield Key(name=inputs.project), Tally(usd, 0, carried.tokens, carried.calls)


def propose(scope: Scope) -> Iterator[Proposal]:
    tallies = scope.tallies["unlisted_start"]
    total = total_of(tallies)
    per_thousand = total.usd / total.mean_tokens * 1000
    yield Proposal(
        tallies,
        START_UNLISTED,
        f"Starting context of {compact(total.mean_tokens)}, not itemized; each 1,000 cost "
        f"{dollars(per_thousand)}",
        scope.advice.inspect_start(),
        "The log does not say what these tokens are, and some are the runtime's own prompt and "
        "tools. So no saving is priced.",
        [
            fact(f"{compact(t.mean_tokens)} tokens in {counted(t.count, 'call')}", t.usd, key.name)
            for key, t in dearest_first(tallies)
        ],
        has_saving=False,
    )
