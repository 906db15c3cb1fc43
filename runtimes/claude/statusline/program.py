"""Prints the status line: reads the input, leaves the daemon a record, and takes its figures."""

import os
import select
import time
from contextlib import suppress

from agentteam.core import clock, limits
from agentteam.core.errors import InputError
from agentteam.core.home import layout, statusline
from agentteam.core.home.keys import Key
from agentteam.core.home.locks import is_locked
from agentteam.core.home.statusline import Record
from agentteam.runtimes.launch.waking import uninstalled_mark, wake_collector

from .costs import costs_of, miss_cost
from .line import Piece, as_line, pieces_of
from .redraw import Redraw

_LOGGED_WITHIN = 5000  # ms; a call that the log lacks after this long will never be logged
_INPUT_SECONDS = 1  # for a caller that leaves the input open


def print_line(state_folder: str, *, wake: bool = True) -> None:
    """Print the line for the JSON on stdin. It never raises, and never waits for the daemon."""
    with suppress(Exception):  # P7: no failure of ours may reach the runtime
        pieces = line_for(_read_input(), state_folder, clock.now())
        os.write(1, f"{as_line(pieces, colour=not os.environ.get('NO_COLOR'))}\n".encode())
        if wake and pieces:
            wake_collector(state_folder)


def line_for(content: bytes, state_folder: str, now: int) -> list[Piece]:
    """Return the pieces of the line. If the state folder fails, they come from the input alone."""
    redraw, record, figures, name = Redraw(content), None, None, ""
    if redraw.session_id and not os.path.exists(uninstalled_mark(state_folder)):
        with suppress(OSError, InputError):
            name = statusline.record_name(Key.load(state_folder), redraw.session_id)
            if is_locked(state_folder, layout.DAEMON_LOCK):  # or nothing keeps them current
                figures = statusline.read_figures(state_folder)
            record = _keep_record(redraw, state_folder, name, now)
    just_called = record is not None and now - record.at < _LOGGED_WITHIN
    session, today = costs_of(redraw, figures, name, now, just_called=just_called)
    share = figures.budget_share if figures else 0
    return pieces_of(redraw, now, session, today, miss_cost(redraw, figures, name), share)


def _keep_record(redraw: Redraw, state_folder: str, name: str, now: int) -> Record:
    """Update the session's record if the input has news, and return the record.

    A redraw of an idle session repeats its old limits, so only a change gives them a new time.
    """
    last = statusline.read_record(state_folder, name)
    call, usd = [redraw.input, redraw.output], redraw.usd or 0
    record = Record(now, redraw.context_size, call, usd, redraw.limits)
    if last is None:
        record = record._replace(at=min(now, _modified(redraw.transcript) or now))
        statusline.record_names(state_folder, now)  # without a daemon, this expires the others
    elif (last.call, last.usd) == (call, usd) and all(old in last.limits for old in record.limits):
        record = record._replace(at=last.at)
    if record != last and record.at > now - clock.DAY:
        statusline.write_record(state_folder, name, record)
    return record


def _modified(path: str) -> int | None:
    try:
        return os.stat(path).st_mtime_ns // 1_000_000
    except (OSError, ValueError):
        return None


def _read_input() -> bytes:
    content, deadline = b"", time.monotonic() + _INPUT_SECONDS
    while len(content) <= limits.STATUS_LINE_INPUT_BYTES:
        is_ready = select.select([0], [], [], max(deadline - time.monotonic(), 0))[0]
        if not (is_ready and (chunk := os.read(0, limits.STATUS_LINE_INPUT_BYTES))):
            return content
        content += chunk
    return b""
