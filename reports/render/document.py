"""A report as headings, paragraphs and tables, written for a terminal or as Markdown."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agentteam.core.text import printable

MISSING = "n/a"

# Inside a Markdown code span, only these could end the span or its table cell, or pass for
# markup in a renderer that is not strict.
_MARKUP = {ord(character): f"\\x{ord(character):02x}" for character in "`|<>[]"}


def quoted(text: str) -> str:
    """Someone else's text as a code span, in which links, mentions and tags do nothing."""
    return f"`{printable(text).translate(_MARKUP)}`"


class Foreign(str):
    """A cell whose text came from a file or a user."""


class Heading(NamedTuple):
    text: str


class Items(NamedTuple):
    lines: Sequence[str]


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: range  # the columns that align right


# A paragraph is a `str`. Like headings and items, it holds others' text only if `quoted`.
Part = Heading | Items | Table | str


def as_markdown(parts: Iterable[Part]) -> str:
    written: list[str] = []
    for part in parts:
        if isinstance(part, Heading):
            written.append(f"{'####' if written else '###'} {part.text}")
        elif isinstance(part, Table):
            rule = ["--:" if n in part.numeric else "---" for n in range(len(part.columns))]
            rows = [[quoted(c) if isinstance(c, Foreign) else c for c in row] for row in part.rows]
            lines = (f"| {' | '.join(row)} |" for row in (part.columns, rule, *rows))
            written.append("\n".join(lines))
        else:
            written.append(_prose(part))
    return "\n\n".join(written) + "\n"


def as_text(parts: Iterable[Part], *, bold: bool = False) -> str:
    written = []
    for part in parts:
        if isinstance(part, Heading):
            written.append(f"\x1b[1m{part.text}\x1b[0m" if bold else part.text)
        else:
            written.append(_aligned(part) if isinstance(part, Table) else _prose(part))
    return "\n\n".join(written) + "\n"


def _prose(part: Items | str) -> str:
    return part if isinstance(part, str) else "\n".join(f"- {line}" for line in part.lines)


def _aligned(table: Table) -> str:
    """By hand, because rich's tables take seconds over a full ledger."""
    from rich.cells import cell_len

    rows = [[printable(cell) for cell in row] for row in (table.columns, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = []
        for number, cell in enumerate(row):
            padding = " " * (widths[number] - cell_len(cell))
            cells.append(padding + cell if number in table.numeric else cell + padding)
        lines.append(f"  {'  '.join(cells)}".rstrip())
    return "\n".join(lines)
