"""The session's cost and today's: the daemon's figures, plus the calls that it has yet to read.

Claude Code redraws as a call ends, and perhaps not again for hours, so the line cannot wait for
the daemon to catch up.
"""

import json
import os
from contextlib import suppress

from agentteam.core import limits
from agentteam.core.home.statusline import (
    ABOUT,
    AT_LEAST,
    EXACT,
    Figures,
    SessionFigures,
    model_checksum,
)

from .redraw import Redraw, usage_in

Amount = tuple[float, int]  # dollars, and how far they can be trusted
_Call = tuple[list[int], str]  # as `usage_in` counts it, and its model


def costs_of(
    redraw: Redraw, figures: Figures | None, name: str, now: int, *, just_called: bool
) -> tuple[Amount | None, Amount | None]:
    """Return the session's cost and today's, each None if nothing gives it.

    `just_called` says that the input's last call is so recent that the log may still lack it.
    """
    own = figures.sessions.get(name) if figures else None
    latest = [(redraw.usage, redraw.model)] if just_called and redraw.input else []
    session: Amount | None = None
    unread, is_behind = 0.0, bool(latest)
    if own and own.usd is not None:
        logged = _logged_after(redraw.transcript, own)
        cost = None if logged is None else _unread_cost([*logged, *latest], own)
        unread, is_behind = cost or 0, cost is None
        session = None if is_behind else (own.usd + unread, own.trust)
    if session is None and redraw.usd:
        session = max(redraw.usd, (own and own.usd) or 0), ABOUT
    if figures is None or figures.usd is None or now >= figures.until:
        return session, None
    return session, (figures.usd + unread, figures.trust or (AT_LEAST if is_behind else EXACT))


def miss_cost(redraw: Redraw, figures: Figures | None, name: str) -> float | None:
    """Return what the next call costs extra, once the cache has expired."""
    own = figures.sessions.get(name) if figures else None
    if not (own and own.rates and redraw.recache_tokens):
        return None
    _, read, write, _ = own.rates
    return float(redraw.recache_tokens * (write - read))


def _logged_after(transcript: str, own: SessionFigures) -> list[_Call] | None:
    """Return the calls past where the daemon has read the log, or None if that is far behind."""
    tail = b""
    with suppress(OSError, ValueError):
        status = os.stat(transcript)
        if status.st_ino == own.inode:
            if status.st_size > own.read_to + limits.STATUS_LINE_UNREAD_BYTES:
                return None
            with open(transcript, "rb") as log:
                log.seek(own.read_to)
                tail = log.read(limits.STATUS_LINE_UNREAD_BYTES)
    calls = []
    for line in tail.splitlines():
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            if b'"usage"' in line and (record := json.loads(line))["type"] == "assistant":
                message = record["message"]
                calls.append((usage_in(message["usage"]), str(message["model"])))
    return calls


def _unread_cost(calls: list[_Call], own: SessionFigures) -> float | None:
    """Return the cost of the tokens that the daemon has not read, or None if a price is not known.

    A call is reported many times as its reply grows, so calls are told apart by their input.
    """
    outputs, cost = dict(own.calls), 0.0
    for usage, model in calls:
        input, output = sum(usage[:-1]), usage[-1]
        if not input or output <= outputs.get(input, -1):
            continue
        if own.rates is None or (input not in outputs and model_checksum(model) != own.model):
            return None
        added = [0, 0, 0, output - outputs[input]] if input in outputs else usage
        cost += sum(tokens * rate for tokens, rate in zip(added, own.rates, strict=True))
        outputs[input] = output
    return cost
