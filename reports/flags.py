"""The data-quality entries that `usage` and `analyze` share."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from agentteam.core.model.quality import GAPS_BY_CODE, Flag
from agentteam.queries.totals import GapCount

_SOURCE_REASONS = {
    "unreadable": "A log could not be read, so the figures are a lower bound.",
    "unsupported": "A log is in a format that is not known, so its usage is missing.",
    "torn_line": "A log's last line is incomplete, and counts once it is whole.",
}


class SourceProblem(NamedTuple):
    runtime: str
    code: str
    modified: int | None


class CollectorStatus(NamedTuple):
    """What the collector knows at the time of a report, beside the TSDB."""

    now: int
    problems: list[SourceProblem]
    unlogged: Mapping[str, str]  # by runtime, the calls that it never logs
    flags: list[Flag]  # about delivery to the TSDB


def gap_flags(gaps: Iterable[GapCount], names: Mapping[str, str]) -> Iterator[Flag]:
    """`names` gives this report's key for a gap's field."""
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
    # A teammate's newer release may have written a code that this one does not know.
    gap = GAPS_BY_CODE.get(code, GAPS_BY_CODE["unknown_format"])
    for field in gap.fields:
        name = names.get(field, field)
        yield Flag("limited", name, gap.reason, code, gap.advice, times, runtime, run_ref=run_ref)


def problem_flags(
    status: CollectorStatus, start: int, field: str, runtime: str | None = None
) -> Iterator[Flag]:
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
    for runtime in sorted(status.unlogged.keys() & runtimes):
        reason = f"This runtime never logs {status.unlogged[runtime]}, so no figure has them."
        yield Flag("unsupported", field, reason, "unlogged_calls", runtime=runtime)


def also_for(flag: Flag, fields: Iterable[str]) -> list[Flag]:
    """The same cause, for other figures that it takes away."""
    return [replace(flag, field=field) for field in fields]


def truncation_flag(field: str) -> Flag:
    reason = "The query reached its limit of points, so the figures are a lower bound."
    advice = "Ask for a shorter range, or raise `limits.queryPoints` in tsdb.yaml."
    return Flag("limited", field, reason, "query_limit", advice)


def no_data_flag(field: str) -> Flag:
    advice = "Widen the range, or see what `agentteam token doctor` finds."
    return Flag("no_data", field, "No usage was found in this range.", "no_usage", advice)
