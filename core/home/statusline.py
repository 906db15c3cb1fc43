"""The files through which the status line and the daemon pass numbers, so that neither waits.

The status line writes a record for each session, named by a keyed hash of the session's id. The
daemon writes one file of figures. The status line imports this, so it loads nothing slow.
"""

import json
import os
import zlib
from collections import namedtuple
from contextlib import suppress

from agentteam.core.clock import DAY
from agentteam.core.files import write_whole

from . import layout
from .keys import Key

_RECORD = ".json"  # a change to a file with this ending wakes the daemon
_FIGURES = "figures"
EXACT, AT_LEAST, ABOUT = range(3)  # how far an amount can be trusted

# What the runtime last said about a session. `at` is when that changed, and `call` is the last
# call's input and output. Each of `limits` is a window's minutes, percentage used and reset time.
Record = namedtuple("Record", ["at", "context_size", "call", "usd", "limits"])
# A session's cost, with its log, of this `inode`, read to the byte `read_to`. `calls` has the input
# and output of its latest root calls. `rates` is None, or the dollars per token of uncached input,
# cache reads, cache writes and output, for the latest call's model, whose checksum is `model`.
SessionFigures = namedtuple(
    "SessionFigures", ["usd", "trust", "inode", "read_to", "calls", "rates", "model"]
)
# Today's cost, which holds `until` midnight; the share spent of the fullest budget; and the
# SessionFigures, by the names of the records.
Figures = namedtuple("Figures", ["until", "usd", "trust", "budget_share", "sessions"])


def statusline_folder(state_folder: str) -> str:
    return os.path.join(state_folder, layout.STATUS_LINE)


def record_name(key: Key, session_id: str) -> str:
    return key.digest(f"status line {session_id}")


def model_checksum(model: str) -> int:
    return zlib.crc32(model.removesuffix("[1m]").encode("utf-8", "replace"))


def read_record(state_folder: str, name: str) -> Record | None:
    """Return a session's record, or None if it is missing or damaged."""
    try:
        record = Record(*_load(state_folder, name + _RECORD))
        numbers = [record.at, record.context_size, record.usd, *record.call]
        for minutes, used, resets_at in record.limits:
            numbers += minutes, used, resets_at
        return record if all(0 <= number < 1 << 43 for number in numbers) else None
    except (OSError, ValueError, TypeError):
        return None


def write_record(state_folder: str, name: str, record: Record) -> None:
    """Write a session's record. Its file's time is the record's, which `record_names` goes by."""
    os.makedirs(folder := statusline_folder(state_folder), mode=0o700, exist_ok=True)
    _dump(state_folder, name + _RECORD, record)
    os.utime(os.path.join(folder, name + _RECORD), ns=(record.at * 1_000_000,) * 2)


def record_names(state_folder: str, now: int) -> list[str]:
    """Delete the files that are a day old, and return the names of the records that are left."""
    names = []
    with suppress(OSError), os.scandir(statusline_folder(state_folder)) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                if entry.stat().st_mtime_ns // 1_000_000 <= now - DAY:
                    os.unlink(entry.path)
                elif entry.name.endswith(_RECORD):
                    names.append(entry.name.removesuffix(_RECORD))
    return sorted(names)


def read_figures(state_folder: str) -> Figures | None:
    """Return the daemon's figures, or None if there are none."""
    try:
        figures = Figures(*_load(state_folder, _FIGURES))
        sessions = {name: SessionFigures(*values) for name, values in figures.sessions.items()}
        return figures._replace(sessions=sessions)
    except (OSError, ValueError, TypeError, AttributeError):
        return None


def write_figures(state_folder: str, figures: Figures | None) -> None:
    """Write the figures, or with None delete them. Nothing is written once the folder is erased."""
    if figures is None:
        with suppress(OSError):
            os.unlink(os.path.join(statusline_folder(state_folder), _FIGURES))
    else:
        with suppress(FileNotFoundError):
            _dump(state_folder, _FIGURES, figures)


def _load(state_folder: str, name: str) -> list[object]:
    with open(os.path.join(statusline_folder(state_folder), name), "rb") as file:
        return list(json.loads(file.read()))


def _dump(state_folder: str, name: str, values: object) -> None:
    path = os.path.join(statusline_folder(state_folder), name)
    write_whole(path, json.dumps(values).encode(), mode=0o600, durable=False)
