"""The `usage` report, as a document with bars and as a table for CSV."""

from collections.abc import Mapping
from typing import Any

import msgspec

from agentteam.reports.periods import PERIODS
from agentteam.reports.render.document import (
    Bar,
    Cell,
    Column,
    Count,
    Document,
    Dollars,
    Heading,
    Paragraph,
    Row,
    Share,
    Table,
    Time,
    Tokens,
    UserText,
    marked,
)
from agentteam.reports.usage.model import UsageReport

from .quality import quality_notes

# Scripts rely on these columns and their order.
_CSV_FIGURES = (
    "input", "uncachedInput", "cacheRead", "cacheWrite", "output", "total",
    "cacheHitRate", "calls", "inputPerCall", "costUsd",
)  # fmt: skip
_NAME_COLUMNS = {
    **{period: Column(period, "keep") for period in PERIODS},
    "folder": Column("folder", "cut_start", optional=True),
}


def usage_document(report: UsageReport) -> Document:
    """Return a row for each group, a total and the notes, for the terminal: it can show paths."""
    notes = [*_hosts(report), *quality_notes(report.data_quality)]
    if not report.rows:
        return [Paragraph("No usage was measured in this range."), *notes]
    groups: list[dict[str, Any]] = report.rows if report.by else []
    keys: list[str] = [*report.by]
    if report.by == ["agent"] and any(group.get("folder") for group in groups):
        keys.append("folder")
    dearest = max((group["costUsd"] or 0 for group in groups), default=0)
    rows = [
        Row(
            [
                *[UserText(group[key] or "") for key in keys],
                *_figures(group),
                Bar(group["costUsd"], dearest),
            ]
        )
        for group in groups
    ]
    totals = _figures(msgspec.to_builtins(report.totals))
    rows.append(Row(["total", *[""] * (len(keys) - 1), *totals], "bold"))
    columns = [
        *(_NAME_COLUMNS.get(key) or Column(key) for key in keys),
        *[Column()] * (not report.by),
        Column("input"),
        Column("cached"),
        Column("output"),
        Column("calls"),
        Column("per call", optional=True),
        Column("cost"),
        Column(),
    ]
    return [Table(columns, rows), *notes]


def _hosts(report: UsageReport) -> Document:
    """Return when each host of a team report was last seen, since its usage may end there."""
    rows = [
        Row([*(UserText(name or "") for name in (h.host, h.user, h.team)), Time(h.last_seen_at)])
        for h in report.hosts
    ]
    columns = [Column("host"), Column("user"), Column("team"), Column("last seen", "keep")]
    return [Heading("Hosts"), Table(columns, rows)] if rows else []


def usage_sheet(report: UsageReport) -> Table:
    """Return every figure of every group. The last column names the figures that are inexact."""
    groups: list[dict[str, Any]] = report.rows
    rows = [
        Row(
            [
                *[UserText(group[key]) for key in report.by],
                *[Count(group[key]) for key in _CSV_FIGURES],
                " ".join(group["limited"]),
            ]
        )
        for group in groups
    ]
    return Table([Column(key) for key in (*report.by, *_CSV_FIGURES, "limited")], rows)


def _figures(group: Mapping[str, Any]) -> list[Cell]:
    limited = group["limited"]
    return [
        Tokens(group["input"], "input" in limited),
        Share(group["cacheHitRate"]),
        Tokens(group["output"], "output" in limited),
        Tokens(group["calls"], "calls" in limited),
        Tokens(group["inputPerCall"]),
        "unpriced" if group["costUsd"] is None else marked(Dollars, group, "costUsd"),
    ]
