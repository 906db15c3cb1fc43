"""The spool: a folder in which hooks, `run` and the Python API leave events for the collector.

A writer adds one small file of events and returns. It needs no daemon and no TSDB, and imports
nothing slow. The collector takes the files in name order and deletes them.
"""

import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress

from agentteam.core.clock import iso, now

from . import layout
from .paths import write_private

SUFFIX = ".jsonl"
FILE_LIMIT = 20_000
# Usage is in no log, so its files are never dropped. Without a tie, a call only loses its Run.
_USAGE_SUFFIX = f"-usage{SUFFIX}"


def spool_folder(state_folder: str) -> str:
    return os.path.join(state_folder, layout.SPOOL)


def append(state_folder: str, *events: Mapping[str, object]) -> bool:
    """Write events to the spool, and return whether they were kept. It never raises (P7)."""
    at = iso(now())
    content = "".join(json.dumps({"at": at, **event}) + "\n" for event in events).encode()
    chance = os.urandom(4)
    suffix = _USAGE_SUFFIX if any(event["type"] == "usage" for event in events) else SUFFIX
    name = f"{time.time_ns():020}-{chance.hex()}{suffix}"
    try:
        os.makedirs(state_folder, mode=0o700, exist_ok=True)
        # Listing a large folder is slow, so one writer in 64 does it until it is found full.
        due = chance[0] < 4 or os.path.exists(os.path.join(state_folder, layout.SPOOL_FULL))
        if due and not _make_room(state_folder):
            return False
        write_private(os.path.join(spool_folder(state_folder), name), content, durable=False)
    except OSError:
        return False
    return True


def is_filling(state_folder: str) -> bool:
    """Return whether the spool is more than half full."""
    try:
        return len(os.listdir(spool_folder(state_folder))) > FILE_LIMIT // 2
    except OSError:
        return False


def _make_room(state_folder: str) -> bool:
    """Delete the oldest files without usage to fit one more, and return whether one fits."""
    folder, mark = spool_folder(state_folder), os.path.join(state_folder, layout.SPOOL_FULL)
    names = os.listdir(folder) if os.path.isdir(folder) else []
    excess = max(0, len(names) + 1 - FILE_LIMIT)
    expendable = sorted(name for name in names if not name.endswith(_USAGE_SUFFIX))
    if excess > len(expendable):
        write_private(mark, b"", durable=False)
        return False
    for path in [mark, *(os.path.join(folder, name) for name in expendable[:excess])]:
        with suppress(FileNotFoundError):
            os.unlink(path)
    return True
