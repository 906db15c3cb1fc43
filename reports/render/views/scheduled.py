"""A scheduled report, as a document and as one table for CSV."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from agentteam.core.model import quality
from agentteam.reports.analysis.model import Analysis
from agentteam.reports.comparison.reasons import scope_in_words
from agentteam.reports.models import UsageReport
from agentteam.reports.portable import model
from agentteam.reports.portable.flags import is_limited, ledger_lacks, portable_flags
from agentteam.reports.render.document import (
    Chart,
    Column,
    Count,
    Document,
    Element,
    Figure,
    Heading,
    Items,
    Paragraph,
    Row,
    Table,
    UserText,
)
from agentteam.reports.render.figures import ABOUT, AT_LEAST, MISSING

from .quality import STANDING_LIMITS
from .usage import cost_of

ROWS = 50  # of a list by name. The CSV and JSON files have every row.
_LEGEND = (
    f"{MISSING} is a missing figure, never zero. {AT_LEAST} marks a lower bound, "
    f"and {ABOUT} an approximate cost."
)
_STEP_SECONDS = {"hour": 3600, "day": 86_400}

Flags = Sequence[quality.Flag | model.Flag]


class Section(NamedTuple):
    """One table of the report. The keys name its figures in the CSV file."""

    key: str
    title: str
    basis: Literal["measured", "estimate"]
    item: str  # the heading of the first column
    columns: dict[str, str]  # each figure's key, and its heading
    rows: Sequence[tuple[str, Sequence[Figure]]]
    named: bool = False  # whether its items are other people's words
    charted: str | None = None  # the key of the figure that a chart shows


class Content(NamedTuple):
    """What a scheduled report says, whatever its format."""

    facts: list[str]
    sections: list[Section]
    flags: Flags


_USAGE = {
    "input": "Input",
    "cacheRead": "Cache read",
    "output": "Output",
    "total": "Total",
    "costUsd": "Cost",
}


def scheduled_document(content: Content) -> Document:
    """Return the report for people: each section's chart and table, then the data quality."""
    document: list[Element] = [Heading("Token report"), Items([*content.facts, _LEGEND])]
    for section in content.sections:
        document += _section_elements(section)
    if flags := [flag for flag in content.flags if flag.code not in STANDING_LIMITS]:
        rows = [Row([flag.state, flag.field, UserText(flag.reason)]) for flag in flags]
        columns = [Column("State"), Column("Figure"), Column("Reason")]
        document += Heading("Data quality"), Table(columns, rows)
    return document


def scheduled_sheet(content: Content) -> Table:
    """Return the report with one figure a row, so that every section fits one pivot table."""
    rows = []
    for section in content.sections:
        for item, figures in section.rows:
            for key, figure in zip(section.columns, figures, strict=True):
                state = "missing" if figure.value is None else "limited" if figure.limited else ""
                rows.append(Row([section.key, UserText(item), key, figure, section.basis, state]))
    rows += (
        Row(["dataQuality", flag.code, flag.field, "", "", flag.state, UserText(flag.reason)])
        for flag in content.flags
    )
    titles = "section", "item", "figure", "value", "basis", "quality", "reason"
    return Table([Column(title) for title in titles], rows)


def _section_elements(section: Section) -> Iterator[Element]:
    yield Heading(section.title)
    if section.charted:
        estimate, index = section.basis == "estimate", list(section.columns).index(section.charted)
        yield Chart(
            f"{section.columns[section.charted]}, in {'estimated ' * estimate}tokens",
            [(item, figures[index]) for item, figures in section.rows],
            _STEP_SECONDS.get(section.key),
            estimate,
        )
    shown = section.rows[:ROWS] if section.named else section.rows
    yield Table(
        [Column(title) for title in (section.item, *section.columns.values())],
        [Row([UserText(item) if section.named else item, *figures]) for item, figures in shown],
    )
    if rest := len(section.rows) - len(shown):
        yield Paragraph(f"{rest:,} smaller rows are left out here; the CSV format has them.", "dim")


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
    rows = [(name, [Count(value, is_limited(flags, field))]) for name, value, field in figures]
    return Section("summary", "Summary", "measured", "Figure", {"value": "Value"}, rows)


def _usage(usage: UsageReport) -> Section:
    [grouping] = usage.by
    rows = []
    for row in usage.rows:
        limited = row["limited"] if isinstance(row["limited"], list) else []
        values = {key: value for key, value in row.items() if isinstance(value, int | float)}
        figures: list[Figure] = [
            cost_of(row) if key == "costUsd" else Count(values.get(key), key in limited)
            for key in _USAGE
        ]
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
        charted="total",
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
                [Count(row.size), Count(row.materialized, unseen), Count(row.exposure, partial)],
            )
            for row in ledger.blocks
        ],
        named=True,
        charted="exposure",
    )
    yield Section(
        key="toolOutput",
        title=f"Tool output, {method}",
        basis="estimate",
        item="Tool",
        columns={"materialized": "Materialized", "exposure": "Exposure"},
        rows=[
            (row.tool, [Count(row.materialized, unseen), Count(row.exposure, partial)])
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
            (name, [Count(size), Count(exposure, partial)])
            for name, size, exposure in sorted(unused, key=lambda found: -found[1])
        ],
        named=True,
    )
