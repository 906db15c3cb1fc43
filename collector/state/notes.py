"""Single values that the state keeps by name, each with a declared type."""

import sqlite3
from typing import Generic, NamedTuple, TypeVar

import msgspec

T = TypeVar("T")


class Note(NamedTuple, Generic[T]):
    """Declares a note, beside the code that uses it. The name is stored, so it never changes."""

    name: str
    kind: type[T]


class Notes:
    """Reads and writes notes."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, note: Note[T]) -> T | None:
        row = self._db.execute("SELECT value FROM notes WHERE name = ?", (note.name,)).fetchone()
        return msgspec.msgpack.decode(row[0], type=note.kind) if row else None

    def set(self, note: Note[T], value: T) -> None:
        row = note.name, msgspec.msgpack.encode(value)
        self._db.execute("REPLACE INTO notes VALUES (?, ?)", row)

    def delete(self, note: Note[T]) -> None:
        self._db.execute("DELETE FROM notes WHERE name = ?", (note.name,))
