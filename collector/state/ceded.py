"""What this state leaves to other writers on a TSDB server, because they count the same calls."""

import sqlite3
from typing import NamedTuple

import msgspec

from agentteam.tsdb.port import Labels


class Claim(NamedTuple):
    """A stretch of consecutive calls of one session, within one bucket."""

    first: int  # the first call's offset in the bucket, in ms
    last: int
    calls: int
    first_mark: int  # tells the first call from another one of the same millisecond
    last_mark: int
    marks: int  # the sum of all the calls' marks


class Amount(NamedTuple):
    """The part of one of this state's points that another host, or writer, counts."""

    host: str
    measurement: str
    labels: Labels
    values: tuple[int, ...]


class CededBucket(msgspec.Struct, array_like=True):
    """One bucket's overlap with other writers."""

    amounts: list[Amount] = []
    shared: list[Claim] = []  # stretches that another writer is known to have too
    contested_at: int = 0  # since when another writer has claimed calls that this one keeps


_decode = msgspec.msgpack.Decoder(CededBucket).decode


class Ceded:
    """The `ceded` table. A bucket that overlaps with no other writer's has no row."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def between(self, start: int, end: int) -> dict[int, CededBucket]:
        query = "SELECT bucket, body FROM ceded WHERE bucket >= ? AND bucket < ?"
        return {bucket: _decode(body) for bucket, body in self._db.execute(query, (start, end))}

    def put(self, bucket: int, ceded: CededBucket) -> None:
        if ceded == CededBucket():
            self._db.execute("DELETE FROM ceded WHERE bucket = ?", (bucket,))
        else:
            body = msgspec.msgpack.encode(ceded)
            self._db.execute("REPLACE INTO ceded VALUES (?, ?)", (bucket, body))

    def delete(self, before: int) -> None:
        self._db.execute("DELETE FROM ceded WHERE bucket < ?", (before,))
