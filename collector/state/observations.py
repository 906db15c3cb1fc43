"""Every observation ever counted, so that none counts twice and each can be revised.

They are kept in compressed pages, by session. Each page lists its keys apart, for `KeyIndex`.
A row apiece would take four times the disk, and most of the time of a first import.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import count, repeat
from typing import NamedTuple

import msgspec
import zstandard

from agentteam.core.model.observation import Observation

from .key_index import KeyIndex

_PAGE_SIZE = 256
_KEYS_WORTH_KEEPING = 100_000  # unpacked, between passes: about 10 MB
_decode = msgspec.msgpack.Decoder(list[Observation]).decode
# REPLACE would write the index by session again, though nothing in it changes.
_SAVE_PAGE = """INSERT INTO pages VALUES (?1, ?2, ?3, ?4, ?5, ?6)
    ON CONFLICT (id) DO UPDATE SET size = ?3, detail_from = ?4, keys = ?5, body = ?6"""
_stamps = count(1)  # shared, so that a reopened state never repeats a stamp


class Span(NamedTuple):
    """The times of the first and the last of some observations."""

    runtime: str
    first_at: int
    last_at: int


def span_of(observations: list[Observation]) -> Span:
    times = [observation.at for observation in observations]
    return Span(observations[0].runtime, min(times), max(times))


def has_root(observations: Iterable[Observation]) -> bool:
    return any(observation.origin == "root" for observation in observations)


class _Page:
    __slots__ = ("id", "observations", "session")

    def __init__(self, id: int, session: int, observations: Iterable[Observation]) -> None:
        self.id, self.session = id, session
        self.observations = {observation.key: observation for observation in observations}


class Observations:
    """The stored observations, by key and by session. Changes stay in memory until `save`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._compress = zstandard.ZstdCompressor(level=-1, write_checksum=True).compress
        self._decompress = zstandard.ZstdDecompressor().decompress
        self._last_id: int = db.execute("SELECT coalesce(max(id), 0) FROM pages").fetchone()[0]
        self._first_stamp = next(_stamps)
        self._stamps: dict[int, int] = {}  # by session
        self._reset()

    def _reset(self) -> None:
        self._pages: dict[int, _Page] = {}
        self._changed: dict[int, _Page] = {}
        self._filling: dict[int, _Page] = {}  # by session
        self._new_pages: dict[int, list[int]] = {}
        self._new_sessions: set[int] = set()  # those with no saved page
        self.changed_sessions: set[int] = set()

    @cached_property
    def index(self) -> KeyIndex:
        return KeyIndex(self._db)

    def release_index(self) -> None:
        """Free the memory of an index that a large pass unpacked. Nothing may be unsaved."""
        if "index" in vars(self) and len(self.index.unpacked) > _KEYS_WORTH_KEEPING:
            del self.index

    @cached_property
    def _sessions(self) -> set[int]:
        return set(self.sessions())

    @cached_property
    def rootless(self) -> dict[int, Span]:
        """The sessions that have no root call, such as sub-agents whose parent's log is gone."""
        rows = self._db.execute(
            "SELECT session, runtime, min(first_at), max(last_at) FROM page_spans"
            " GROUP BY session HAVING NOT max(has_root)"
        )
        return {session: Span(*span) for session, *span in rows}

    def refresh_rootless(self) -> list[Span]:
        """Update `rootless` for the changed sessions. Returns their spans, as they were and are."""
        spans = []
        for session in self.changed_sessions:
            if before := self.rootless.pop(session, None):
                spans.append(before)
            if (found := self.of_session(session)) and not has_root(found):
                self.rootless[session] = span_of(found)
                spans.append(self.rootless[session])
        return spans

    def get(self, key: int) -> Observation | None:
        id = self.index.page_of(key)
        return None if id is None else self._page(id).observations[key]

    def add(self, observation: Observation) -> None:
        page = self._filling.get(observation.session)
        if page is None or len(page.observations) >= _PAGE_SIZE:
            page = self._page_with_room(observation.session, full=page is not None)
        page.observations[observation.key] = observation
        self.index.unpacked[observation.key] = page.id

    def replace(self, observation: Observation) -> None:
        """Store an observation in the place of the one that has its key."""
        page = self._page_holding(observation.key)
        self._touch(page)
        if page.session == observation.session:
            page.observations[observation.key] = observation
        else:
            del page.observations[observation.key]
            self.add(observation)

    def remove(self, key: int) -> None:
        page = self._page_holding(key)
        self._touch(page)
        del page.observations[key], self.index.unpacked[key]

    def of_session(self, session: int) -> list[Observation]:
        """A session's observations, unsaved changes included. Its pages are cached until `save`."""
        saved = [] if session in self._new_sessions else self._saved_pages(session)
        ids = saved + self._new_pages.get(session, [])
        return [found for id in ids for found in self._page(id).observations.values()]

    def saved_in(self, session: int) -> list[Observation]:
        """A session's saved observations, for a reader outside a transaction. Nothing is cached."""
        return [found for id in self._saved_pages(session) for found in self._read(id)[1]]

    def between(self, start: int, end: int) -> Iterator[Observation]:
        """The saved observations with `start <= at < end`. Nothing is cached."""
        query = "SELECT page FROM page_spans WHERE last_at >= ? AND first_at < ?"
        for (id,) in self._db.execute(query, (start, end)).fetchall():
            yield from (found for found in self._read(id)[1] if start <= found.at < end)

    def sessions_between(self, start: int, end: int) -> list[int]:
        """The sessions with a saved page that overlaps a range. A pause may span the range."""
        query = "SELECT DISTINCT session FROM page_spans WHERE last_at >= ? AND first_at < ?"
        return [session for (session,) in self._db.execute(query, (start, end))]

    def session_spans(self, start: int, end: int) -> dict[int, tuple[int, int]]:
        """The sessions of `sessions_between`, each with the times of its first and last call."""
        rows = self._db.execute(
            "SELECT session, min(first_at), max(last_at) FROM page_spans"
            " GROUP BY session HAVING max(last_at >= ? AND first_at < ?)",
            (start, end),
        )
        return {session: (first_at, last_at) for session, first_at, last_at in rows}

    def sessions(self, *, detail_before: int | None = None) -> Iterator[int]:
        """Every saved session, or those that have detail from before a time."""
        if detail_before is None:
            rows = self._db.execute("SELECT DISTINCT session FROM pages")
        else:
            # With DISTINCT, SQLite would read every page in place of the index.
            query = "SELECT session FROM pages WHERE detail_from < ?"
            rows = self._db.execute(query, (detail_before,))
        return (session for (session,) in sorted(set(rows)))

    def delete_detail(self, before: int) -> None:
        """Take the detail out of the observations from before a time. Their numbers stay."""
        self.save()
        query = "SELECT id FROM pages WHERE detail_from < ?"
        for (id,) in self._db.execute(query, (before,)).fetchall():
            session, observations = self._read(id)
            for found in observations:
                if found.at < before and found.placement:
                    found.detail = found.placement = None
            self._write_body(id, session, observations)
            self._stamps[session] = next(_stamps)

    def unexamined(self) -> list[int]:
        """The sessions that changed since their cache misses were looked for, oldest first."""
        query = "SELECT session FROM page_spans WHERE NOT examined GROUP BY 1 ORDER BY max(last_at)"
        return [session for (session,) in self._db.execute(query)]

    def note_examined(self, sessions: list[int]) -> None:
        query = (
            "UPDATE page_spans SET examined = 1 WHERE page IN"
            " (SELECT id FROM pages WHERE session IN (SELECT value FROM json_each(?)))"
        )
        self._db.execute(query, (msgspec.json.encode(sessions).decode(),))

    def stamp(self, session: int) -> int:
        """A number that changes whenever the session's saved observations may have changed."""
        return self._stamps.get(session, self._first_stamp)

    def save(self) -> None:
        for page in self._changed.values():
            self._write(page)
        self._stamps.update(zip(self.changed_sessions, repeat(next(_stamps))))
        self._reset()

    def _write(self, page: _Page) -> None:
        if not (observations := list(page.observations.values())):
            self._db.execute("DELETE FROM pages WHERE id = ?", (page.id,))
            self._db.execute("DELETE FROM page_spans WHERE page = ?", (page.id,))
            return
        self._write_body(page.id, page.session, observations)
        span = page.id, page.session, *span_of(observations), has_root(observations)
        self._db.execute("REPLACE INTO page_spans VALUES (?, ?, ?, ?, ?, ?, 0)", span)

    def _write_body(self, id: int, session: int, observations: list[Observation]) -> None:
        detail_from = min([found.at for found in observations if found.placement], default=None)
        body = self._compress(msgspec.msgpack.encode(observations))
        keys = msgspec.msgpack.encode([found.key for found in observations])
        self._db.execute(_SAVE_PAGE, (id, session, len(observations), detail_from, keys, body))

    def _touch(self, page: _Page) -> None:
        self._changed[page.id] = page
        self.changed_sessions.add(page.session)

    def _saved_pages(self, session: int) -> list[int]:
        rows = self._db.execute("SELECT id FROM pages WHERE session = ?", (session,))
        return [id for (id,) in rows]

    def _read(self, id: int) -> tuple[int, list[Observation]]:
        query = "SELECT session, body FROM pages WHERE id = ?"
        session, body = self._db.execute(query, (id,)).fetchone()
        return session, _decode(self._decompress(body))

    def _page(self, id: int) -> _Page:
        if id not in self._pages:
            self._pages[id] = _Page(id, *self._read(id))
        return self._pages[id]

    def _page_holding(self, key: int) -> _Page:
        if (id := self.index.page_of(key)) is None:
            raise KeyError(key)
        return self._page(id)

    def _page_with_room(self, session: int, *, full: bool) -> _Page:
        query = "SELECT id FROM pages WHERE session = ? AND size < ? LIMIT 1"
        if (
            not full
            and session in self._sessions
            and (row := self._db.execute(query, (session, _PAGE_SIZE)).fetchone())
        ):
            page = self._page(row[0])
        else:
            self._last_id += 1
            if session not in self._sessions:
                self._sessions.add(session)
                self._new_sessions.add(session)
            page = self._pages[self._last_id] = _Page(self._last_id, session, ())
            self._new_pages.setdefault(session, []).append(page.id)
        self._filling[session] = page
        self._touch(page)
        return page
