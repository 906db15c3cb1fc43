"""Two portable reports side by side: a state, its reasons, and deltas. Never a verdict."""

from collections.abc import Iterator, Mapping

from agentteam.reports.portable.flags import ledger_lacks
from agentteam.reports.portable.model import Portable
from agentteam.reports.render.document import quoted

from .deltas import ledger_delta, summary_deltas
from .model import Comparison, ComparisonState, LedgerDelta, Side
from .pair import Pair
from .reasons import doubts, mismatches

__all__ = ["Comparison", "compare"]


def compare(baseline: Portable, candidate: Portable, names: Mapping[str, str] = {}) -> Comparison:
    """`names` gives hashed ids their names back, which makes the result unfit to post."""
    pair = Pair(baseline, candidate, names)
    state: ComparisonState = "not_comparable"
    if not (reasons := list(mismatches(pair))):
        reasons = list(doubts(pair))
        state = "descriptive" if reasons else "comparable"
    comparison = Comparison(
        schema="agentteam-token-comparison/v2",
        state=state,
        reasons=reasons,
        notes=[],
        baseline=_side(baseline),
        candidate=_side(candidate),
    )
    if state != "not_comparable":
        comparison.changed_variable = pair.variable()
        comparison.deltas = summary_deltas(pair)
        comparison.ledger = ledger_delta(pair)
        comparison.notes = [*_run_notes(pair, state), *_ledger_notes(pair, comparison.ledger)]
    return comparison


def _side(report: Portable) -> Side:
    scope = report.scope
    return Side(snapshot_at=report.snapshot_at, scope=scope.kind, run_state=scope.run_state)


def _run_notes(pair: Pair, state: ComparisonState) -> Iterator[str]:
    if state == "descriptive":
        yield "These raw deltas are no evidence of a cause or of net savings."
    if pair.baseline.scope.kind != "run":
        return
    yield "This is one run a side. The same task can take a different path on another run."
    if sides := pair.sides(lambda side: side.scope.run_state == "active"):
        yield f"The Run was still active on {sides}; its figures are those at its snapshot."
    if pair.relation(lambda c: c.build) == "same":
        yield "The two builds are the same: no controllable block differed at the first call."
    elif pair.builds_differ() and not pair.variable_names_a_block():
        differing = pair.differing_blocks()
        yield (
            f"{quoted(pair.variable() or '')} names no block, so any block was allowed to differ."
            + (f" These do: {pair.listed(differing)}." if differing else "")
        )


def _ledger_notes(pair: Pair, ledger: LedgerDelta) -> Iterator[str]:
    if ledger.state == "unsupported":
        yield "The sides estimated sizes in different ways, so estimates get no delta."
    if ledger.state == "no_data":
        yield "A side has no evidence of its context, so the ledger gets no delta."
    if ledger.state != "limited":
        return
    if sides := pair.sides(lambda side: side.ledger.truncated):
        yield f"The ledger is limited: it is truncated on {sides}, so a row cut there has no delta."
    if sides := pair.sides(lambda side: ledger_lacks(side.data_quality, "compiled")):
        yield f"The ledger is limited: not every block is known on {sides}."
    if not pair.same_key:
        yield "The ledger is limited: rows hashed under different keys get no delta."
