"""Turns the tallies of some sessions into the findings that are worth acting on, by value."""

import heapq
from collections.abc import Collection, Iterator, Sequence

from agentteam.reports.explain.breakdown import Breakdown
from agentteam.reports.explain.model import Carrier, Finding, FindingKind
from agentteam.runtimes.advice import advice_for
from agentteam.runtimes.registry import RUNTIMES

from .kinds import KINDS
from .proposal import Proposal, Scope
from .tally import Tallies, total_of

_SESSIONS = 5


def least_worth(cost_usd: float) -> float:
    """Return the smallest saving that is worth acting on, out of a total cost.

    That is 2% of a small bill, $1 from $50 to $200, and 0.5% of a larger one; never under 2 cents.
    """
    return max(0.02, min(0.02 * cost_usd, 1.0), 0.005 * cost_usd)


def findings_of(
    whole: Breakdown, sessions: Sequence[Breakdown], never_used: Collection[str], least_usd: float
) -> Iterator[Finding]:
    """Yield the findings of one runtime's sessions, whose sum is `whole`."""
    if whole.runtime not in RUNTIMES:  # an orchestrator's events can name any
        return
    scope = Scope(whole.tallies, advice_for(whole.runtime), least_usd, never_used)
    for kind in whole.tallies:
        for proposal in KINDS[kind].propose(scope):
            total = total_of(proposal.tallies)
            if (total.saving if proposal.has_saving else total.usd) >= least_usd:
                yield _finding(kind, proposal, whole.runtime, sessions)


def ranked(findings: Iterator[Finding]) -> list[Finding]:
    """Sort findings by their saving, or by their cost where they have none."""
    return sorted(findings, key=lambda f: (-(f.saving_usd or f.cost_usd), f.kind, f.names))


def _finding(
    kind: FindingKind, proposal: Proposal, runtime: str, sessions: Sequence[Breakdown]
) -> Finding:
    total, carriers = total_of(proposal.tallies), []
    for session in sessions:
        own: Tallies = session.tallies.get(kind, {})
        share = total_of({key: own[key] for key in own if key in proposal.tallies})
        if share.usd and session.id:
            carriers.append((round(share.usd, 9), share.tokens, session.id))
    return Finding(
        kind=kind,
        subject=proposal.subject,
        runtime=runtime,
        title=proposal.title,
        names=proposal.names,
        cost_usd=round(total.usd, 9),
        saving_usd=round(total.saving, 9) if proposal.has_saving else None,
        assumes=proposal.assumes,
        action=proposal.action.text,
        copy=proposal.action.copy,
        evidence=proposal.evidence,
        session_count=len(carriers),
        sessions=[
            Carrier(session=session, input=tokens, cost_usd=usd)
            for usd, tokens, session in heapq.nlargest(_SESSIONS, carriers)
        ],
    )
