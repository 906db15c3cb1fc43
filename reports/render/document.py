"""The document model: headings, paragraphs, lists, tables and charts, in no particular format.

A plain `str` is the product's own wording. Text from a log, a file or a user must be a
`UserText`, so that each writer can keep it from being read as markup, an escape or a formula.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal

from msgspec import Struct

Style = Literal["", "bold", "dim", "warning", "notice"]
LEVELS = "▁▂▃▄▅▆▇█"  # of a sparkline


class UserText(Struct, frozen=True, gc=False):
    """Text that the product did not write, such as a project's name or a session's title."""

    text: str


class Figure(Struct, frozen=True, gc=False):
    """A number. None is a missing figure, which no writer shows as zero."""

    value: float | None
    limited: bool = False  # the value is a lower bound
    approximate: bool = False  # the value may be off either way; this wins over `limited`


class Count(Figure, frozen=True):
    """A whole number with every digit: 41,230."""


class Tokens(Figure, frozen=True):
    """A number shortened to three digits: 41.2k."""


class Dollars(Figure, frozen=True):
    """An amount in US dollars: $1.25."""


class Share(Figure, frozen=True):
    """A fraction of one, shown as a percentage: 12%."""


class Change(Figure, frozen=True):
    """A difference between two counts, with its sign: +270."""


class Ratio(Figure, frozen=True):
    """One figure divided by another: 0.910."""


class Time(Struct, frozen=True):
    """A moment, given as ISO 8601 text and shown in the reader's time zone."""

    at: str


class Bar(Struct, frozen=True, gc=False):
    """A bar of `value` out of `whole`. Only the terminal draws bars, in the width left over."""

    value: float | None
    whole: float | None


class Styled(Struct, frozen=True):
    """Text with an emphasis of its own."""

    text: "Text"
    style: Style


# A tuple is its members written one after another, with nothing between them.
Text = str | UserText | Figure | Time | Styled | tuple["Text", ...]
Cell = Text | Bar


class Column(Struct, frozen=True):
    """A table's column. A column that holds a `Figure` is aligned right and never narrowed.

    `fit` says what a narrow terminal does to text: `fold` continues it on more lines, `cut` and
    `cut_start` drop its end or its start, and `keep` leaves it whole. An `optional` column is
    left out, the last one first, before text is narrowed too far to read.
    """

    title: str = ""
    fit: Literal["fold", "cut", "cut_start", "keep"] = "fold"
    optional: bool = False


class Row(Struct, frozen=True, gc=False):
    """A table's row. Cells left off its end are empty. `indent` counts levels."""

    cells: Sequence[Cell]
    style: Style = ""
    indent: int = 0


class Table(Struct, frozen=True):
    """Rows under column titles. If no column has a title, the terminal omits the title line."""

    columns: Sequence[Column]
    rows: Sequence[Row]


class Heading(Struct, frozen=True):
    """A section's title, with an optional remark. A document's first heading is its title."""

    text: Text
    note: Text = ""


class Paragraph(Struct, frozen=True):
    """Running text. In a terminal, an `attached` paragraph has no empty line above it.

    Pass `wrap=False` for a line that people copy, such as a command.
    """

    text: Text
    style: Style = ""
    attached: bool = False
    wrap: bool = True


class Items(Struct, frozen=True):
    """A bulleted list."""

    items: Sequence[Text]


class Chart(Struct, frozen=True):
    """A bar chart of figures that a table also gives. Only HTML draws charts.

    With `step_seconds`, the labels are ISO 8601 times and the bars stand along a time axis.
    Without it, the largest values are ranked.
    """

    caption: str
    points: Sequence[tuple[str, Figure]]
    step_seconds: int | None = None
    estimate: bool = False


class Sparkline(Struct, frozen=True):
    """A series of values as one line of characters. HTML leaves it out."""

    values: Sequence[int]

    def drawn(self, width: int = 72, levels: str = LEVELS) -> str:
        """Draw it in at most `width` characters, each of which shows the peak of its values."""
        values, width = self.values, min(len(self.values), width)
        edges = [round(column * len(values) / width) for column in range(width + 1)]
        peaks, top = [max(values[a:b]) for a, b in pairwise(edges)], max(values) or 1
        return "".join(levels[round(peak / top * (len(levels) - 1))] for peak in peaks)


Element = Heading | Paragraph | Items | Table | Chart | Sparkline
Document = Sequence[Element]


def marked(kind: type[Figure], group: Mapping[str, Any], key: str) -> Figure:
    """Return one figure of a report's JSON object, with the mark that the builder decided on."""
    return kind(group[key], key in group.get("limited", ()), key in group.get("approximate", ()))


def share_of(part: float | None, whole: float | None) -> Share:
    """Return `part` as a share of `whole`, which is missing if either is, or if `whole` is zero."""
    return Share(part / whole if part is not None and whole else None)


def joined(texts: Sequence[Text], separator: str = ", ") -> Text:
    """Return the texts with a separator between them."""
    return tuple(piece for text in texts for piece in (separator, text))[1:]


def cells_by_column(table: Table) -> list[Sequence[Cell]]:
    """Return each column's cells, top to bottom, with short rows filled out."""
    count = len(table.columns)
    rows = [
        row.cells if len(row.cells) == count else [*row.cells, *[""] * (count - len(row.cells))]
        for row in table.rows
    ]
    return list(zip(*rows, strict=True)) if rows else [()] * count


def holds(cells: Sequence[Cell], kind: type) -> bool:
    """Return whether any of the cells is of this kind."""
    return any(issubclass(found, kind) for found in set(map(type, cells)))
