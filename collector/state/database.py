"""Opening `state.sqlite`, and the migrations that bring an older one up to date.

Stored blobs are MessagePack arrays of a Struct's fields, so a new field goes last, with a default.
Any other change needs a migration here, and a frozen sample in tests/formats.
"""

import os
import sqlite3

import msgspec
import zstandard

from agentteam.core.home.layout import STATE_DATABASE
from agentteam.tsdb import point_table
from agentteam.tsdb.sqlite import Database, connect, run_statements

_FORMAT_1 = f"""{point_table.TABLES};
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
    ) WITHOUT ROWID"""

# What format 1 counted gets adapter revision 0. Only one runtime had snapshots then.
_FORMAT_2 = """
    ALTER TABLE cursors ADD COLUMN revision INTEGER DEFAULT 0;
    ALTER TABLE snapshots ADD COLUMN runtime TEXT;
    UPDATE snapshots SET runtime = 'claude';
    CREATE TABLE page_spans (
        page INTEGER PRIMARY KEY, session INTEGER, runtime TEXT, first_at INTEGER, last_at INTEGER,
        has_root INTEGER, examined INTEGER
    );
    CREATE INDEX page_spans_by_time ON page_spans (last_at, first_at);
    CREATE TABLE sessions (session INTEGER PRIMARY KEY, revision INTEGER, kept_until INTEGER);
    INSERT INTO sessions SELECT session, 0, 0 FROM pages UNION SELECT session, 0, 0 FROM snapshots;
    CREATE TABLE session_logs (
        session INTEGER, source INTEGER, root INTEGER, PRIMARY KEY (session, source)
    ) WITHOUT ROWID;
    CREATE TABLE staged (session INTEGER, body BLOB);
    CREATE INDEX staged_by_session ON staged (session);
    CREATE TABLE ceded (bucket INTEGER PRIMARY KEY, body BLOB);
    INSERT INTO notes SELECT 'format 1 detail', x'c3' FROM pages WHERE detail_from LIMIT 1;
    UPDATE notes SET name = replace(name, ' evidence', ' detail') WHERE name IN
        ('shed evidence', 'reconciled evidence', 'expired evidence', 'told of evidence')"""


class _Format1Observation(msgspec.Struct, array_like=True, gc=False):
    """The first fields of an observation, as format 1 stored them."""

    key: int
    variant: int
    at: int
    runtime: str
    agent: str
    session: int
    turn: int
    origin: str


def _to_format_2(db: sqlite3.Connection) -> None:
    """Add provenance, and an index of the time that each page of observations spans."""
    run_statements(db, _FORMAT_2)
    # Format 1 did not note its last pass over the logs, which was no earlier than its last write.
    written_at = int(os.path.getmtime(db.execute("PRAGMA database_list").fetchone()[2]) * 1000)
    query = "INSERT INTO notes SELECT 'collected at', ? FROM cursors LIMIT 1"
    db.execute(query, (msgspec.msgpack.encode(written_at),))
    decompress = zstandard.ZstdDecompressor().decompress
    decode = msgspec.msgpack.Decoder(list[_Format1Observation]).decode
    for page, session, body in db.execute("SELECT id, session, body FROM pages"):
        if calls := decode(decompress(body)):
            times, has_root = [call.at for call in calls], any(c.origin == "root" for c in calls)
            row = page, session, calls[0].runtime, min(times), max(times), has_root
            db.execute("INSERT INTO page_spans VALUES (?, ?, ?, ?, ?, ?, 0)", row)


def open_state(folder: str) -> Database:
    return connect(os.path.join(folder, STATE_DATABASE), (_FORMAT_1, _to_format_2))


def as_list(keys: object) -> str:
    """The argument for `IN (SELECT value FROM json_each(?))`."""
    return msgspec.json.encode(keys).decode()
