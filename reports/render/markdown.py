"""Writes a document as GitHub-flavoured Markdown, fit to post in a pull request."""

from datetime import UTC, tzinfo

from agentteam.core.text import quoted

from .document import (
    Bar,
    Cell,
    Document,
    Figure,
    Heading,
    Items,
    Paragraph,
    Sparkline,
    Styled,
    Table,
    Time,
    UserText,
    cells_by_column,
    holds,
)
from .figures import figure_text, time_text


def as_markdown(document: Document, *, zone: tzinfo = UTC) -> str:
    """Return the document as Markdown. Users' text becomes code spans; charts are left out."""
    written: list[str] = []
    for element in document:
        if isinstance(element, Heading):
            note = f" ({_text(element.note, zone)})" if element.note else ""
            written.append(f"{'####' if written else '###'} {_text(element.text, zone)}{note}")
        elif isinstance(element, Paragraph):
            written.append(_text(Styled(element.text, element.style), zone))
        elif isinstance(element, Items):
            written.append("\n".join(f"- {_text(item, zone)}" for item in element.items))
        elif isinstance(element, Table):
            written.append(_table(element, zone))
        elif isinstance(element, Sparkline):
            written.append(element.drawn())
    return "\n\n".join(written) + "\n"


def _table(table: Table, zone: tzinfo) -> str:
    columns = [
        [column.title, "--:" if holds(cells, Figure) else "---"]
        + [
            "&emsp;" * (row.indent if number == 0 else 0) + _text(cell, zone, row.style == "bold")
            for row, cell in zip(table.rows, cells, strict=True)
        ]
        for number, (column, cells) in enumerate(
            zip(table.columns, cells_by_column(table), strict=True)
        )
        if not holds(cells, Bar)
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def _text(cell: Cell, zone: tzinfo, bold: bool = False) -> str:
    if isinstance(cell, str):
        text = cell
    elif isinstance(cell, UserText):
        text = quoted(cell.text) if cell.text else ""
    elif isinstance(cell, Figure):
        text = figure_text(cell).replace("~", "\\~")  # two tildes would strike text through
    elif isinstance(cell, Time):
        text = time_text(cell, zone, full=True)
    elif isinstance(cell, Styled):
        return _text(cell.text, zone, bold or cell.style == "bold")
    else:
        text = "" if isinstance(cell, Bar) else "".join(_text(piece, zone) for piece in cell)
    return f"**{text}**" if bold and text else text
