"""Finds single tool results that were dear to carry."""

from collections.abc import Iterator

from agentteam.core.model import blocks
from agentteam.core.text import compact, counted
from agentteam.reports.explain.parts import short_name

from .inputs import Inputs
from .proposal import Proposal, Scope, evidence_by_name, names_in
from .tally import Key, Measured, Tally, by_subject, total_of

_LIMIT = 5_000  # tokens


def measure(inputs: Inputs) -> Measured:
    folder = inputs.priced.conversation.folder
    for carried in inputs.results:
        if carried.size > _LIMIT and not carried.item.attachments:  # an image cannot be cut
            saving = carried.usd * (1 - _LIMIT / carried.size)
            key = Key(carried.item.part, short_name(carried.item.name, folder))
            yield key, Tally(carried.usd, saving, carried.tokens, 1, carried.size)


def propose(scope: Scope) -> Iterator[Proposal]:
    for part, tallies in by_subject(scope.tallies["tool_results"]).items():
        tool = part.removeprefix(blocks.TOOL)
        is_own = tool.lower() in scope.advice.spec.own_tools  # any other name is the user's text
        results = counted(total_of(tallies).count, f"{tool if is_own else 'tool'} result")
        yield Proposal(
            tallies,
            part,
            f"{results} over {_LIMIT // 1000}k tokens",
            scope.advice.limit_results(tool, _LIMIT),
            f"The same calls with each of these results cut to {_LIMIT:,} tokens. No extra call "
            "fetches the rest.",
            evidence_by_name(
                tallies,
                lambda t: f"{counted(t.count, 'result')} of up to {compact(t.largest)} tokens",
            ),
            names_in(tallies) if is_own else [tool, *names_in(tallies)],
        )
