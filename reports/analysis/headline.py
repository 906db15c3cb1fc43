"""The answer in one paragraph: how much input, and whether from many calls or large ones."""

from agentteam.core.text import compact, counted, printable
from agentteam.reports.analysis.model import Analysis, Run, Session

# Only words for the reader; no figure depends on them.
MANY_CALLS = 30  # per Run or session
LARGE_CALL = 60_000


def headline(report: Analysis) -> str:
    summary, scope = report.summary, report.scope
    where = "in this Run" if scope.kind == "run" else f"in the last {scope.window}"
    if scope.kind == "agent":
        where = f"by {printable(scope.agent or '')} {where}"
    if summary.total_observed_input is None:
        return f"No usage was measured {where}."
    bounded = any(
        f.state == "limited" and f.field == "totalObservedInput" for f in report.data_quality
    )
    lead = f"{'At least ' * bounded}{compact(summary.total_observed_input)} input tokens {where}."
    if summary.observations:
        runs = [run for run in report.runs if run.observations]
        who = "Its root" if scope.kind == "run" else counted(len(runs), "Run")
        return f"{lead} {_shape(who, summary.root_runtime_input, summary.invocations, [*runs])}"
    if (own := summary.session_usage).input is not None:
        who = counted(own.sessions, "session")
        return f"{lead} {_shape(who, own.input, own.invocations, [*report.sessions])}"
    return lead


def _shape(who: str, input: int | None, calls: int | None, members: list[Run | Session]) -> str:
    used = f"{who} used {compact(input or 0)}"
    countable = [each for each in members if each.invocations]
    if not countable:
        return f"{used}; with no call ids, the calls cannot be counted."
    input = sum(each.input or 0 for each in countable)
    if not calls:
        used += f". The {len(countable):,} with call ids used {compact(input)}"
        calls = sum(each.invocations or 0 for each in countable)
    average = f"{counted(calls, 'call')} of {compact(input / calls)} on average"
    return f"{used} in {average}. {_verdict(countable, input)}"


def _verdict(members: list[Run | Session], input: int) -> str:
    many = sum(e.input or 0 for e in members if (e.invocations or 0) >= MANY_CALLS)
    large = sum(
        e.input or 0 for e in members if (e.average_input_per_invocation or 0) >= LARGE_CALL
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
