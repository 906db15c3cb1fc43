"""Finds files and commands whose output was fetched again, unchanged, while still in context."""

from collections.abc import Iterator

from agentteam.core.text import compact, counted
from agentteam.reports.explain.parts import short_name

from .inputs import Inputs
from .proposal import Proposal, Scope, evidence_by_name, names_in
from .tally import Key, Measured, Tally, by_subject, total_of


def measure(inputs: Inputs) -> Measured:
    folder = inputs.priced.conversation.folder
    held_until: dict[tuple[str, int], int] = {}
    for carried in inputs.results:
        item = carried.item
        if not item.digest or item.attachments:  # the digest covers only text
            continue
        if carried.first < held_until.get((item.name, item.digest), 0):
            key = Key(item.part, short_name(item.name, folder))
            yield key, Tally(carried.usd, carried.usd, carried.tokens, 1, carried.size)
        else:
            held_until[item.name, item.digest] = carried.end


def propose(scope: Scope) -> Iterator[Proposal]:
    tallies = scope.tallies["repeated_reads"]
    tools = list(by_subject(tallies))
    yield Proposal(
        tallies,
        tools[0] if len(tools) == 1 else None,
        f"{counted(total_of(tallies).count, 'read')} of text already in context",
        scope.advice.add_rule("Do not read a file again unless it has changed."),
        "The same calls without the second and later copies.",
        evidence_by_name(
            tallies, lambda t: f"{counted(t.count, 'more time')}, {compact(t.largest)} tokens"
        ),
        names_in(tallies),
    )
