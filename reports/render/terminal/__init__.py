"""Writes a document for a terminal.

The result depends on the arguments alone, so the daemon can write it for a client's terminal.
"""

import re
from collections.abc import Iterator
from datetime import tzinfo

from agentteam.reports.render.document import (
    Document,
    Heading,
    Items,
    Paragraph,
    Sparkline,
    Style,
    Styled,
    Table,
    Text,
)

from .screen import Screen, chopped, width_of
from .table import table_lines

# A short command in backticks is one word, so that it can be copied from one line.
_WORDS = re.compile(r" +|(?:`[^`]{1,40}`|[^ ])+")


def as_text(
    document: Document,
    *,
    width: int = 80,
    colour: bool = False,
    encoding: str = "utf-8",
    zone: tzinfo | None = None,
) -> str:
    """Return the document as lines of at most `width` cells, all of which `encoding` can encode.

    Figures are never cut, so a table of many figures can overflow a very narrow terminal.
    Times are shown in `zone`, or else in this process's time zone.
    """
    screen = Screen(width, colour, encoding, zone)
    lines: list[str] = []
    under_heading = False
    for element in document:
        if isinstance(element, Heading):
            note = ("  ", Styled(element.note, "dim")) if element.note else ""
            written = _wrapped((Styled(element.text, "bold"), note), screen)
        elif isinstance(element, Paragraph):
            written = _wrapped(Styled(element.text, element.style), screen, wrap=element.wrap)
        elif isinstance(element, Items):
            written = [line for item in element.items for line in _wrapped(item, screen, "- ")]
        elif isinstance(element, Table):
            written = table_lines(element, screen)
        elif isinstance(element, Sparkline):
            written = [element.drawn(screen.width, screen.levels)]
        else:
            continue
        attached = under_heading or (isinstance(element, Paragraph) and element.attached)
        if lines and written and (isinstance(element, Heading) or not attached):
            lines.append("")
        lines += written
        under_heading = isinstance(element, Heading)
    return "\n".join([*lines, ""])


def _wrapped(text: Text, screen: Screen, bullet: str = "", *, wrap: bool = True) -> list[str]:
    """Break text into lines between words, keeping each piece's style."""
    pieces = list(_pieces(text, "", screen))
    plain = "".join(piece for piece, _ in pieces)
    spans = _line_spans(plain, max(screen.width - len(bullet), 2)) if wrap else [(0, len(plain))]
    lines: list[str] = []
    for start, end in spans:
        line, offset = " " * len(bullet) if lines else bullet, 0
        for piece, style in pieces:
            line += screen.styled(piece[max(start - offset, 0) : max(end - offset, 0)], style)
            offset += len(piece)
        lines.append(line)
    return lines


def _line_spans(text: str, width: int) -> Iterator[tuple[int, int]]:
    """Yield where each line starts and ends in `text`. A word wider than a line is split."""
    start = end = 0
    for word in _WORDS.finditer(text):
        if word[0][0] == " ":
            continue
        at = word.start()
        for part in chopped(word[0], width):
            if width_of(text[start : at + len(part)]) > width:
                if end > start:
                    yield start, end
                start = at
            at = end = at + len(part)
    yield start, end


def _pieces(text: Text, style: Style, screen: Screen) -> Iterator[tuple[str, Style]]:
    if isinstance(text, Styled):
        yield from _pieces(text.text, text.style or style, screen)
    elif isinstance(text, tuple):
        for piece in text:
            yield from _pieces(piece, style, screen)
    else:
        yield screen.plain(text), style
