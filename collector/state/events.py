"""What the state remembers of events, so that none counts twice."""

import sqlite3
from collections.abc import Mapping

import msgspec

from agentteam.runtimes.logs.cumulative import CumulativeCounter


class EventMemory:
    """The keyed ids of the events that were taken, and the last reading of each counter."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add_id(self, key: int) -> bool:
        """Remember an event's id. Returns whether it is new."""
        return bool(self._db.execute("INSERT OR IGNORE INTO event_ids VALUES (?)", (key,)).rowcount)

    def counter(self, scope: int) -> CumulativeCounter:
        """The stored counter of a scope, or a new counter."""
        row = self._db.execute("SELECT counter FROM counters WHERE scope = ?", (scope,)).fetchone()
        return (
            msgspec.msgpack.decode(row[0], type=CumulativeCounter) if row else CumulativeCounter()
        )

    def save_counters(self, counters: Mapping[int, CumulativeCounter]) -> None:
        rows = ((scope, msgspec.msgpack.encode(counter)) for scope, counter in counters.items())
        self._db.executemany("REPLACE INTO counters VALUES (?, ?)", rows)
