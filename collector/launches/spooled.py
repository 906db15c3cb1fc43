"""Reads the events that `run` and hooks have left in the spool."""

from pathlib import Path

from agentteam.core.errors import InputError
from agentteam.core.model.events import Event, decode_events


def read_spooled(files: list[Path]) -> tuple[list[tuple[int, Event]], int]:
    """Return the events of these files, and the number of files that could not be read."""
    events, unreadable = [], 0
    for file in files:
        try:
            found = decode_events(file.read_bytes())
        except (InputError, OSError):
            unreadable += 1
            continue
        for line, event in found:
            # A crash before the file is deleted must not count the event twice.
            event.id = f"{file.name} {line}" if event.id is None else event.id
        events += found
    return events, unreadable
