"""Finds sub-agents that ran on a dear model, and prices their tokens on a cheaper one."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from agentteam.core.text import compact, counted

from .inputs import Inputs
from .proposal import Proposal, Scope, evidence_by_name, names_in
from .tally import Key, Measured, Tally, by_subject

# Each maker's dearest models, with the one that it offers for everyday work.
_CHEAPER_MODELS = (
    (re.compile(r"opus|fable|mythos"), "claude-sonnet-5-6"),
    (re.compile(r"gpt-[\d.]+-astra|gpt-5\.5$|gpt-5\.6-sol"), "gpt-6.2-sol"),
    (re.compile(r"gemini-[\d.]+-pro"), "gemini-3-flash-preview"),
)
# An advisor exists to be the stronger model, and a fork shares its parent's cache.
_LEFT_ALONE = ("advisor", "fork")
_UNNAMED = "unnamed"


def measure(inputs: Inputs) -> Measured:
    conversation = inputs.priced.conversation
    if not conversation.subagent_id or conversation.subagent_type in _LEFT_ALONE:
        return
    for call, cost in filter(None, inputs.priced.calls):
        if call.origin == "subagent" and cost.usd and (model := _cheaper_than(call.model)):
            cheaper = inputs.prices.cost_of_call(replace(call, model=model, logged_nano_usd=None))
            if cheaper.usd is not None:
                key = Key(model, conversation.subagent_type or _UNNAMED)
                yield key, Tally(cost.usd, cost.usd - cheaper.usd, call.input, 1)


@lru_cache(maxsize=256)
def _cheaper_than(model: str) -> str | None:
    return next((cheaper for dear, cheaper in _CHEAPER_MODELS if dear.search(model)), None)


def propose(scope: Scope) -> Iterator[Proposal]:
    for model, tallies in by_subject(scope.tallies["subagent_model"]).items():
        types = [name for name in names_in(tallies) if name != _UNNAMED]
        yield Proposal(
            tallies,
            None,
            "Sub-agents on a dear model (price only)",
            scope.advice.set_subagent_model(model, types),
            f"Price only: the same tokens at the rates of {model}. That model may need more calls, "
            "count tokens differently or do the work less well.",
            evidence_by_name(
                tallies,
                lambda t: f"{counted(t.count, 'call')}, {compact(t.tokens)} tokens of input",
            ),
            types,
        )
