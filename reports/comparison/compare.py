"""Compares two portable reports: a state, its reasons, and deltas. It never gives a verdict."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from agentteam.core.text import quoted
from agentteam.reports.portable.flags import ledger_lacks
from agentteam.reports.portable.model import Portable

from .deltas import ledger_delta, summary_deltas
from .fingerprints import Evidenced
from .headline import REFUSED, headline, input_split
from .model import Comparison, ComparisonState, LedgerDelta, Side
from .next_steps import FromFiles, NextSteps, variable_to_declare
from .pair import Pair, measured_cache_state
from .reasons import doubts, mismatches

NO_CAUSE = "These raw deltas are no evidence of a cause or of net savings."

# The reasons that one more declaration would remove.
_UNDECLARED = ("undeclared_change", "other_block_differs", "names_no_block")
_EVIDENCE: dict[Evidenced, str] = {
    "case": "the case from the task",
    "workspace": "the workspace as recorded at launch",
    "tools": "the tools as recorded at launch",
    "cacheState": "the cache state from the first calls",
}


def compare(
    baseline: Portable,
    candidate: Portable,
    names: Mapping[str, str] = {},
    steps: NextSteps | None = None,
) -> Comparison:
    """Compare two reports (X5 to X7).

    `names` gives hashed ids their names back, which makes the result unfit to post. `steps` words
    the suggested commands, by default for two files.
    """
    pair, steps = Pair(baseline, candidate, names), steps or FromFiles()
    state: ComparisonState = "not_comparable"
    if not (reasons := list(mismatches(pair))):
        reasons = list(doubts(pair))
        state = "descriptive" if reasons else "comparable"
    for reason in reasons:
        if reason.code in _UNDECLARED and (variable := variable_to_declare(pair)):
            reason.command = steps.declaring(variable)
    first, second = _side(baseline, pair), _side(candidate, pair)
    comparison = Comparison(
        schema="agentteam-token-comparison/v2",
        state=state,
        headline=REFUSED,
        reasons=reasons,
        notes=list(order_notes(first, second)),
        baseline=first,
        candidate=second,
    )
    if state == "not_comparable":
        comparison.notes.append(steps.raw_figures())
        return comparison
    deltas, ledger = summary_deltas(pair), ledger_delta(pair)
    of_runs = baseline.scope.kind == "run"
    split = input_split(deltas) if of_runs else None
    comparison.changed_variable = pair.variable()
    comparison.deltas, comparison.input_split, comparison.ledger = deltas, split, ledger
    comparison.headline = headline(deltas, split, own_calls_lead=of_runs)
    comparison.notes += [NO_CAUSE] if state == "descriptive" else []
    comparison.notes += _run_notes(pair) if of_runs else []
    comparison.notes += _ledger_notes(pair, ledger)
    return comparison


def oldest_first(*reports: Portable) -> list[Portable]:
    """Order reports by when they ran, for callers whose user did not say which is the baseline."""
    if all(report.scope.started_at for report in reports):
        return sorted(reports, key=lambda r: datetime.fromisoformat(r.scope.started_at or ""))
    return sorted(reports, key=lambda report: datetime.fromisoformat(report.snapshot_at))


def order_notes(baseline: Side, candidate: Side) -> Iterator[str]:
    """A warning if the baseline is the later side, since every delta then reads backwards."""
    if baseline.started_at and candidate.started_at:
        times, verb = (baseline.started_at, candidate.started_at), "ran"
    else:
        times, verb = (baseline.snapshot_at, candidate.snapshot_at), "was exported"
    if datetime.fromisoformat(times[0]) > datetime.fromisoformat(times[1]):
        yield f"The baseline {verb} after the candidate. If you meant the reverse, swap the two."


def _side(report: Portable, pair: Pair) -> Side:
    scope, controls = report.scope, report.comparability
    is_measured = "cacheState" in controls.from_evidence
    return Side(
        snapshot_at=report.snapshot_at,
        scope=scope.kind,
        run_state=scope.run_state,
        started_at=scope.started_at,
        cache_state=measured_cache_state(controls) if is_measured else controls.cache_state,
        from_evidence=[
            control
            for control in controls.from_evidence
            if control != "cacheState" or "unknown" not in pair.cache_states
        ],
    )


def _run_notes(pair: Pair) -> Iterator[str]:
    yield "This is one run a side. The same task can take a different path on another run."
    if sides := pair.sides(lambda side: side.scope.run_state == "active"):
        yield f"The Run was still active on {sides}; its figures are those at its snapshot."
    taken = [_side(side, pair).from_evidence for side in (pair.baseline, pair.candidate)]
    if phrases := [_EVIDENCE[control] for control in taken[0] if control in taken[1]]:
        yield f"Taken from evidence: {', '.join(phrases)}."
    first, second = (controls.first_call_cache_read for controls in pair.controls)
    if first is not None and second is not None and first != second:
        yield f"The first calls read {first:,} and {second:,} tokens from the cache."
    if pair.relation(lambda c: c.build) == "same":
        yield "The two builds are the same: no controllable block differed at the first call."
    elif pair.variable() and pair.variable_names_the_build():
        differing = pair.differing_blocks()
        yield (
            f"{quoted(pair.variable() or '')} stands for the orchestrator's own build."
            + (f" These of its blocks differ: {pair.listed(differing)}." if differing else "")
        )


def _ledger_notes(pair: Pair, ledger: LedgerDelta) -> Iterator[str]:
    if ledger.state == "unsupported":
        yield "The sides estimated sizes in different ways, so estimates get no delta."
    if ledger.state == "no_data":
        yield "Nothing is known of a side's context, so the ledger gets no delta."
    if ledger.state != "limited":
        return
    if sides := pair.sides(lambda side: side.ledger.truncated):
        yield f"The ledger is limited: it is truncated on {sides}, so a row cut there has no delta."
    if sides := pair.sides(lambda side: ledger_lacks(side.data_quality, "compiled")):
        yield f"The ledger is limited: not every block is known on {sides}."
    if not pair.same_key:
        yield "The ledger is limited: rows hashed under different keys get no delta."
