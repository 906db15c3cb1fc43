"""Finds large instruction files, and what each 1,000 of their tokens cost."""

from collections.abc import Iterator

from agentteam.core.text import compact, counted, dollars
from agentteam.reports.explain.parts import INSTRUCTIONS, part_key
from agentteam.runtimes.advice import Action

from .inputs import Inputs
from .proposal import Proposal, Scope, fact
from .tally import Key, Measured

_LARGE = 2_000  # tokens


def measure(inputs: Inputs) -> Measured:
    folder = inputs.priced.conversation.folder
    for carried in inputs.starting:
        if carried.item.part.startswith(INSTRUCTIONS):
            key = Key(*part_key(carried.item, inputs.project, folder))
            yield key, carried.tally(share_saved=0.5)


def propose(scope: Scope) -> Iterator[Proposal]:
    for key, tally in scope.tallies["instructions"].items():
        if (size := tally.mean_tokens) < _LARGE:
            continue
        per_thousand = tally.usd / size * 1000
        yield Proposal(
            {key: tally},
            key.subject,
            f"{compact(size)} tokens of instructions",
            Action(
                "Halve the file: move what few tasks need into skills or linked files. Each 1,000 "
                f"tokens cost {dollars(per_thousand)}."
            ),
            "The same calls with a file of half the size. What was moved out is never read.",
            [
                fact(f"carried by {counted(tally.count, 'call')}", tally.usd, key.name),
                fact("each 1,000 tokens", per_thousand),
            ],
            [key.name] if key.name else [],
        )
