"""Compares two sessions. Nothing is known to be equal between them, so it is `descriptive` (X9)."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from agentteam.core.clock import iso
from agentteam.core.errors import InputError
from agentteam.reports.explain.model import Call, Explanation, Session

from .compare import NO_CAUSE, order_notes
from .deltas import cost_delta_of, delta_of
from .headline import headline, input_split
from .model import Comparison, CostDelta, Delta, Deltas, Reason, Side
from .pair import cache_state_of
from .reasons import cache_difference

Number = TypeVar("Number", int, float)


class _Figures(NamedTuple):
    """One session's figures. Up to `cost_usd` they cover the calls of its main conversation."""

    input: int | None
    cache_read: int | None
    calls: int | None
    output: int | None
    cost_usd: float | None
    total_input: int | None
    total_cost_usd: float | None


def compare_sessions(
    baseline: Explanation, candidate: Explanation, now: int, *, named: bool
) -> Comparison:
    """Compare the explanations of two sessions. Unless it is `named`, the result has no id."""
    first, second = (_side(report, now, named=named) for report in (baseline, candidate))
    deltas = _deltas(baseline, candidate)
    split = input_split(deltas)
    return Comparison(
        schema="agentteam-token-comparison/v2",
        state="descriptive",
        headline=headline(deltas, split, own_calls_lead=deltas.input is not None),
        reasons=[
            Reason(
                field="scope",
                code="not_run_scoped",
                reason="Nothing shows that the two sessions did the same task on the same files.",
                advice="To measure one change, start both with `agentteam token run`, and use "
                "`compare --runs`.",
            )
        ],
        notes=[
            *order_notes(first, second),
            NO_CAUSE,
            *_differences(_session(baseline), _session(candidate), first, second),
        ],
        baseline=first,
        candidate=second,
        deltas=deltas,
        input_split=split,
    )


def _session(report: Explanation) -> Session:
    if not report.sessions:
        raise InputError("session: one of the two has made no call yet.")
    return report.sessions[0]


def _main_calls(report: Explanation) -> list[Call]:
    """The calls of the main conversation. Empty if the report could not list them all."""
    if any(flag.code == "report_limit" and flag.field == "calls" for flag in report.data_quality):
        return []
    return [call for call in report.calls or [] if call.origin == "root" and not call.subagent]


def _side(report: Explanation, now: int, *, named: bool) -> Side:
    session = _session(report)
    read = next((call.cache_read for call in _main_calls(report)), None)
    return Side(
        snapshot_at=iso(now),
        scope="session",
        run_state=None,
        started_at=session.started_at,
        id=session.id if named else None,
        cache_state=cache_state_of(read),
    )


def _figures(report: Explanation) -> _Figures:
    calls = _main_calls(report)
    return _Figures(
        input=_sum_of_all(call.input for call in calls),
        cache_read=_sum_of_all(call.cache_read for call in calls),
        calls=len(calls) if calls and report.totals.calls else None,
        output=_sum_of_all(call.output for call in calls),
        cost_usd=_sum_of_all(call.cost_usd for call in calls),
        total_input=report.totals.input,
        total_cost_usd=report.totals.cost_usd,
    )


def _sum_of_all(values: Iterable[Number | None]) -> Number | None:
    """The sum, or None if there is no value or any value is missing."""
    listed = list(values)
    known = [value for value in listed if value is not None]
    return round(sum(known), 9) if known and len(known) == len(listed) else None


def _less(whole: int | None, part: int | None) -> int | None:
    return None if whole is None or part is None else whole - part


def _deltas(*reports: Explanation) -> Deltas:
    """The deltas of two sessions. What is inexact for a session is so for its main conversation."""
    before, after = map(_figures, reports)
    totals = [report.totals for report in reports]
    short = {key for total in totals for key in total.limited if key not in total.approximate}
    approximate = "costUsd" not in short and any(total.approximate for total in totals)

    def count(key: str, first: int | None, second: int | None) -> Delta | None:
        return delta_of(first, second, limited=key in short)

    def cost(first: float | None, second: float | None) -> CostDelta | None:
        return cost_delta_of(first, second, limited="costUsd" in short, approximate=approximate)

    return Deltas(
        input=count("input", before.input, after.input),
        uncached_input=count("input", *(_less(f.input, f.cache_read) for f in (before, after))),
        cache_read=count("cacheRead", before.cache_read, after.cache_read),
        invocations=count("calls", before.calls, after.calls),
        output=count("output", before.output, after.output),
        cost_usd=cost(before.cost_usd, after.cost_usd),
        unattributed_input=count(
            "input", *(_less(f.total_input, f.input) for f in (before, after))
        ),
        total_observed_input=count("input", before.total_input, after.total_input),
        total_cost_usd=cost(before.total_cost_usd, after.total_cost_usd),
    )


def _differences(before: Session, after: Session, first: Side, second: Side) -> Iterator[str]:
    """Notes on what the logs show to differ, other than the work."""
    if before.id == after.id:
        yield "Both sides are the same session."
    if before.runtime != after.runtime:
        yield "The sessions ran in different runtimes."
    if set(before.models) != set(after.models):
        yield "The sessions used different models, so cost differs for that reason too."
    if difference := cache_difference(first.cache_state, second.cache_state):
        yield difference
