"""A scheduled report's content as tables, as CSV and as one HTML file."""

import csv
import io
import os
from collections.abc import Iterator

from agentteam.core.text import compact, csv_cell, printable
from agentteam.reports.render.document import MISSING, Foreign, Heading, Items, Part, Table

from .charts import chart_of
from .content import Content, Figure, Section

TITLE = "Token report"
ROWS = 50  # of a list by name. The CSV and JSON files have them all.
LEGEND = f"{MISSING} is a missing figure, never zero. A star marks one that is limited."


def _shown(figure: Figure, key: str) -> str:
    if figure.value is None:
        return MISSING
    digits = 0 if key != "costUsd" else 4 if 0 < figure.value < 0.01 else 2
    return f"{figure.value:,.{digits}f}{' *' if figure.limited else ''}"


def _table(section: Section) -> Table:
    rows = [
        [Foreign(item) if section.named else item, *map(_shown, figures, section.columns)]
        for item, figures in (section.rows[:ROWS] if section.named else section.rows)
    ]
    columns = [section.item, *section.columns.values()]
    return Table(columns, rows, range(1, len(columns)))


def _left_out(section: Section) -> str:
    rest = len(section.rows) - ROWS if section.named else 0
    return f"{rest:,} smaller rows are left out here; the CSV format has them." if rest > 0 else ""


def _quality(content: Content) -> Table:
    rows = [[flag.state, flag.field, Foreign(flag.reason)] for flag in content.flags]
    return Table(["State", "Figure", "Reason"], rows, range(0))


def document_parts(content: Content) -> Iterator[Part]:
    yield Heading(TITLE)
    yield Items([*content.facts, LEGEND])
    for section in content.sections:
        yield Heading(section.title)
        yield _table(section)
        if note := _left_out(section):
            yield note
    if content.flags:
        yield Heading("Data quality")
        yield _quality(content)


def as_csv(content: Content) -> bytes:
    """One figure a row, so that every section fits one header and a pivot table."""
    rows: list[list[str | float | None]] = [
        ["section", "item", "figure", "value", "basis", "quality", "reason"]
    ]
    for section in content.sections:
        for item, figures in section.rows:
            for key, (value, limited) in zip(section.columns, figures, strict=True):
                state = "missing" if value is None else "limited" if limited else ""
                rows.append([section.key, item, key, value, section.basis, state, ""])
    rows += (["dataQuality", f.code, f.field, None, "", f.state, f.reason] for f in content.flags)
    text = io.StringIO()
    csv.writer(text).writerows([csv_cell(value) for value in row] for row in rows)
    return text.getvalue().encode()


def as_html(content: Content) -> bytes:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(os.path.dirname(__file__)),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"printable": printable, "compact": compact}
    page = environment.get_template("report.html.j2").render(
        title=TITLE,
        facts=[*content.facts, LEGEND],
        sections=[(s, chart_of(s), _table(s), _left_out(s)) for s in content.sections],
        quality=_quality(content),
    )
    return page.encode()
