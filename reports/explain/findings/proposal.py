"""What a kind's `propose` receives, and what it returns."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from agentteam.reports.explain.model import Evidence, FindingKind
from agentteam.runtimes.advice import Action, Advice

from .tally import Tallies, Tally, dearest_first

_EVIDENCE_ROWS = 8


class Scope(NamedTuple):
    """One runtime's share of the range, session or Run that is being explained."""

    tallies: Mapping[FindingKind, Tallies]
    advice: Advice
    least_usd: float  # a smaller saving is not worth acting on
    never_used: Collection[str]


class Proposal(NamedTuple):
    """A finding that is yet to be ranked. Its cost and saving are the sums of its tallies."""

    tallies: Tallies
    subject: str | None
    title: str
    action: Action
    assumes: str
    evidence: list[Evidence]
    names: list[str] = []
    has_saving: bool = True


def names_in(tallies: Tallies) -> list[str]:
    """Return the first names of some tallies, dearest first."""
    return [key.name for key, _ in dearest_first(tallies) if key.name][:_EVIDENCE_ROWS]


def evidence_by_name(tallies: Tallies, detail: Callable[[Tally], str]) -> list[Evidence]:
    """Return a row of evidence for each of the dearest tallies that have a name."""
    named = [(key.name, tally) for key, tally in dearest_first(tallies) if key.name]
    return [fact(detail(tally), tally.usd, name) for name, tally in named[:_EVIDENCE_ROWS]]


def fact(detail: str, usd: float | None = None, name: str = "") -> Evidence:
    """Return one row of a finding's evidence."""
    return Evidence(name=name, detail=detail, cost_usd=usd and round(usd, 9))
