"""A scheduled report, as a document and as one table for CSV."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from agentteam.core.model import quality
from agentteam.reports.analysis.model import Analysis, Summary
from agentteam.reports.comparison.reasons import scope_in_words
from agentteam.reports.explain.model import Explanation
from agentteam.reports.periods import PERIODS
from agentteam.reports.portable import model
from agentteam.reports.portable.flags import portable_flags
from agentteam.reports.render.document import (
    Chart,
    Column,
    Count,
    Document,
    Dollars,
    Element,
    Figure,
    Heading,
    Items,
    Paragraph,
    Row,
    Table,
    UserText,
    marked,
)
from agentteam.reports.render.figures import ABOUT, AT_LEAST, MISSING
from agentteam.reports.usage.model import UsageReport

from .quality import STANDING_LIMITS
from .scheduled_explanation import explanation_sections
from .scheduled_section import Section

ROWS = 50  # of a list by name. The CSV and JSON files have every row.
_LEGEND = (
    f"{MISSING} is a missing figure, never zero. {AT_LEAST} marks a lower bound, "
    f"and {ABOUT} an approximate cost."
)
_STEP_SECONDS = {"hour": 3600, "day": 86_400}

Flags = Sequence[quality.Flag | model.Flag]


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
    if section.notes:
        yield Items(section.notes)


def scheduled_content(
    analysis: Analysis,
    explanation: Explanation,
    usage: list[UsageReport],
    portable: model.Portable | None,
    host: str | None,
) -> Content:
    """Gather a report's sections. Given `portable`, all names and reasons come from it alone."""
    usage_flags = [flag for report in usage for flag in report.data_quality]
    usage_flags += explanation.data_quality
    flags: Flags
    if portable is None:
        flags = [*analysis.data_quality, *usage_flags]
        audience = "Not portable: it names Agents, models and blocks."
    else:
        flags = [*portable.data_quality, *portable_flags(usage_flags)]
        audience = "Portable: it names no Agent, model or path, and your blocks' names are hashed."
    scope = analysis.scope
    covered = scope_in_words(scope.kind, scope.window_ms, scope.agent_count)
    facts = [f"{covered}, up to {analysis.snapshot_at[:19].replace('T', ' ')} UTC.", audience]
    explained = explanation if portable is None else portable.explanation
    assert explained is not None
    sections = [_summary(analysis.summary), *explanation_sections(explained), *map(_usage, usage)]
    if host is not None:
        hosts = "all hosts" if host == "all" else "the chosen host"
        facts.append(f"Usage is that of {hosts}. All else is this machine's.")
        totals = [("Total", _usage_figures(msgspec.to_builtins(usage[0].totals)))]
        sections.insert(0, Section("total", f"Usage of {hosts}", "measured", "", _USAGE, totals))
    sections += _ledger(portable or analysis, analysis.ledger.limited)
    return Content(
        facts=facts,
        sections=[section for section in sections if section.rows],
        flags=list({(flag.state, flag.field, flag.reason): flag for flag in flags}.values()),
    )


def _summary(summary: Summary) -> Section:
    """Return the summary, which holds only numbers, with the Runs first if there are any."""
    root, rest, sessions = (
        msgspec.to_builtins(group)
        for group in (summary, summary.unattributed_usage, summary.session_usage)
    )
    of_runs = [
        ("Root input of Runs", root, "rootRuntimeInput"),
        ("Root uncached input", root, "uncachedInput"),
        ("Root cache read", root, "cacheRead"),
        ("Root output", root, "output"),
        ("Root invocations", root, "invocations"),
        ("Root input per invocation", root, "averageInputPerInvocation"),
        ("Root cost", root, "costUsd"),
    ]
    of_the_rest = [
        ("Unattributed input", rest, "input"),
        ("Input of sessions with no launch", sessions, "input"),
        ("Invocations of those sessions", sessions, "invocations"),
        ("Their input per invocation", sessions, "averageInputPerInvocation"),
        ("Their cost", sessions, "costUsd"),
    ]
    figures = [
        ("Total observed input", root, "totalObservedInput"),
        ("Total cost", root, "totalCostUsd"),
        *(of_runs + of_the_rest if summary.observations else of_the_rest + of_runs),
    ]
    rows = [(name, [_figure(group, key)]) for name, group, key in figures]
    return Section("summary", "Summary", "measured", "Figure", {"value": "Value"}, rows)


def _figure(group: Mapping[str, Any], key: str) -> Figure:
    return marked(Dollars if key.endswith("Usd") else Count, group, key)


def _usage_figures(group: Mapping[str, Any]) -> list[Figure]:
    return [_figure(group, key) for key in _USAGE]


def _usage(usage: UsageReport) -> Section:
    [grouping] = usage.by
    rows = [(str(row[grouping]), _usage_figures(row)) for row in usage.rows]
    timed = grouping in PERIODS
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
        charted="total" if grouping in _STEP_SECONDS or not timed else None,
    )


def _ledger(report: model.Portable | Analysis, limited: list[str]) -> Iterator[Section]:
    ledger = report.ledger
    partial = "exposure" in limited
    unseen = "materialized" in limited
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
