"""OpenCode's SQLite store."""

import os
import re
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct

from agentteam.core.clock import END_OF_TIME, detail_horizon
from agentteam.core.limits import MIB
from agentteam.runtimes.logs.adapter import Sharding
from agentteam.runtimes.logs.database import needs_a_copy, read_database, snapshot
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.jobs import Decoded, Job
from agentteam.runtimes.logs.walk import Signature

from .decoder import RUNTIME, SessionDecoder, join_states
from .records import Entry, Session

_MESSAGE_TABLES = ("message", "session_message")
_SESSION_COLUMNS = (
    *("id", "parent_id", "project_id", "directory"),
    *("version", "time_created", "fork_session_id", "agent"),
)
# Text, and the call of a tool whose name does not start like `websearch`.
_NO_USAGE = re.compile(rb'\{"type": ?"(?:text"|reasoning"|tool", ?"tool": ?"[a-vx-z])')
_CALLS_PER_JOB = 20_000
_SHARD_BYTES, _MOST_SHARDS = 32 * MIB, 16


class _Summary(Struct, gc=False):
    """What is known of a session without reading its messages."""

    marks: list[float] = []  # numbers that change when the session does
    changes: list[object] = []  # the time of its last change in each table, unchecked
    first: float = END_OF_TIME  # the time of its first message


_shared_summaries: dict[tuple[str, Signature], dict[str, _Summary]] = {}


