"""Words the status line. Times are clock times, since the line may not be redrawn for hours."""

import time

from agentteam.core.clock import DAY, MINUTE
from agentteam.core.home.statusline import ABOUT, AT_LEAST
from agentteam.core.text import compact, dollars, duration

from .costs import Amount
from .redraw import Redraw

_WARNING, _ALARM = 80, 95  # in percent
_YELLOW, _RED = "33", "31"
_MARKS = {AT_LEAST: "\N{GREATER-THAN OR EQUAL TO}", ABOUT: "~"}
Piece = tuple[str, str]  # text, and the code of its colour or ""


def pieces_of(
    redraw: Redraw,
    now: int,
    session: Amount | None = None,
    today: Amount | None = None,
    miss_cost: float | None = None,
    budget_share: float = 0,
) -> list[Piece]:
    """Return a piece for each thing that is known."""
    pieces = []
    if (percent := redraw.context_percent) is not None:
        pieces.append((f"context {percent:.0f}%", _colour_of(percent)))
    elif redraw.input:
        pieces.append((f"context {compact(redraw.input)}", ""))
    for name, amount in (("session", session), ("today", today)):
        if amount is not None:
            pieces.append((f"{name} {_marked(amount)}", ""))
    if (expiry := redraw.cache_expires_at) and expiry > now:
        pieces.append((f"cache until {_clock(expiry, now)}", ""))
    elif expiry:
        pieces.append(
            (f"cache cold, +{dollars(miss_cost)}" if miss_cost else "cache cold", _YELLOW)
        )
    for minutes, used, resets_at in redraw.limits:
        if not 0 < resets_at <= now:
            resets = f" until {_clock(resets_at, now)}" if resets_at and used >= _WARNING else ""
            pieces.append(
                (f"{duration(int(minutes) * MINUTE)} {_whole(used)}%{resets}", _colour_of(used))
            )
    if (percent := 100 * budget_share) >= _WARNING:
        pieces.append((f"budget {_whole(percent)}%", _colour_of(percent)))
    return pieces


def as_line(pieces: list[Piece], *, colour: bool) -> str:
    texts = (f"\x1b[{code}m{text}\x1b[0m" if code and colour else text for text, code in pieces)
    return " \N{MIDDLE DOT} ".join(texts)


def _marked(amount: Amount) -> str:
    usd, trust = amount
    text = dollars(usd)
    return text if text.startswith("<") else _MARKS.get(trust, "") + text


def _whole(percent: float) -> int:
    """Round a percentage, but never up to 100."""
    return min(round(percent), 99) if percent < 100 else round(percent)


def _colour_of(percent: float) -> str:
    return _RED if percent >= _ALARM else _YELLOW if percent >= _WARNING else ""


def _clock(at: float, now: int) -> str:
    return time.strftime("%H:%M" if at - now < DAY else "%a %H:%M", time.localtime(at / 1000))
