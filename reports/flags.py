"""The data-quality entries that `usage` and `analyze` share."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from agentteam.core.model.quality import GAPS_BY_CODE, Flag, Gap
from agentteam.queries.totals import GapCount
from agentteam.runtimes.registry import RUNTIMES

_SOURCE_REASONS = {
    "unreadable": "A log could not be read, so the figures are a lower bound.",
    "unsupported": "A log is in a format that is not known, so its usage is missing.",
    "torn_line": "A log's last line is incomplete, and counts once it is whole.",
}


class SourceProblem(NamedTuple):
    """A log that could not be read whole."""

    runtime: str
    code: str
    modified: int | None


class CollectorStatus(NamedTuple):
    """What the collector knows at the time of a report, beside the TSDB."""

    now: int
    problems: list[SourceProblem]
    unlogged: Mapping[str, str]  # by runtime, the calls that it never logs
    flags: list[Flag]  # about delivery to the TSDB
    has_usage: bool = True  # this machine has counted some usage, at any date
    folders: Mapping[str, str] = {}  # by Agent, the folder of the project that it is named after
    user: str = ""  # whose machine this is
    team: str = ""


def gap_named(code: str) -> Gap:
    """Look a gap up by its code. A teammate's newer release may have written an unknown one."""
    return GAPS_BY_CODE.get(code, GAPS_BY_CODE["unknown_format"])


def gap_flags(gaps: Iterable[GapCount], names: Mapping[str, str]) -> Iterator[Flag]:
    """Flag gaps by cause and runtime. `names` gives this report's key for a gap's field."""
    counts: Counter[tuple[str, str]] = Counter()
    for gap in gaps:
        counts[gap.code, gap.runtime] += gap.times
    for (code, runtime), times in sorted(counts.items()):
        yield from flags_of_gap(code, times, names, runtime=runtime)


def flags_of_gap(
    code: str,
    times: int,
    names: Mapping[str, str],
    runtime: str | None = None,
    run_ref: str | None = None,
) -> Iterator[Flag]:
    """Flag each figure that one kind of gap affects."""
    gap, spec = gap_named(code), RUNTIMES.get(runtime or "")
    advice = spec.gap_advice.get(code, gap.advice) if spec else gap.advice
    for field in gap.fields:
        name = names.get(field, field)
        yield Flag("limited", name, gap.reason, code, advice, times, runtime, run_ref=run_ref)


def problem_flags(
    status: CollectorStatus, start: int, field: str, runtime: str | None = None
) -> Iterator[Flag]:
    """Flag the logs that could not be read, and that can hold usage from `start` on."""
    counts = Counter(
        (problem.code, problem.runtime)
        for problem in status.problems
        if (problem.modified or start) >= start and runtime in (None, problem.runtime)
    )
    advice = "`agentteam token doctor` names the file."
    for (code, name), times in sorted(counts.items()):
        yield Flag("limited", field, _SOURCE_REASONS[code], code, advice, times, name)
        if code == "unsupported":
            yield Flag("unsupported", field, _SOURCE_REASONS[code], code, advice, times, name)


def unlogged_flags(status: CollectorStatus, runtimes: Iterable[str], field: str) -> Iterator[Flag]:
    """State the kinds of call that these runtimes never log."""
    for runtime in sorted(status.unlogged.keys() & runtimes):
        reason = f"This runtime never logs {status.unlogged[runtime]}, so no figure has them."
        yield Flag("unsupported", field, reason, "unlogged_calls", runtime=runtime)


def also_for(flag: Flag, fields: Iterable[str]) -> list[Flag]:
    """Copy a flag to the other figures that its cause affects."""
    return [replace(flag, field=field) for field in fields]


def truncation_flag(field: str) -> Flag:
    """Flag a query that was cut short."""
    reason = "The query reached its limit of points, so the figures are a lower bound."
    advice = "Ask for a shorter range, or raise `limits.queryPoints` in tsdb.yaml."
    return Flag("limited", field, reason, "query_limit", advice)


def no_data_flag(field: str, advice: str | None = None) -> Flag:
    """Flag a range, or a filter, that holds no usage."""
    advice = advice or "Widen the range, or see what `agentteam token doctor` finds."
    return Flag("no_data", field, "No usage was found in this range.", "no_usage", advice)


def no_logs_flag(field: str) -> Flag:
    """Flag a machine that has no usage at any date, so that a wider range would not help."""
    advice = (
        "Use a coding agent once, and ask again. `agentteam token doctor` lists the folders that "
        "were searched; add others under `sources:` in tsdb.yaml. "
        "`agentteam token demo` shows sample data."
    )
    return Flag(
        "no_data", field, "No log with usage was found on this machine.", "no_usage", advice
    )
