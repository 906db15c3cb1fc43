"""What a scheduled report says, whatever its format."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from agentteam.core.model import quality
from agentteam.reports.comparison.reasons import scope_in_words
from agentteam.reports.models import Analysis, UsageReport
from agentteam.reports.portable import model
from agentteam.reports.portable.flags import is_limited, ledger_lacks, portable_flags

Flags = Sequence[quality.Flag | model.Flag]


class Figure(NamedTuple):
    value: float | None
    limited: bool = False


class Section(NamedTuple):
    key: str
    title: str
    basis: Literal["measured", "estimate"]
    item: str  # the heading of the first column
    columns: dict[str, str]  # each figure's key, and its heading
    rows: list[tuple[str, list[Figure]]]
    named: bool = False  # whether its items are other people's words
    chart: Literal["timeline", "ranking"] | None = None
    charted: int = 0  # the column that the chart shows


class Content(NamedTuple):
    facts: list[str]
    sections: list[Section]
    flags: Flags


_USAGE = {
    "input": "Input",
    "cacheRead": "Cache read",
    "output": "Output",
    "total": "Total",
    "costUsd": "Cost, USD",
}


def portable_content(report: model.Portable, usage: UsageReport) -> Content:
    flags = [*report.data_quality, *portable_flags(usage.data_quality)]
    audience = "Portable: it names no Agent, model or path, and your blocks' names are hashed."
    return _content(report, [usage], flags, [audience])


def local_content(report: Analysis, usage: list[UsageReport]) -> Content:
    flags = [*report.data_quality, *(flag for part in usage for flag in part.data_quality)]
    return _content(report, usage, flags, ["Not portable: it names Agents, models and blocks."])


def _content(
    report: model.Portable | Analysis, usage: list[UsageReport], flags: Flags, facts: list[str]
) -> Content:
    scope = scope_in_words(report.scope.kind, report.scope.window_ms, report.scope.agent_count)
    own = (
        portable_flags(report.data_quality) if isinstance(report, Analysis) else report.data_quality
    )
    sections = [_summary(report, own), *map(_usage, usage), *_ledger(report, own)]
    return Content(
        facts=[f"{scope}, up to {report.snapshot_at[:19].replace('T', ' ')} UTC.", *facts],
        sections=[section for section in sections if section.rows],
        flags=list({(flag.state, flag.field, flag.reason): flag for flag in flags}.values()),
    )


def _summary(report: model.Portable | Analysis, flags: list[model.Flag]) -> Section:
    summary = report.summary
    sessions, total = summary.session_usage, "totalObservedInput"
    # Each with the field whose flags make it a lower bound. An average is none.
    of_runs = [
        ("Root input of Runs", summary.root_runtime_input, "rootRuntimeInput"),
        ("Root uncached input", summary.uncached_input, "uncachedInput"),
        ("Root cache read", summary.cache_read, "cacheRead"),
        ("Root output", summary.output, "output"),
        ("Root invocations", summary.invocations, "invocations"),
        ("Root input per invocation", summary.average_input_per_invocation, ""),
    ]
    of_the_rest = [
        ("Unattributed input", summary.unattributed_usage.input, total),
        ("Input of sessions with no launch", sessions.input, total),
        ("Invocations of those sessions", sessions.invocations, total),
        ("Their input per invocation", sessions.average_input_per_invocation, ""),
    ]
    figures = [
        ("Total observed input", summary.total_observed_input, total),
        *(of_runs + of_the_rest if summary.observations else of_the_rest + of_runs),
    ]
    rows = [(name, [Figure(value, is_limited(flags, field))]) for name, value, field in figures]
    return Section("summary", "Summary", "measured", "Figure", {"value": "Value"}, rows)


def _usage(usage: UsageReport) -> Section:
    [grouping] = usage.by
    rows = []
    for row in usage.rows:
        limited = row["limited"] if isinstance(row["limited"], list) else []
        values = {key: value for key, value in row.items() if isinstance(value, int | float)}
        figures = [Figure(values.get(key), key in limited) for key in _USAGE]
        rows.append((str(row[grouping]), figures))
    timed = grouping in ("hour", "day")
    if not timed:
        rows.sort(key=lambda row: -(row[1][3].value or 0))
    return Section(
        key=grouping,
        title=f"Usage by {grouping}" + (f" ({usage.timezone})" if timed else ""),
        basis="measured",
        item=grouping.capitalize(),
        columns=_USAGE,
        rows=rows,
        named=not timed,
        chart="timeline" if timed else "ranking",
        charted=list(_USAGE).index("total"),
    )


def _ledger(report: model.Portable | Analysis, flags: list[model.Flag]) -> Iterator[Section]:
    ledger = report.ledger
    partial = ledger_lacks(flags, "controllableExposure")
    unseen = ledger_lacks(flags, "compiled")
    method = f"estimated as {ledger.estimator.name}, version {ledger.estimator.version}"
    yield Section(
        key="ledger",
        title=f"Context blocks, {method}" + (", truncated" if ledger.truncated else ""),
        basis="estimate",
        item="Block",
        columns={"size": "Size", "materialized": "Materialized", "exposure": "Exposure"},
        rows=[
            (
                row.id,
                [Figure(row.size), Figure(row.materialized, unseen), Figure(row.exposure, partial)],
            )
            for row in ledger.blocks
        ],
        named=True,
        chart="ranking",
        charted=2,
    )
    yield Section(
        key="toolOutput",
        title=f"Tool output, {method}",
        basis="estimate",
        item="Tool",
        columns={"materialized": "Materialized", "exposure": "Exposure"},
        rows=[
            (row.tool, [Figure(row.materialized, unseen), Figure(row.exposure, partial)])
            for row in ledger.tool_output
        ],
        named=True,
    )
    unused = [(o.id, o.size, o.exposure) for o in report.opportunities if o.kind != "exposure"]
    yield Section(
        key="unused",
        title=f"Loaded but never used, {method}",
        basis="estimate",
        item="Block",
        columns={"size": "Size", "exposure": "Exposure"},
        rows=[
            (name, [Figure(size), Figure(exposure, partial)])
            for name, size, exposure in sorted(unused, key=lambda found: -found[1])
        ],
        named=True,
    )
