"""The kinds of finding, and how a session is measured for all of them."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from agentteam.reports.explain.costs import ConversationCosts
from agentteam.reports.explain.model import FindingKind
from agentteam.reports.pricing.price_book import PriceBook

from . import (
    cache_change,
    cache_expiry,
    cache_lifetime,
    cache_unused,
    instructions,
    long_context,
    loop,
    never_used,
    repeated_reads,
    subagent_model,
    tool_results,
    unlisted_start,
)
from .inputs import Inputs, inputs_of
from .proposal import Proposal, Scope
from .tally import Measured, Tallies, add_tallies, with_fewer_names


class Kind(Protocol):
    """What each kind's module provides."""

    def measure(self, inputs: Inputs) -> Measured:
        """Yield the tallies of one conversation. Those with the same key are summed."""

    def propose(self, scope: Scope) -> Iterator[Proposal]:
        """Yield the findings that the kind's tallies support. Called only if it has any."""


KINDS: dict[FindingKind, Kind] = {
    "cache_lifetime": cache_lifetime,
    "cache_expiry": cache_expiry,
    "cache_change": cache_change,
    "cache_unused": cache_unused,
    "never_used": never_used,
    "instructions": instructions,
    "unlisted_start": unlisted_start,
    "tool_results": tool_results,
    "repeated_reads": repeated_reads,
    "long_context": long_context,
    "subagent_model": subagent_model,
    "loop": loop,
}
# The names in these are files and commands, of which a session can have any number.
NAMED_BY_SESSION_TEXT: tuple[FindingKind, ...] = ("tool_results", "repeated_reads", "loop")
_NAMES_KEPT = 8


def measure_session(
    conversations: Iterable[ConversationCosts], project: str, prices: PriceBook
) -> dict[FindingKind, Tallies]:
    """Return a session's tallies, for each kind that has any."""
    found: dict[FindingKind, Tallies] = {kind: {} for kind in KINDS}
    for priced in conversations:
        inputs = inputs_of(priced, project, prices)
        for kind, module in KINDS.items():
            add_tallies(found[kind], module.measure(inputs))
    for kind in NAMED_BY_SESSION_TEXT:
        found[kind] = with_fewer_names(found[kind], _NAMES_KEPT)
    return {kind: tallies for kind, tallies in found.items() if tallies}
