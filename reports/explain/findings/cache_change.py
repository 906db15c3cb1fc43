"""Finds changes of model, tools or system prompt that lost the cache in mid-session."""

from collections.abc import Iterator

from agentteam.core.text import compact, counted
from agentteam.reports.explain.parts import CAUSE_LABELS, MISS
from agentteam.runtimes.advice import Action

from .inputs import Inputs, priced_misses
from .proposal import Proposal, Scope, evidence_by_name, fact
from .tally import Key, Measured, Tally, by_subject, total_of

_ACTIONS = {
    "model_changed": "Pick the model before the first prompt; switch in a new session.",
    "tools_changed": "Connect servers and turn tools on or off before the first prompt.",
    "system_changed": "Edit instructions and change modes only between sessions.",
}


def measure(inputs: Inputs) -> Measured:
    steps = inputs.priced.conversation.steps
    for index, miss, cost in priced_misses(inputs.priced):
        if miss.cause in _ACTIONS:
            step, models = steps[index], ""
            if miss.cause == "model_changed":
                models = f"{steps[step.previous or 0].call.model} to {step.call.model}"
            yield Key(miss.cause, models), Tally(cost.miss, cost.miss, miss.tokens, 1)


def propose(scope: Scope) -> Iterator[Proposal]:
    groups = by_subject(scope.tallies["cache_change"])
    for cause, label in CAUSE_LABELS.items():
        if tallies := groups.get(cause):
            total = total_of(tallies)
            yield Proposal(
                tallies,
                MISS + cause,
                f"{label.capitalize()} in mid-session, {counted(total.count, 'time')}",
                Action(_ACTIONS[cause]),
                "The same calls, with the tokens that each change lost read from the cache.",
                evidence_by_name(tallies, _detail) or [fact(_detail(total), total.usd)],
            )


def _detail(tally: Tally) -> str:
    return f"{counted(tally.count, 'change')}: {compact(tally.tokens)} tokens lost"
