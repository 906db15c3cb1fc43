"""Formats figures and times for people. The page does the same in its core/format.js."""

from collections.abc import Callable
from datetime import datetime, tzinfo

from agentteam.core import clock
from agentteam.core.text import compact
from agentteam.core.text import dollars as dollars

from .document import Change, Count, Dollars, Figure, Ratio, Share, Time, Tokens

_RECENT, _SOON = 300 * clock.DAY, 60 * clock.DAY  # under a year together, so no date is in it twice
MISSING = "n/a"
AT_LEAST = "\N{GREATER-THAN OR EQUAL TO}"
ABOUT = "~"


def percent(share: float) -> str:
    """Format a share as a whole percentage. Only none and all are shown as 0% and 100%."""
    if 0 < share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


_FORMATS: dict[type[Figure], Callable[[float], str]] = {
    Count: "{:,.0f}".format,
    Tokens: compact,
    Dollars: dollars,
    Share: percent,
    Change: lambda value: f"{value:+,.0f}" if value else "0",
    Ratio: "{:,.3f}".format,
}


def figure_text(figure: Figure, at_least: str = AT_LEAST) -> str:
    """Format a figure, with a mark in front if it is a lower bound or approximate."""
    if figure.value is None:
        return MISSING
    text = _FORMATS[type(figure)](figure.value)
    if not (figure.limited or figure.approximate):
        return text
    if text[0] in "<>":  # two marks would contradict each other, so give more digits
        text = f"${figure.value:.4f}" if isinstance(figure, Dollars) else f"{figure.value:.1%}"
    return (ABOUT if figure.approximate else at_least) + text


def time_text(time: Time, zone: tzinfo | None, *, full: bool = False) -> str:
    """Format a moment in `zone`, or in this process's zone. `full` adds the year and the zone.

    An old moment always has its year.
    """
    moment = datetime.fromisoformat(time.at).astimezone(zone)
    if full:
        return f"{moment:%Y-%m-%d %H:%M %Z}"
    return f"{moment:%b %d %H:%M}" if is_recent(moment) else f"{moment:%Y-%m-%d %H:%M}"


def is_recent(moment: datetime) -> bool:
    """Return whether a moment is near enough to now that its year goes without saying."""
    return -_SOON < clock.now() - moment.timestamp() * 1000 < _RECENT
