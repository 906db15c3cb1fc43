"""Every observation ever counted, so that none counts twice and each can be revised.

They are kept in compressed pages, by session. Each page lists its keys apart, and the index from
key to page is built from those in memory. A row apiece would take four times the disk, and most
of the time of a first import.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import repeat

import msgspec
import zstandard

from agentteam.core.model.observation import Observation

_PAGE_SIZE = 256
_decode = msgspec.msgpack.Decoder(list[Observation]).decode
_decode_keys = msgspec.msgpack.Decoder(list[int]).decode


class _Page:
    __slots__ = ("id", "observations", "session")

    def __init__(self, id: int, session: int, observations: Iterable[Observation]) -> None:
        self.id, self.session = id, session
        self.observations = {each.key: each for each in observations}


class Observations:
    """Changes stay in memory until `save`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._compress = zstandard.ZstdCompressor(level=-1, write_checksum=True).compress
        self._decompress = zstandard.ZstdDecompressor().decompress
        self._last_id: int = db.execute("SELECT coalesce(max(id), 0) FROM pages").fetchone()[0]
        self._reset()

    def _reset(self) -> None:
        self._pages: dict[int, _Page] = {}
        self._changed: dict[int, _Page] = {}
        self._filling: dict[int, _Page] = {}  # by session
        self._new_pages: dict[int, list[int]] = {}
        self.changed_sessions: set[int] = set()

    @cached_property
    def index(self) -> dict[int, int]:
        """The page of each key."""
        index: dict[int, int] = {}
        for id, keys in self._db.execute("SELECT id, keys FROM pages"):
            index.update(zip(_decode_keys(keys), repeat(id)))
        return index

    @cached_property
    def _sessions(self) -> set[int]:
        return set(self.sessions())

    def get(self, key: int) -> Observation | None:
        id = self.index.get(key)
        return None if id is None else self._page(id).observations[key]

    def add(self, observation: Observation) -> None:
        page = self._filling.get(observation.session)
        if page is None or len(page.observations) >= _PAGE_SIZE:
            page = self._page_with_room(observation.session, full=page is not None)
        page.observations[observation.key] = observation
        self.index[observation.key] = page.id

    def replace(self, observation: Observation) -> None:
        page = self._page(self.index[observation.key])
        self._touch(page)
        if page.session == observation.session:
            page.observations[observation.key] = observation
        else:
            del page.observations[observation.key]
            self.add(observation)

    def of_session(self, session: int) -> list[Observation]:
        rows = self._db.execute("SELECT id FROM pages WHERE session = ?", (session,))
        ids = [id for (id,) in rows] + self._new_pages.get(session, [])
        return [each for id in ids for each in self._page(id).observations.values()]

    def sessions(self, *, detail_before: int | None = None) -> Iterator[int]:
        """Every saved session, or those that have detail from before a time."""
        if detail_before is None:
            rows = self._db.execute("SELECT DISTINCT session FROM pages")
        else:
            query = "SELECT DISTINCT session FROM pages WHERE detail_from < ?"
            rows = self._db.execute(query, (detail_before,))
        return (session for (session,) in rows.fetchall())

    def save(self) -> None:
        self._db.executemany(
            "REPLACE INTO pages VALUES (?, ?, ?, ?, ?, ?)", map(self._row, self._changed.values())
        )
        self._reset()

    def _row(self, page: _Page) -> tuple[int, int, int, int | None, bytes, bytes]:
        observations = list(page.observations.values())
        detail_from = min([each.at for each in observations if each.placement], default=None)
        body = self._compress(msgspec.msgpack.encode(observations))
        keys = msgspec.msgpack.encode(list(page.observations))
        return page.id, page.session, len(observations), detail_from, keys, body

    def _touch(self, page: _Page) -> None:
        self._changed[page.id] = page
        self.changed_sessions.add(page.session)

    def _page(self, id: int) -> _Page:
        if id not in self._pages:
            query = "SELECT session, body FROM pages WHERE id = ?"
            session, body = self._db.execute(query, (id,)).fetchone()
            self._pages[id] = _Page(id, session, _decode(self._decompress(body)))
        return self._pages[id]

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
            self._sessions.add(session)
            page = self._pages[self._last_id] = _Page(self._last_id, session, ())
            self._new_pages.setdefault(session, []).append(page.id)
        self._filling[session] = page
        self._touch(page)
        return page
