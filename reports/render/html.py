"""Writes a document as one HTML file that has no script and makes no request."""

import os
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

import jinja2

from agentteam.core.text import compact, printable

from .document import (
    Bar,
    Cell,
    Chart,
    Document,
    Figure,
    Heading,
    Styled,
    Table,
    Time,
    Tokens,
    UserText,
    cells_by_column,
    holds,
)
from .figures import figure_text, time_text

RANKED_BARS = 12


class _ChartBar(NamedTuple):
    """A chart's bar, measured in percent of the chart."""

    label: str
    figure: Figure
    length: float
    start: float = 0  # along a time axis
    width: float = 0


def as_html(document: Document, *, zone: tzinfo = UTC) -> str:
    """Return the document as a page, titled by its first heading."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(os.path.dirname(__file__)),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "kind": lambda element: type(element).__name__,
        "text": lambda cell: _text(cell, zone),
        "compact": compact,
        "columns": _columns,
        "bars": _bars,
    }
    title = next((element for element in document if isinstance(element, Heading)), Heading(""))
    return environment.get_template("report.html.j2").render(title=title, document=document)


def _text(cell: Cell, zone: tzinfo) -> str:
    """Return a cell as plain text, which the template escapes."""
    if isinstance(cell, str):
        return printable(cell)
    if isinstance(cell, UserText | Styled):
        return _text(cell.text, zone)
    if isinstance(cell, Figure):
        return figure_text(cell)
    if isinstance(cell, Time):
        return time_text(cell, zone, full=True)
    return "" if isinstance(cell, Bar) else "".join(_text(piece, zone) for piece in cell)


def _columns(table: Table) -> list[tuple[str, bool, list[Cell]]]:
    """Return each column's title, whether it is numeric, and its cells."""
    return [
        (column.title, holds(cells, Figure), list(cells))
        for column, cells in zip(table.columns, cells_by_column(table), strict=True)
        if not holds(cells, Bar)
    ]


def _bars(chart: Chart) -> list[_ChartBar]:
    """Lay out a chart's bars. A missing figure gets no bar, and one figure alone no chart."""
    known = [(label, f.value, f.limited) for label, f in chart.points if f.value is not None]
    largest = max((value for _, value, _ in known), default=0)
    if not largest or len(known) < 2:
        return []
    bars = [
        _ChartBar(label, Tokens(value, limited), 100 * value / largest)
        for label, value, limited in known
    ]
    if chart.step_seconds is None:
        return sorted(bars, key=lambda bar: -bar.length)[:RANKED_BARS]
    # An idle period has no bar, but keeps its place on the axis.
    times = [datetime.fromisoformat(bar.label) for bar in bars]
    first = min(times)
    slots = [(time - first).total_seconds() / chart.step_seconds for time in times]
    width = 100 / (max(slots) + 1)
    return [
        bar._replace(start=(slot + 0.1) * width, width=0.8 * width)
        for bar, slot in zip(bars, slots, strict=True)
    ]
