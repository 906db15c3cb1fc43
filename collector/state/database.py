"""The collector's own memory: cursors, hashed ids, running totals and the outbox.

Reports read the TSDB, and from here only the points that a server lacks.
docs/architecture.md says what is in each table.
"""

import os
import sqlite3
from typing import TypeVar

import msgspec

from agentteam.tsdb import point_table
from agentteam.tsdb.sqlite import connect

FILE_NAME = "state.sqlite"

# Stored blobs are MessagePack arrays of a Struct's fields, so a new field goes last, with a
# default. Any other change needs a migration here.
_MIGRATIONS = (
    f"""{point_table.TABLES};
    CREATE TABLE outbox (
        series INTEGER, at INTEGER, sent_at INTEGER, misses INTEGER, PRIMARY KEY (series, at)
    ) WITHOUT ROWID;
    CREATE TABLE notes (name TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID;
    CREATE TABLE cursors (source INTEGER PRIMARY KEY, cursor BLOB);
    CREATE TABLE pages (
        id INTEGER PRIMARY KEY, session INTEGER, size INTEGER, detail_from INTEGER,
        keys BLOB, body BLOB
    );
    CREATE INDEX pages_by_session ON pages (session);
    CREATE INDEX pages_with_detail ON pages (detail_from) WHERE detail_from IS NOT NULL;
    CREATE TABLE lineages (session INTEGER PRIMARY KEY, parent INTEGER, replays_by INTEGER);
    CREATE INDEX lineages_by_parent ON lineages (parent);
    CREATE TABLE snapshots (
        session INTEGER, generation INTEGER, at INTEGER, total INTEGER, until INTEGER, body BLOB,
        PRIMARY KEY (session, generation, at, total)
    ) WITHOUT ROWID;
    CREATE INDEX snapshots_by_generation ON snapshots (generation);
    CREATE TABLE launches (key INTEGER PRIMARY KEY, launch BLOB);
    CREATE TABLE ties (
        turn INTEGER PRIMARY KEY, launch INTEGER, rival INTEGER, at INTEGER, blocks BLOB
    );
    CREATE TABLE turns (turn INTEGER, session INTEGER, at INTEGER, PRIMARY KEY (turn, session))
        WITHOUT ROWID;
    CREATE TABLE counters (scope INTEGER PRIMARY KEY, counter BLOB);
    CREATE TABLE event_ids (key INTEGER PRIMARY KEY);
    CREATE TABLE inherited (
        runtime TEXT, bucket INTEGER, last INTEGER, PRIMARY KEY (runtime, bucket)
    ) WITHOUT ROWID""",
)

T = TypeVar("T")


def open_state(folder: str) -> sqlite3.Connection:
    return connect(os.path.join(folder, FILE_NAME), _MIGRATIONS)


def read_note(db: sqlite3.Connection, name: str, kind: type[T]) -> T | None:
    row = db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
    return msgspec.msgpack.decode(row[0], type=kind) if row else None


def write_note(db: sqlite3.Connection, name: str, value: object) -> None:
    db.execute("REPLACE INTO notes VALUES (?, ?)", (name, msgspec.msgpack.encode(value)))


def as_list(keys: object) -> str:
    """The argument for `IN (SELECT value FROM json_each(?))`."""
    return msgspec.json.encode(keys).decode()
