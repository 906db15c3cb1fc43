"""Delivery to the TSDB. A point is marked as owed in the transaction that revises it."""

import sqlite3
from collections.abc import Iterable

from ..tsdb.point_table import PointTable
from ..tsdb.port import Point, Reading, Selection, Tsdb
from ..tsdb.sqlite import transaction

_OWED = "JOIN outbox USING (series, at)"


def enqueue(db: sqlite3.Connection, table: PointTable, points: Iterable[Point]) -> None:
    """Only a point's latest revision is ever owed, so an outage cannot grow the outbox far."""
    db.executemany("REPLACE INTO outbox VALUES (?, ?, NULL)", table.put(points))


def with_host(point: Point, host: str) -> Point:
    return Point(point.measurement, (host, *point.labels[1:]), point.sample)


class Outbox:
    def __init__(self, db: sqlite3.Connection, tsdb: Tsdb, host: str) -> None:
        self._db, self._tsdb, self._host = db, tsdb, host

    def depth(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM outbox").fetchone()[0])

    def deliver(self) -> None:
        if owed := [with_host(point, self._host) for point in PointTable(self._db).select(_OWED)]:
            self._tsdb.write(owed)
            with transaction(self._db):
                self._db.execute("DELETE FROM outbox")

    def read(self, selection: Selection) -> Reading:
        return self._tsdb.read(selection)
