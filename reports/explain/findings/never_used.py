"""Finds the MCP servers, skills and sub-agent types that calls carried and never used (E6)."""

from collections.abc import Iterator, Set

from agentteam.core.model import blocks
from agentteam.core.model.offers import unused
from agentteam.core.model.timeline import AGENT
from agentteam.core.text import compact, counted

from .inputs import Inputs
from .proposal import Proposal, Scope, fact
from .tally import Key, Measured, Tallies, dearest_first

NOUNS = {blocks.MCP: "MCP server", blocks.SKILL: "skill", AGENT: "sub-agent type"}
_LISTINGS = {blocks.SKILL: blocks.SKILLS_LISTING, AGENT: blocks.AGENTS_LISTING}


def measure(inputs: Inputs) -> Measured:
    """Tally all that is offered, since only the whole range can tell what was never used."""
    for carried in inputs.starting:
        if carried.item.offers:
            yield Key(carried.item.offers), carried.tally(share_saved=1)


def never_used(offered: Tallies, used: Set[str]) -> list[str]:
    """Return what was offered to the model and that no conversation used, dearest first."""
    names = [key.subject for key, _ in dearest_first(offered)]
    left = set(unused(names, used))
    return [name for name in names if name in left]


def propose(scope: Scope) -> Iterator[Proposal]:
    """Propose each server that is worth it alone, and then the rest of each sort together."""
    idle = {k: t for k, t in scope.tallies["never_used"].items() if k.subject in scope.never_used}
    for prefix in NOUNS:
        together = {key: t for key, t in idle.items() if key.subject.startswith(prefix)}
        if prefix == blocks.MCP:
            for key in [key for key, t in together.items() if t.saving >= scope.least_usd]:
                yield _proposal({key: together.pop(key)}, prefix, scope)
        if together:
            yield _proposal(together, prefix, scope)


def _proposal(tallies: Tallies, prefix: str, scope: Scope) -> Proposal:
    named = [(key.subject.removeprefix(prefix), tally) for key, tally in dearest_first(tallies)]
    names, advice = [name for name, _ in named], scope.advice
    remove = {
        blocks.MCP: advice.remove_servers,
        blocks.SKILL: advice.remove_skills,
        AGENT: advice.remove_subagent_types,
    }
    return Proposal(
        tallies,
        _LISTINGS.get(prefix) or (prefix + names[0] if len(names) == 1 else None),
        f"{counted(len(names), NOUNS[prefix])} loaded and never used",
        remove[prefix](names),
        "The same calls without their descriptions. Work outside these calls may need them.",
        [fact(f"{compact(t.tokens)} tokens over all calls", t.usd, name) for name, t in named],
        names,
    )
