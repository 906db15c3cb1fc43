"""What a terminal can show: its width, colours and characters."""

from datetime import tzinfo

from agentteam.core.text import printable
from agentteam.reports.render.document import LEVELS, Bar, Cell, Figure, Styled, Time, UserText
from agentteam.reports.render.figures import AT_LEAST, figure_text, time_text

_CODES = {"bold": "1", "dim": "2", "warning": "33", "notice": "36", "bar": "34"}
_EIGHTHS = "▏▎▍▌▋▊▉█"
_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"


class Screen:
    """Turns cells into text for one terminal, in ASCII where its encoding lacks a symbol."""

    def __init__(self, width: int, colour: bool, encoding: str, zone: tzinfo | None) -> None:
        self.width, self.colour, self._encoding, self._zone = width, colour, encoding, zone
        self.at_least = self._symbols(AT_LEAST, ">=")
        self.ellipsis = self._symbols(_ELLIPSIS, "...")
        self.levels = self._symbols(LEVELS, "_.-:=+*#")
        self._eighths = self._symbols(_EIGHTHS, "#" * 8)

    def plain(self, cell: Cell) -> str:
        """Return a cell's text, with no style and no character that a terminal would obey."""
        if isinstance(cell, Figure):
            return figure_text(cell, self.at_least)
        if isinstance(cell, UserText | Styled):
            return self.plain(cell.text)
        if isinstance(cell, str):
            text = printable(cell)
            if text.isascii():
                return text
            return text.encode(self._encoding, "backslashreplace").decode(self._encoding)
        if isinstance(cell, Time):
            return time_text(cell, self._zone)
        return "" if isinstance(cell, Bar) else "".join(map(self.plain, cell))

    def styled(self, text: str, style: str) -> str:
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if self.colour and style and text else text

    def bar(self, cell: Cell, width: int) -> str:
        """Draw a bar in at most `width` cells. Any value above zero gets a sliver."""
        if not (isinstance(cell, Bar) and cell.value and cell.whole) or cell.value < 0:
            return ""
        full, rest = divmod(round(8 * width * min(cell.value / cell.whole, 1)) or 1, 8)
        return self._eighths[-1] * full + (self._eighths[rest - 1] if rest else "")

    def _symbols(self, wanted: str, otherwise: str) -> str:
        encodable = wanted.encode(self._encoding, "ignore").decode(self._encoding)
        return wanted if encodable == wanted else otherwise


# rich is imported only for text outside ASCII, since a local command would wait 8 ms for it.


def width_of(text: str) -> int:
    """Return how many terminal cells the text takes."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def chopped(text: str, width: int) -> list[str]:
    """Split text into pieces of at most `width` cells."""
    if width_of(text) <= width:
        return [text]
    from rich.cells import chop_cells

    return chop_cells(text, width)
