"""What logs say about whole sessions: which was forked from which, and their own totals."""

import sqlite3
from collections.abc import Collection, Iterable

import msgspec

from agentteam.runtimes.logs.sessions import Lineage, Snapshot

from .database import as_list

_decode_snapshot = msgspec.msgpack.Decoder(Snapshot).decode


class Lineages:
    """The parent of each session that was forked or spawned."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, lineage: Lineage) -> None:
        row = lineage.session, lineage.parent, lineage.replays_by
        self._db.execute("REPLACE INTO lineages VALUES (?, ?, ?)", row)

    def remove(self, session: int) -> None:
        self._db.execute("DELETE FROM lineages WHERE session = ?", (session,))

    def ancestors_of(self, session: int) -> list[int]:
        """A session's parent, then the parent's parent, and so on."""
        line = [session]
        query = "SELECT parent FROM lineages WHERE session = ?"
        while (row := self._db.execute(query, (line[-1],)).fetchone()) and row[0] not in line:
            line.append(row[0])
        return line[1:]

    def descendants_of(self, session: int) -> list[int]:
        """The sessions that were forked or spawned from a session, at any depth."""
        rows = self._db.execute(
            "WITH RECURSIVE family (member) AS (SELECT ?1"
            " UNION SELECT session FROM lineages JOIN family ON parent = member)"
            " SELECT member FROM family WHERE member != ?1",
            (session,),
        )
        return [member for (member,) in rows]

    def replaying_forks(self, parent: int) -> list[Lineage]:
        """The forks of a session that may repeat its calls, earliest first."""
        query = (
            "SELECT * FROM lineages WHERE parent = ? AND replays_by ORDER BY replays_by, session"
        )
        return [Lineage(*row) for row in self._db.execute(query, (parent,))]

    def parents_affected_by(self, sessions: Collection[int]) -> list[int]:
        """The parents whose replaying forks need comparing again once these sessions changed.

        A change also reaches the forks of a fork whose own log was never seen.
        """
        rows = self._db.execute(
            "WITH RECURSIVE changed AS (SELECT value FROM json_each(?)"
            " UNION SELECT session FROM lineages JOIN changed ON parent = value"
            " WHERE NOT EXISTS (SELECT 1 FROM pages WHERE pages.session = lineages.session))"
            " SELECT DISTINCT parent FROM lineages"
            " WHERE replays_by AND (session IN changed OR parent IN changed)",
            (as_list(list(sessions)),),
        )
        return [parent for (parent,) in rows]


class Snapshots:
    """Every running total that a session has logged."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, snapshot: Snapshot) -> None:
        """Store a snapshot. One that is stored already can only gain an earlier `until`."""
        total = sum(counts[0] + counts[3] for counts in snapshot.counts.values())
        key = snapshot.session, snapshot.generation, snapshot.at, total
        self._db.execute(
            "INSERT INTO snapshots VALUES (?, ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (session, generation, at, total) DO UPDATE"
            " SET until = coalesce(min(until, excluded.until), until, excluded.until)",
            (*key, snapshot.until, msgspec.msgpack.encode(snapshot), snapshot.runtime),
        )

    def remove(self, session: int) -> None:
        self._db.execute("DELETE FROM snapshots WHERE session = ?", (session,))

    def of_generation(self, generation: int) -> list[Snapshot]:
        """The snapshots of every session that shares a generation, oldest first."""
        return self._select("generation", generation)

    def of_session(self, session: int) -> list[Snapshot]:
        return self._select("session", session)

    def generations_affected_by(self, sessions: Collection[int]) -> set[int]:
        """The generations of these sessions and of their forks."""
        rows = self._db.execute(
            "WITH changed AS (SELECT value FROM json_each(?)) SELECT generation FROM snapshots"
            " WHERE session IN changed"
            " OR session IN (SELECT session FROM lineages WHERE parent IN changed)",
            (as_list(list(sessions)),),
        )
        return {generation for (generation,) in rows}

    def generations_during(self, spans: Iterable[tuple[str, int, int]]) -> set[int]:
        """The generations that overlap a span, which is a runtime, a start and an end."""
        by_runtime: dict[str, list[tuple[int, int]]] = {}
        for runtime, start, end in spans:
            by_runtime.setdefault(runtime, []).append((start, end))
        query = "SELECT runtime, generation, max(at) FROM snapshots GROUP BY runtime, generation"
        return {
            generation
            for runtime, generation, last in (self._db.execute(query) if by_runtime else ())
            if any(
                generation <= end and start <= last for start, end in by_runtime.get(runtime, ())
            )
        }

    def _select(self, column: str, value: int) -> list[Snapshot]:
        query = f"SELECT until, runtime, body FROM snapshots WHERE {column} = ? ORDER BY at, total"
        return [
            msgspec.structs.replace(_decode_snapshot(body), until=until, runtime=runtime)
            for until, runtime, body in self._db.execute(query, (value,))
        ]
