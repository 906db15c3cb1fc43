"""Where counts came from: which log, how far into it, and which revision of its adapter."""

import sqlite3
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import msgspec
import zstandard

from agentteam.core.model.observation import Observation
from agentteam.runtimes.logs.jobs import Cursor
from agentteam.runtimes.logs.sessions import Lineage, Snapshot

NO_REVISION = -1  # no adapter has it, so whatever has it is read again


class Cursors:
    """How far each log has been read. A path names a session, so a log's key is a keyed hash."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        decode = msgspec.msgpack.Decoder(Cursor).decode
        rows = db.execute("SELECT source, cursor, revision FROM cursors")
        # Each cursor, with the revision of the adapter that made it.
        self.by_source: dict[int, tuple[Cursor, int]] = {
            source: (decode(blob), revision) for source, blob, revision in rows
        }

    def set(self, source: int, cursor: Cursor, revision: int) -> None:
        self.by_source[source] = cursor, revision
        row = source, msgspec.msgpack.encode(cursor), revision
        self._db.execute("REPLACE INTO cursors VALUES (?, ?, ?)", row)

    def remove(self, source: int) -> None:
        self.by_source.pop(source, None)
        self._db.execute("DELETE FROM cursors WHERE source = ?", (source,))


class SessionRevision(NamedTuple):
    """How a session was counted."""

    revision: int  # of the adapter
    # If set, its logs were incomplete at an upgrade, so its calls up to this time stay unchanged.
    kept_until: int = 0


class SessionSources:
    """The logs that hold each session, and the adapter revision that counted it."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    @cached_property
    def revisions(self) -> dict[int, SessionRevision]:
        rows = self._db.execute("SELECT session, revision, kept_until FROM sessions")
        return {session: SessionRevision(revision, until) for session, revision, until in rows}

    def set_revision(self, session: int, counted: SessionRevision) -> None:
        self.revisions[session] = counted
        self._db.execute("REPLACE INTO sessions VALUES (?, ?, ?)", (session, *counted))

    def add(self, source: int, root: int, sessions: Iterable[int]) -> None:
        """Record that a log, which lies under a followed folder, holds these sessions."""
        rows = ((session, source, root) for session in sessions)
        self._db.executemany("INSERT OR IGNORE INTO session_logs VALUES (?, ?, ?)", rows)

    def of_session(self, session: int) -> list[int]:
        """The keys of the logs that hold a session, or once did."""
        rows = self._db.execute("SELECT source FROM session_logs WHERE session = ?", (session,))
        return [source for (source,) in rows]

    def remove_root(self, root: int) -> dict[int, set[int]]:
        """Forget the logs under a folder. Returns their keys, by the sessions that they held."""
        held: dict[int, set[int]] = {}
        query = "SELECT session, source FROM session_logs WHERE root = ?"
        for session, source in self._db.execute(query, (root,)):
            held.setdefault(session, set()).add(source)
        self._db.execute("DELETE FROM session_logs WHERE root = ?", (root,))
        return held


class Rereading(msgspec.Struct, array_like=True, gc=False):
    """What the current adapter finds in the logs of one session."""

    revision: int
    observations: list[Observation] = []
    snapshots: list[Snapshot] = []
    lineages: list[Lineage] = []
    shorter: bool = False  # one of the logs has shrunk since it was counted


class Staging:
    """Rereadings that wait until all of a session's logs have been read.

    They are saved with the cursors, so a repair that is killed goes on where it stopped.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._compress = zstandard.ZstdCompressor(level=-1, write_checksum=True).compress
        self._decompress = zstandard.ZstdDecompressor().decompress

    def add(self, session: int, part: Rereading) -> None:
        row = session, self._compress(msgspec.msgpack.encode(part))
        self._db.execute("INSERT INTO staged VALUES (?, ?)", row)

    def sessions(self) -> list[int]:
        return [session for (session,) in self._db.execute("SELECT DISTINCT session FROM staged")]

    def take(self, session: int) -> Rereading:
        """Remove a session's parts, and return them joined in the order in which they were read."""
        query = "SELECT body FROM staged WHERE session = ? ORDER BY rowid"
        whole = Rereading(NO_REVISION)
        for (body,) in self._db.execute(query, (session,)).fetchall():
            part = msgspec.msgpack.decode(self._decompress(body), type=Rereading)
            if part.revision != whole.revision:  # a later upgrade has read the logs once more
                whole = part
                continue
            whole.observations += part.observations
            whole.snapshots += part.snapshots
            whole.lineages += part.lineages
            whole.shorter |= part.shorter
        self._db.execute("DELETE FROM staged WHERE session = ?", (session,))
        return whole
