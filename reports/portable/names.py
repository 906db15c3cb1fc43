"""The names behind hashed block ids, kept on the machine that hashed them.

There is one owner-only file a day. Like the detail that the names come from, it lasts seven days.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress

import msgspec

from agentteam.core.clock import DAY, DETAIL_RETENTION
from agentteam.core.home import layout
from agentteam.core.home.paths import write_private


def remember_names(folder: str, names: Mapping[str, str], now: int) -> None:
    """Add names to today's file. Never raises: without names, a comparison shows hashes."""
    forget_old_names(folder, now)
    path = os.path.join(folder, layout.EXPORTED_NAMES, f"{now // DAY}.json")
    if names:
        with suppress(OSError):
            write_private(path, msgspec.json.encode({**_read(path), **names}), durable=False)


def known_names(folder: str, now: int) -> dict[str, str]:
    """The names of the last seven days, by hashed id. It only reads, for `compare`."""
    names: dict[str, str] = {}
    for path, expired in _files(folder, now):
        if not expired:
            names |= _read(path)
    return names


def forget_old_names(folder: str, now: int) -> None:
    """Delete the files that are over seven days old."""
    for path, expired in _files(folder, now):
        if expired:
            with suppress(OSError):
                os.unlink(path)


def _files(folder: str, now: int) -> Iterator[tuple[str, bool]]:
    with suppress(OSError):
        for name in os.listdir(os.path.join(folder, layout.EXPORTED_NAMES)):
            if (day := name.partition(".")[0]).isdecimal():
                yield (
                    os.path.join(folder, layout.EXPORTED_NAMES, name),
                    int(day) * DAY + DETAIL_RETENTION < now,
                )


def _read(path: str) -> dict[str, str]:
    try:
        with open(path, "rb") as file:
            return msgspec.json.decode(file.read(), type=dict[str, str])
    except (OSError, ValueError, msgspec.DecodeError):
        return {}
