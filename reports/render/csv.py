"""Writes a table as CSV, for spreadsheets and scripts."""

import csv
import io

from agentteam.core.text import csv_cell

from .document import Bar, Cell, Figure, Styled, Table, Time, UserText, cells_by_column, holds


def as_csv(table: Table, *, line_end: str = "\n") -> str:
    """Return the table as CSV, with figures unrounded and a missing figure as an empty cell.

    A figure carries no mark here, so the view must give lower bounds a column of their own.
    """
    columns = [
        [column.title, *(csv_cell(_value(cell)) for cell in cells)]
        for column, cells in zip(table.columns, cells_by_column(table), strict=True)
        if not holds(cells, Bar)
    ]
    text = io.StringIO()
    csv.writer(text, lineterminator=line_end).writerows(zip(*columns, strict=True))
    return text.getvalue()


def _value(cell: Cell) -> str | float | None:
    if isinstance(cell, Figure | Bar):
        return cell.value
    if isinstance(cell, str):
        return cell
    if isinstance(cell, UserText | Styled):
        return _value(cell.text)
    if isinstance(cell, Time):
        return cell.at
    return "".join(str(value) for value in map(_value, cell) if value is not None)