def _count_shards(job: Job) -> int:
    count = min(job.signature[1] // _SHARD_BYTES, _MOST_SHARDS)
    return count if count > 1 and os.path.isfile(job.path) and not needs_a_copy(job.path) else 1


SHARDING = Sharding(_count_shards, join_states)


def read(job: Job, ctx: DecodeContext) -> Decoded:
    """Decode the sessions that changed."""
    return read_database(job.path, lambda db: _read(db, job, ctx))


def session_ids(path: str) -> list[str]:
    """Return the ids of the sessions that are no other's sub-agent."""
    with snapshot(path) as (db, _):
        columns, tables = _layout(db)
        parents = _Sessions(db, columns).parents()
        queries = (f"SELECT DISTINCT session_id FROM {table}" for table in tables)
        found = {session_id for query in queries for (session_id,) in db.execute(query)}
    return [str(id) for id in found.union(parents.values()) if id not in parents]


def titles(path: str) -> dict[str, str]:
    """Return each session's title. Version 2's table outranks the one that it was copied from."""
    with snapshot(path) as (db, _):
        columns, _tables = _layout(db)
        tables = [name for name in ("session", "session_v2") if {"id", "title"} <= columns[name]]
        rows = (row for table in tables for row in db.execute(f"SELECT id, title FROM {table}"))
        return {str(id): str(title or "") for id, title in rows}


def decode_family(path: str, root: str, decoder: SessionDecoder, ctx: DecodeContext) -> None:
    """Decode one session and its sub-agents, with all their parts."""
    with snapshot(path) as (db, _):
        columns, tables = _layout(db)
        sessions, family = _Sessions(db, columns), [root]
        for session_id in family:
            family += [child for child in sessions.children(session_id) if child not in family]
            entries = _entries(db, session_id, tables, columns, detailed=True)
            decoder.decode(sessions.get(session_id, ctx), entries, detailed=False)


def _layout(db: sqlite3.Connection) -> tuple[dict[str, set[str]], list[str]]:
    """Return each known table's columns, and the tables that hold messages."""
    columns = {
        table: {row[1] for row in db.execute(f"PRAGMA table_info({table})")}
        for table in (*_MESSAGE_TABLES, "part", "session", "session_v2", "project")
    }
    return columns, [t for t in _MESSAGE_TABLES if {"id", "session_id", "data"} <= columns[t]]


def _read(db: sqlite3.Connection, job: Job, ctx: DecodeContext) -> Decoded:
    columns, tables = _layout(db)
    decoder = SessionDecoder(job, ctx)
    if not tables:
        if db.execute("SELECT 1 FROM sqlite_master").fetchone():
            decoder.decoded.problem = "its tables are not those of any known OpenCode release"
            decoder.decoded.unsupported = True
        return decoder.decoded
    sessions = _Sessions(db, columns)
    if job.projects_only:
        for session in sessions.one_per_folder(ctx):
            decoder.note_project(session.folder, session.repository)
        return decoder.decoded
    for session_id, summary in _summaries_for(db, job, columns, tables).items():
        # A fork starts with its original's first message, so the two are in one shard, where the
        # original's numbers can close a gap in the fork's copy.
        if job.shard and zlib.crc32(b"%f" % summary.first) % job.shard[1] != job.shard[0]:
            continue
        key, checksum = ctx.session(RUNTIME, session_id), hash(tuple(summary.marks))
        if decoder.state.sessions.get(key) == checksum:
            continue
        if len(decoder.decoded.observations) > _CALLS_PER_JOB:
            decoder.decoded.more = True
            break
        latest = max((ctx.time(changed) or ctx.now for changed in summary.changes), default=0)
        detailed = job.detailed and latest >= detail_horizon(ctx.now)
        entries = _entries(db, session_id, tables, columns, detailed)
        decoder.decode(sessions.get(session_id, ctx), entries, detailed=detailed)
        decoder.state.sessions[key] = checksum
    return decoder.finish()


def _summaries_for(
    db: sqlite3.Connection, job: Job, columns: dict[str, set[str]], tables: list[str]
) -> dict[str, _Summary]:
    """Return each session's summary. A process works them out once for all of its shards.

    If the database changes meanwhile so does its signature, and the next pass makes up for that.
    """
    if job.shard is None:
        return _summaries(db, columns, tables)
    if (key := (job.path, job.signature)) not in _shared_summaries:
        _shared_summaries.clear()
        _shared_summaries[key] = _summaries(db, columns, tables)
    return _shared_summaries[key]


def _summaries(
    db: sqlite3.Connection, columns: dict[str, set[str]], tables: list[str]
) -> dict[str, _Summary]:
    found: dict[str, _Summary] = defaultdict(_Summary)
    for table in tables:
        changed = "time_updated" if "time_updated" in columns[table] else "length(data)"
        created = "time_created" if "time_created" in columns[table] else "0"
        figures = f"count(*), total({changed} % 1e9), max({changed}), min({created} + 0)"
        query = f"SELECT session_id, {figures} FROM {table} GROUP BY 1"
        for session_id, count, total, most, first in db.execute(query):
            summary = found[session_id]
            summary.marks += count, total
            summary.changes.append(most)
            summary.first = min(summary.first, first or 0)
    if "session_id" in columns["part"]:
        for session_id, count in db.execute("SELECT session_id, count(*) FROM part GROUP BY 1"):
            found[session_id].marks.append(count)
    return found


def _entries(
    db: sqlite3.Connection,
    session_id: str,
    tables: list[str],
    columns: dict[str, set[str]],
    detailed: bool,
) -> Iterator[Entry]:
    """Yield each message of a session once. Version 2 copies messages to a second table."""
    seen: set[str] = set()
    parts = _parts(db, session_id, columns["part"], detailed) if "message" in tables else {}
    for table in tables:
        role = "type" if "type" in columns[table] else "''"
        created = "time_created" if "time_created" in columns[table] else "0"
        about = f"id, {role}, {created} + 0 AS created"
        chosen = "session_id IS ? ORDER BY created, id"
        for data, id, kind, at in _rows(db, table, about, chosen, session_id):
            if id in seen:
                continue
            seen.add(id)
            yield Entry(str(id), data, parts.pop(id, []), kind, at or 0)


def _parts(
    db: sqlite3.Connection, session_id: str, columns: set[str], detailed: bool
) -> dict[str, list[bytes | None]]:
    """Return a session's parts in order, by message. Totals need only steps and searches."""
    chosen = "message_id IN (SELECT id FROM message WHERE session_id IS ?) ORDER BY message_id, id"
    parts: dict[str, list[bytes | None]] = defaultdict(list)
    for data, message_id in _rows(db, "part", "message_id", chosen, session_id) if columns else ():
        if detailed or data is None or _may_count(data):
            parts[message_id].append(data)
    return parts


def _may_count(part: bytes) -> bool:
    """Return whether a part could be a step or a search. Its start usually tells that it is not."""
    return not _NO_USAGE.match(part) and (b'"step-' in part or b'"providerExecuted"' in part)


def _rows(
    db: sqlite3.Connection, table: str, about: str, chosen: str, key: str
) -> Iterator[tuple[Any, ...]]:
    """Yield each row's data, or None if that is too large, followed by the columns `about`."""
    data, given = "coalesce(CAST(data AS BLOB), x'')", 0
    with suppress(sqlite3.DataError):
        for row in db.execute(f"SELECT {data}, {about} FROM {table} WHERE {chosen}", (key,)):
            given += 1
            yield row
        return
    rows = db.execute(f"SELECT rowid, {about} FROM {table} WHERE {chosen}", (key,))
    for rowid, *rest in rows.fetchall()[given:]:
        found = None
        with suppress(sqlite3.DataError):
            (found,) = db.execute(f"SELECT {data} FROM {table} WHERE rowid = {rowid}").fetchone()
        yield found, *rest


class _Sessions:
    """Looks up sessions in whichever session tables this release has."""

    def __init__(self, db: sqlite3.Connection, columns: dict[str, set[str]]) -> None:
        self._db = db
        self._tables = {
            table: [name for name in _SESSION_COLUMNS if name in columns[table]]
            for table in ("session_v2", "session")
            if "id" in columns[table]
        }
        self._repositories: dict[str, str] = {}
        if {"id", "worktree"} <= columns["project"]:
            # The project `global` holds every session outside a repository.
            query = "SELECT id, CAST(worktree AS TEXT) FROM project WHERE id != 'global'"
            self._repositories = dict(db.execute(query))

    def one_per_folder(self, ctx: DecodeContext) -> Iterator[Session]:
        for table, names in self._tables.items():
            if "directory" in names:
                for (session_id,) in self._db.execute(f"SELECT id FROM {table} GROUP BY directory"):
                    yield self.get(session_id, ctx)

    def parents(self) -> dict[str, str]:
        """Return the parent of each sub-agent's session."""
        return dict(self._linked("id, parent_id", "parent_id != ''"))

    def children(self, session_id: str) -> set[str]:
        return {child for (child,) in self._linked("id", "parent_id = ?", session_id)}

    def _linked(self, columns: str, condition: str, *values: str) -> Iterator[Any]:
        for table, names in self._tables.items():
            if "parent_id" in names:
                query = f"SELECT {columns} FROM {table} WHERE {condition}"
                yield from self._db.execute(query, values)

    def get(self, session_id: str, ctx: DecodeContext) -> Session:
        row = self._row(session_id)
        ancestors, ancestor = [session_id], row
        while (parent := ancestor.get("parent_id")) and parent not in ancestors:
            ancestors.append(parent)
            ancestor = self._row(parent)
        return Session(
            session_id,
            ancestors[-1],
            str(row.get("directory") or ""),
            str(row.get("version") or ""),
            ctx.time(row.get("time_created")),
            bool(row.get("fork_session_id")),
            self._repositories.get(row.get("project_id", "")) or "",
            str(row.get("agent") or ""),
        )

    def _row(self, session_id: str) -> dict[str, Any]:
        """Return a session's row by column name, since the columns differ between releases."""
        for table, names in self._tables.items():
            query = f"SELECT {', '.join(names)} FROM {table} WHERE id = ?"
            if row := self._db.execute(query, (session_id,)).fetchone():
                return dict(zip(names, row, strict=True))
        return {}
