"""The answer in one paragraph: how much input, and whether from many calls or large ones."""

from collections.abc import Sequence

from agentteam.core.text import compact, counted, dollars, printable

from .model import Analysis, Run, Session, Summary

# These thresholds only choose the headline's words; no figure depends on them.
MANY_CALLS = 30  # per Run or session
LARGE_CALL = 60_000


def headline(report: Analysis) -> str:
    """Return the paragraph that leads the report."""
    summary, scope = report.summary, report.scope
    where = "in this Run" if scope.kind == "run" else f"in the last {scope.window}"
    if scope.kind == "agent":
        where = f"by {printable(scope.agent or '')} {where}"
    if summary.total_observed_input is None:
        return f"No usage was measured {where}."
    bounded = "totalObservedInput" in summary.limited
    tokens = f"{'At least ' * bounded}{compact(summary.total_observed_input)} input tokens"
    lead = f"{tokens} {where}{_cost_text(summary)}."
    if summary.observations:
        runs = [run for run in report.runs if run.observations]
        who = "Its root" if scope.kind == "run" else counted(len(runs), "Run")
        return f"{lead} {_calls_text(who, summary.root_runtime_input, summary.invocations, runs)}"
    if (own := summary.session_usage).input is not None:
        who = counted(own.sessions, "session")
        return f"{lead} {_calls_text(who, own.input, own.invocations, report.sessions)}"
    return lead


def _cost_text(summary: Summary) -> str:
    if summary.total_cost_usd is None:
        return ""
    approximate, limited = (
        "totalCostUsd" in keys for keys in (summary.approximate, summary.limited)
    )
    hedge = "about " if approximate else "at least " if limited else ""
    return f", which cost {hedge}{dollars(summary.total_cost_usd)}"


def _calls_text(
    who: str, input: int | None, calls: int | None, members: Sequence[Run | Session]
) -> str:
    used = f"{who} used {compact(input or 0)}"
    countable = [member for member in members if member.invocations]
    if not countable:
        return f"{used}; that usage is not listed call by call."
    input = sum(member.input or 0 for member in countable)
    if not calls:
        used += f". The {len(countable):,} with listed calls used {compact(input)}"
        calls = sum(member.invocations or 0 for member in countable)
    average = f"{counted(calls, 'call')} of {compact(input / calls)} on average"
    return f"{used} in {average}. {_verdict(countable, input)}"


def _verdict(members: Sequence[Run | Session], input: int) -> str:
    many = sum(member.input or 0 for member in members if (member.invocations or 0) >= MANY_CALLS)
    large = sum(
        member.input or 0
        for member in members
        if (member.average_input_per_invocation or 0) >= LARGE_CALL
    )
    if len(members) > 1 and (many or large):
        return (
            f"{many / input:.0%} of that came from those with many calls ({MANY_CALLS} or more), "
            f"and {large / input:.0%} from those with large ones ({compact(LARGE_CALL)} or more)."
        )
    return (
        ("The calls were neither many nor large.", "It came from large calls, not many."),
        ("It came from many calls, not large ones.", "The calls were both many and large."),
    )[bool(many)][bool(large)]
