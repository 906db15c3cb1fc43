"""Lays out a table for a terminal.

The work is done a column at a time, and once for each distinct text in a column, because a table
can have 50,000 rows. rich's `Table` takes most of a minute over that many.
"""

from collections.abc import Sequence
from functools import cache
from itertools import zip_longest

from agentteam.reports.render.document import (
    Bar,
    Cell,
    Column,
    Figure,
    Styled,
    Table,
    cells_by_column,
    holds,
)

from .screen import Screen, chopped, width_of

_GAP = "  "
_INDENT = "  "
_NARROWEST_BAR, _WIDEST_BAR = 3, 24
_READABLE_TEXT = 20  # optional columns are left out before text gets narrower than this
_NARROWEST_TEXT = 6


class _Column:
    """A column's texts, the title first, and the width that the column is given."""

    def __init__(self, column: Column, cells: Sequence[Cell], screen: Screen) -> None:
        self.cells, self.optional = cells, column.optional
        self.is_bar, self.is_numeric = holds(cells, Bar), holds(cells, Figure)
        self.fit = "keep" if self.is_numeric else column.fit
        self.texts = [screen.plain(column.title)]
        plain = screen.plain if self.is_numeric else cache(screen.plain)  # names repeat
        self.texts += [""] * len(cells) if self.is_bar else map(plain, cells)
        self.width = 0

    def measure(self) -> None:
        self.widths = {text: width_of(text) for text in set(self.texts)}
        self.width = max(self.widths.values())

    def width_within(self, most: int) -> int:
        return self.width if self.fit == "keep" else min(self.width, most)

    def padded(self, screen: Screen) -> list[str]:
        """Return the texts at the column's width. A folded text has its lines joined by `\\n`."""
        if self.is_bar:
            bars = ["", *(screen.bar(cell, self.width) for cell in self.cells)]
            fitted = {
                bar: screen.styled(bar, "bar") + " " * (self.width - len(bar)) for bar in set(bars)
            }
            return [fitted[bar] for bar in bars]
        if self.is_numeric:
            fitted = {text: " " * (self.width - size) + text for text, size in self.widths.items()}
        else:
            fitted = {text: self._fitted(text, screen.ellipsis) for text in self.widths}
        texts = [fitted[text] for text in self.texts]
        if screen.colour and holds(self.cells, Styled):
            for number, cell in enumerate(self.cells, 1):
                if isinstance(cell, Styled):
                    lines = texts[number].split("\n")
                    texts[number] = "\n".join(screen.styled(line, cell.style) for line in lines)
        return texts

    def _fitted(self, text: str, ellipsis: str) -> str:
        room = self.width - len(ellipsis)
        if self.widths[text] <= self.width:
            lines = [text]
        elif self.fit == "cut":
            lines = [chopped(text, room)[0] + ellipsis]
        elif self.fit == "cut_start":
            lines = [ellipsis + chopped(text[::-1], room)[0][::-1]]
        else:
            lines = _folded(text, self.width)
        return "\n".join(line + " " * (self.width - width_of(line)) for line in lines)


def table_lines(table: Table, screen: Screen) -> list[str]:
    """Return the table's lines, narrowed to the screen as far as its columns allow."""
    columns = [
        _Column(column, cells, screen)
        for column, cells in zip(table.columns, cells_by_column(table), strict=True)
    ]
    for number, row in enumerate(table.rows, 1):
        if row.indent:
            columns[0].texts[number] = _INDENT * row.indent + columns[0].texts[number]
    columns = _sized(columns, screen.width)
    styles = ["dim", *(row.style for row in table.rows)]
    rows = zip(
        styles, zip(*(column.padded(screen) for column in columns), strict=True), strict=True
    )
    if not any(column.title for column in table.columns):
        next(rows)
    lines = []
    for style, texts in rows:
        line = _GAP.join(texts)
        if "\n" in line or (style and screen.colour):
            lines += _row_lines(texts, style, columns, screen)
        else:
            lines.append(line.rstrip())
    return lines


def _sized(columns: list[_Column], width: int) -> list[_Column]:
    """Choose the columns to show, and set their widths. Bars get only what text leaves over."""
    for column in columns:
        column.measure()
    shown = [column for column in columns if not column.is_bar and column.width]

    def needed(most: int) -> int:
        return sum(column.width_within(most) + len(_GAP) for column in shown) - len(_GAP)

    for column in reversed(columns):
        if column.optional and column in shown and needed(_READABLE_TEXT) > width:
            shown.remove(column)
    most = min(max((column.width for column in shown), default=0), width)
    while most > _NARROWEST_TEXT and needed(most) > width:
        most -= 1
    bars = [column for column in columns if column.is_bar]
    bar_width = min((width - needed(most)) // max(len(bars), 1) - len(_GAP), _WIDEST_BAR)
    for column in columns:
        column.width = (
            bar_width if column.is_bar else column.width_within(max(most, _NARROWEST_TEXT))
        )
    shown += bars if bar_width >= _NARROWEST_BAR else []
    return [column for column in columns if column in shown] or columns[:1]


def _row_lines(
    texts: Sequence[str], style: str, columns: list[_Column], screen: Screen
) -> list[str]:
    """Return the lines of a row that has a style or a folded cell."""
    lines = []
    for parts in zip_longest(*(text.split("\n") for text in texts)):
        line = _GAP.join(
            " " * column.width
            if part is None
            else screen.styled(part, style if part.strip() else "")
            for column, part in zip(columns, parts, strict=True)
        )
        lines.append(line.rstrip())
    return lines


def _folded(text: str, width: int) -> list[str]:
    """Break text into lines, between words where it has any."""
    lines = []
    while len(pieces := chopped(text, width)) > 1:
        head = text[: len(pieces[0]) + 1].rpartition(" ")[0]
        line = head if head.strip() else pieces[0]
        lines.append(line)
        text = text[len(line) :].lstrip()
    return [*lines, text] if text else lines
