"""The session's cost and today's: the daemon's figures, plus the call that it has yet to read.

Claude Code redraws as a call ends, and perhaps not again for hours, so the line cannot wait for
the daemon to catch up.
"""

from agentteam.core.home.statusline import ABOUT, AT_LEAST, Figures, Record, SessionFigures

from .redraw import Redraw

Amount = tuple[float, int]  # dollars, and how far they can be trusted
_READ_WITHIN = 5000  # after this many ms, a call that the daemon lacks is one that no log has


def costs_of(
    redraw: Redraw, record: Record | None, figures: Figures | None, name: str, now: int
) -> tuple[Amount | None, Amount | None]:
    """Return the session's cost and today's, each None if nothing gives it."""
    own = figures.sessions.get(name) if figures else None
    session: Amount | None = None
    unread: float | None = None
    if own and record and own.usd is not None:
        unread = _unread_cost(redraw, record, own) if now - record.at < _READ_WITHIN else 0
        session = None if unread is None else (own.usd + unread, own.trust)
    if session is None and redraw.usd:
        session = max(redraw.usd, (own and own.usd) or 0), ABOUT
    if figures is None or figures.usd is None or now >= figures.until:
        return session, None
    is_behind = unread is None and record and redraw.input and now - record.at < _READ_WITHIN
    return session, (figures.usd + (unread or 0), figures.trust or (AT_LEAST if is_behind else 0))


def miss_cost(redraw: Redraw, figures: Figures | None, name: str) -> float | None:
    """Return what the next call costs extra, once the cache has expired."""
    own = figures.sessions.get(name) if figures else None
    if not (own and own.rates and redraw.recache_tokens):
        return None
    _, read, write, _ = own.rates
    return float(redraw.recache_tokens * (write - read))


def _unread_cost(redraw: Redraw, record: Record, own: SessionFigures) -> float | None:
    """Return the cost of what the daemon lacks of the last call, or None if it is not known."""
    outputs = [output for input, output in own.calls if input == redraw.input]
    if not redraw.input or (outputs and max(outputs) >= redraw.output):
        return 0
    if own.rates is None or (record.switched and not outputs):
        return None
    if outputs:  # the daemon read the call while its reply was still arriving
        return float((redraw.output - max(outputs)) * own.rates[-1])
    return float(sum(tokens * rate for tokens, rate in zip(redraw.usage, own.rates, strict=True)))
