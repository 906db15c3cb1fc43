"""Copilot CLI's `session-store.db`, which has a row for every finished call.

Only these rows have the calls that a rewind cut from a log, and each call of 1.0.70 to 1.0.83.
"""

import os
import sqlite3
import zlib
from contextlib import suppress

import msgspec

from agentteam.core.decoding import decode_json
from agentteam.core.model import quality
from agentteam.core.model.observation import Observation
from agentteam.runtimes.logs.database import read_database
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.decoder import LogState
from agentteam.runtimes.logs.jobs import Cursor, Decoded, Job
from agentteam.runtimes.logs.project import Project

from .calls import RUNTIME, call_of, origin_of, project_in
from .paths import log_beside
from .records import Event, Row, Start, Usage, Workspace

_TABLE = "assistant_usage_events"
_NEEDED = {"id", "session_id", "input_tokens", "output_tokens"}
_ROWS_PER_JOB = 20_000
_HEADER_BYTES = 64 * 1024
_event, _start = msgspec.json.Decoder(Event), msgspec.json.Decoder(Start)


class _Position(msgspec.Struct, array_like=True):
    """The last row that was read. If it is gone or has changed, the database was replaced."""

    id: int = -1
    check: int = 0


def read(job: Job, ctx: DecodeContext) -> Decoded:
    """Decode the rows that were added since the job's cursor."""
    return read_database(job.path, lambda db: _RowReader(db, job, ctx).read())


def rows_of_session(path: str, session_id: str, after: int) -> list[Row]:
    """Return a session's rows whose id is above `after`.

    A database that is busy raises, so that the log is read again. A damaged one has no rows.
    """

    def select(db: sqlite3.Connection) -> list[Row]:
        if not (columns := _columns(db)) >= _NEEDED:
            return []
        query = f"{_select(columns)} WHERE session_id = ? AND id > ? ORDER BY id"
        return list(filter(None, map(_checked, db.execute(query, (session_id, after)))))

    try:
        return read_database(path, select) if os.path.isfile(path) else []
    except sqlite3.OperationalError:
        raise
    except sqlite3.Error:
        return []


def _columns(db: sqlite3.Connection) -> set[str]:
    return {column[1] for column in db.execute(f"PRAGMA table_info({_TABLE})")}


def _select(columns: set[str]) -> str:
    chosen = (name if name in columns else "NULL" for name in Row.__struct_fields__)
    return f"SELECT {', '.join(chosen)} FROM {_TABLE}"


def _checked(cells: tuple[object, ...]) -> Row | None:
    try:
        return msgspec.convert(cells, Row)
    except msgspec.ValidationError:
        return None


def _check_of(cells: object) -> int:
    return zlib.crc32(repr(cells).encode())


class _RowReader:
    """Does one job on the database."""

    def __init__(self, db: sqlite3.Connection, job: Job, ctx: DecodeContext) -> None:
        self._db, self._job, self._ctx = db, job, ctx
        self._decoded = Decoded(Cursor())
        self._sessions: dict[str, LogState] = {}
        self._at = ctx.modified(job)  # the last good time

    def read(self) -> Decoded:
        decoded, job = self._decoded, self._job
        if not (columns := _columns(self._db)):  # a release before 1.0.70
            return decoded
        if not columns >= _NEEDED:
            problem = "its table of usage is not that of any known Copilot CLI release"
            return Decoded(job.cursor, problem=problem, unsupported=True)
        if job.projects_only:
            for (session_id,) in self._db.execute(f"SELECT DISTINCT session_id FROM {_TABLE}"):
                self._session(str(session_id))
            return decoded
        position = self._position(select := _select(columns))
        query = f"{select} WHERE id > ? ORDER BY id LIMIT {_ROWS_PER_JOB}"
        rows = self._db.execute(query, (position.id,)).fetchall()
        decoded.observations += map(self._call, rows)
        if rows:
            position = _Position(rows[-1][0], _check_of(rows[-1]))
        decoded.cursor.state = msgspec.msgpack.encode(position)
        decoded.more = len(rows) == _ROWS_PER_JOB
        return decoded

    def _position(self, select: str) -> _Position:
        cursor = self._job.cursor
        if cursor.state is not None and cursor.detailed == self._job.detailed:
            position = msgspec.msgpack.decode(cursor.state, type=_Position)
            last = self._db.execute(f"{select} WHERE id = ?", (position.id,)).fetchone()
            if _check_of(last) == position.check:
                self._decoded.cursor.skipped = cursor.skipped
                return position
        return _Position()

    def _call(self, cells: tuple[object, ...]) -> Observation:
        ctx, state = self._ctx, self._session(str(cells[1]))
        at = ctx.time(cells[2])
        self._at = at or self._at
        if (row := _checked(cells)) is None:
            self._decoded.cursor.skipped += 1
            gap = call_of(Usage(), "root", self._at, 0, state, ctx)
            gap.key, gap.flags = ctx.hash(f"copilot row {cells}"), quality.UNKNOWN_FORMAT
            return gap
        usage = row.usage()
        origin = origin_of(usage, in_subagent=bool(row.agent_id or row.parent_tool_call_id))
        if not at:
            return call_of(usage, origin, self._at, quality.BAD_TIME, state, ctx)
        # The earlier of two reports gives a call its origin, and the log's says more.
        return call_of(usage, origin, at + 1, 0, state, ctx)

    def _session(self, session_id: str) -> LogState:
        if (state := self._sessions.get(session_id)) is None:
            state = LogState(session=self._ctx.session(RUNTIME, session_id))
            if project := self._project(session_id):
                state.agent, state.project = project.name, self._ctx.project(project.folder)
                self._decoded.projects.append(project)
            self._sessions[session_id] = state
        return state

    def _project(self, session_id: str) -> Project | None:
        """Return a session's project: as its log has it, or else from the `sessions` table."""
        with suppress(OSError, ValueError):
            if os.path.isfile(path := log_beside(self._job.path, session_id)):
                with open(path, "rb") as log:
                    header = decode_json(_event, log.readline(_HEADER_BYTES))
                if project := project_in(decode_json(_start, bytes(header.data)).context):
                    return project
        with suppress(sqlite3.OperationalError):
            query = "SELECT CAST(cwd AS TEXT) FROM sessions WHERE id = ?"
            if found := self._db.execute(query, (session_id,)).fetchone():
                return project_in(Workspace(cwd=found[0]))
        return None
