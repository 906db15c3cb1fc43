"""The `sessions` report, as a document and as a table for CSV."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import msgspec

from agentteam.core.model.quality import Flag
from agentteam.core.text import counted
from agentteam.reports.explain.model import Session, SessionsReport
from agentteam.reports.render.document import (
    Cell,
    Column,
    Count,
    Document,
    Dollars,
    Element,
    Paragraph,
    Row,
    Table,
    Time,
    Tokens,
    UserText,
    marked,
)
from agentteam.reports.render.figures import is_recent

from .quality import quality_notes

_SHORT_ID = 8
_NOTHING_TO_DO = (
    "approximate_cost", "partial_output", "placeholder_output", "unfinished_call",
    "unlogged_compaction", "unproved_remainder",
)  # fmt: skip
_CSV_COLUMNS = (
    "id", "title", "agent", "runtime", "branch", "models", "startedAt", "lastCallAt",
    "calls", "input", "output", "costUsd", "resume", "limited",
)  # fmt: skip


def sessions_document(report: SessionsReport, most: int | None) -> Document:
    """Return the first `most` sessions, or all of them, with the total of all."""
    if not report.sessions:
        return no_usage("sessions", report.latest_call_at, report.data_quality, report.timezone)
    shown, count = report.sessions[:most], sum(bool(found.id) for found in report.sessions)
    totals = msgspec.to_builtins(report.totals)
    cost = (", ", marked(Dollars, totals, "costUsd")) if totals["costUsd"] is not None else ""
    where = range_text(report.since, report.until, report.timezone)
    elements: list[Element] = [
        Paragraph((counted(count, "session"), " ", where, cost, "."), "bold"),
        session_table(shown, among=report.sessions),
    ]
    more = (
        f"{hidden:,} more with --limit 0. "
        if (hidden := len(report.sessions[len(shown) :]))
        else ""
    )
    if first := next((found for found in shown if found.resume), None):
        hint = f"{more}`explain --session ID` opens one. Resume the first with:"
        elements.append(Paragraph(hint, "dim"))
        elements.append(Paragraph(UserText(first.resume or ""), "dim", attached=True, wrap=False))
    return [*elements, *brief_notes(report.data_quality)]


def brief_notes(flags: Sequence[Flag]) -> list[Element]:
    """Return the notes that a reader can act on. One line stands for all the others."""
    settled = [flag for flag in flags if flag.code in _NOTHING_TO_DO]
    notes = quality_notes(flag for flag in flags if flag not in settled)
    if any(flag.code != "approximate_cost" for flag in settled):
        line = "The total is a lower bound: the logs lack some calls' final figures."
        return [Paragraph(line, "dim"), *notes]
    return notes


def session_table(
    sessions: Sequence[Session], *, among: Sequence[Session] = (), brief: bool = False
) -> Table:
    """Return a row for each session. Its id is cut where it still differs from all `among`."""
    short = short_ids([found.id for found in among or sessions if found.id])
    has_branches = any(found.branch for found in sessions)  # some runtimes log none
    rows = []
    for found in sessions:
        inexact = "costUsd" in found.limited, "costUsd" in found.approximate
        cells: list[Cell] = [
            UserText(short.get(found.id or "", "")),
            Time(found.started_at) if found.started_at else "",
            UserText(found.agent or ""),
            UserText(found.title),
            Dollars(found.cost_usd, *inexact),
            *[UserText(found.branch or "")] * has_branches,
            Count(found.calls),
            Tokens(found.input, "input" in found.limited),
            Time(found.last_call_at) if found.last_call_at else "",
        ]
        rows.append(Row(cells[: 5 if brief else None]))
    columns = [
        *(Column("id", "keep"), Column("started", "keep"), Column("project", "cut")),
        *(Column("title", "cut"), Column("cost")),
        *[Column("branch", "cut", optional=True)] * has_branches,
        *(Column(title, "keep", optional=True) for title in ("calls", "input", "last call")),
    ]
    return Table(columns[: 5 if brief else None], rows)


def sessions_sheet(report: SessionsReport) -> Table:
    """Return every session with all its figures. The last column names those that are inexact."""
    rows = [
        Row([_csv_cell(found[key]) for key in _CSV_COLUMNS])
        for found in msgspec.to_builtins(report.sessions)
    ]
    return Table([Column(key) for key in _CSV_COLUMNS], rows)


def _csv_cell(value: str | list[str] | float | None) -> Cell:
    if isinstance(value, list):
        return UserText(" ".join(value))
    return UserText(value) if isinstance(value, str) else Count(value)


def short_ids(ids: Sequence[str]) -> dict[str, str]:
    """Cut ids to a prefix that names each. Some begin with a time, which neighbours share."""
    bare = sorted((found.partition("_")[2] or found, found) for found in ids)
    short = {}
    for index, (rest, found) in enumerate(bare):
        length = 13 if rest[14:15] == "7" else _SHORT_ID  # a UUID of version 7
        neighbours = [other for other, _ in bare[max(index - 1, 0) : index + 2] if other != rest]
        while length < len(rest) and any(other.startswith(rest[:length]) for other in neighbours):
            length += 1
        short[found] = rest[:length]
    return short


def range_text(since: str | None, until: str | None, timezone: str) -> str:
    """Word a range: "since Dec 27", "on Jan 1", "from Jan 1 09:00 to Jan 2".

    Years are given unless the whole range is recent.
    """
    dated = not all(is_recent(datetime.fromisoformat(edge)) for edge in (since, until) if edge)
    start = _edge(since, timezone, timedelta(), dated=dated) if since else ""
    end = _edge(until, timezone, timedelta(1), dated=dated) if until else ""
    if start and end:
        return f"on {start}" if start == end else f"from {start} to {end}"
    return f"since {start}" if start else f"up to {end}" if end else "in all history"


def _edge(moment: str, timezone: str, before_midnight: timedelta, *, dated: bool) -> str:
    local = datetime.fromisoformat(moment).astimezone(ZoneInfo(timezone))
    time = f" {local:%H:%M}" if local.hour or local.minute else ""
    day = local if time else local - before_midnight
    return f"{day:%b} {day.day}" + f", {day.year}" * dated + time


def no_usage(command: str, latest: str | None, flags: Sequence[Flag], timezone: str) -> Document:
    """Say that a range is empty, and what to do next."""
    others = quality_notes(flag for flag in flags if flag.code != "no_usage")
    if latest is None:
        advice = next((flag.advice for flag in flags if flag.code == "no_usage"), None)
        found = Paragraph("No log with usage was found on this machine.", "bold")
        return [found, Paragraph(advice or "", attached=True), *others]
    day = datetime.fromisoformat(latest).astimezone(ZoneInfo(timezone))
    hint = f"The latest call of all was on {day:%b} {day.day}, {day.year}. To see everything:"
    return [
        Paragraph("No usage matches this range and these filters.", "bold"),
        Paragraph(hint, attached=True),
        Paragraph(f"agentteam token {command} --all", attached=True, wrap=False),
        *others,
    ]
