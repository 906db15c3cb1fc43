"""The queue of points that the TSDB has not confirmed. A point joins it when it is revised."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agentteam.core.clock import HOUR, MINUTE
from agentteam.tsdb.point_table import PointTable
from agentteam.tsdb.port import Point
from agentteam.tsdb.schema import RETENTION_LABEL, Family, Measurement

# The server may lose what it accepted in the seconds before a crash, even after showing it.
CONFIRM_AFTER = MINUTE
# A point that was sent and then not found this often is tried only once an hour.
MOST_MISSES = 3
_OF_FAMILY = "series IN (SELECT id FROM series WHERE retention = ?)"
_PENDING = "WHERE (series, at) IN (SELECT series, at FROM outbox {}) ORDER BY series, at"
_UNREVISED = (
    "series = ?1 AND at = ?2 AND (SELECT revision FROM points WHERE series = ?1 AND at = ?2) = ?3"
)


class Depth(NamedTuple):
    """How many points wait, by what they wait for."""

    unsent: int
    unconfirmed: int
    refused: int


def enqueue(db: sqlite3.Connection, table: PointTable, points: Iterable[Point]) -> None:
    """Store points and queue them. Only the latest revision waits, so an outage queues little."""
    db.executemany("REPLACE INTO outbox VALUES (?, ?, NULL, 0)", table.put(points))


def with_host(point: Point, host: str) -> Point:
    return Point(point.measurement, (host, *point.labels[1:]), point.sample)


class Outbox:
    """The `outbox` table. The host label is added at send time.

    If a point changes while its write is in flight, it stays queued, and is sent again.
    """

    def __init__(self, db: sqlite3.Connection, table: PointTable) -> None:
        self._db, self._table = db, table

    def depth(self) -> Depth:
        query = (
            "SELECT count(*) FILTER (WHERE misses < ?1 AND sent_at IS NULL),"
            " count(sent_at) FILTER (WHERE misses < ?1), count(*) FILTER (WHERE misses >= ?1)"
            " FROM outbox"
        )
        return Depth._make(self._db.execute(query, (MOST_MISSES,)).fetchone())

    def everything(self) -> Iterator[Point]:
        """Yield the queued points as they are read. The state must not change meanwhile."""
        return self._table.select(_PENDING.format(""))

    def unsent(self, measurement: Measurement, after: Point | None, most: int) -> list[Point]:
        """Return the next unsent points. The order is fixed, so that a pass over them ends."""
        return self._select(
            "WHERE (series, at) > (?, ?) AND sent_at IS NULL"
            " AND (SELECT measurement FROM series WHERE id = series) = ?"
            " ORDER BY series, at LIMIT ?",
            *next(self._rows([after] if after else []), (0, 0))[:2],
            measurement.name,
            most,
        )

    def unsent_times(self, measurements: Iterable[Measurement]) -> set[int]:
        """Return the times at which these measurements have unsent points."""
        names = [measurement.name for measurement in measurements]
        query = (
            "SELECT DISTINCT at FROM outbox WHERE sent_at IS NULL AND series IN"
            f" (SELECT id FROM series WHERE measurement IN ({','.join('?' * len(names))}))"
        )
        return {at for (at,) in self._db.execute(query, names)}

    def to_confirm(self, measurement: Measurement, now: int, most: int) -> list[Point]:
        """Return the oldest points that were sent long enough ago to be read back."""
        return self._select(
            "WHERE series IN (SELECT id FROM series WHERE measurement = ?)"
            " AND abs(? - sent_at) >= CASE WHEN misses < ? THEN ? ELSE ? END ORDER BY at LIMIT ?",
            *(measurement.name, now, MOST_MISSES, CONFIRM_AFTER, HOUR, most),
        )

    def holds_all(self, points: Iterable[Point]) -> bool:
        """Return whether every point is queued, at this revision."""
        query = f"SELECT 1 FROM outbox WHERE {_UNREVISED}"
        return all(self._db.execute(query, row).fetchone() for row in self._rows(points))

    def enqueue(self, points: Iterable[Point]) -> None:
        """Queue points that are already stored."""
        rows = (row[:2] for row in self._rows(points))
        self._db.executemany("INSERT OR IGNORE INTO outbox VALUES (?, ?, NULL, 0)", rows)

    def mark_sent(self, points: Iterable[Point], now: int) -> None:
        rows = ((*row, now) for row in self._rows(points))
        self._db.executemany(f"UPDATE outbox SET sent_at = ?4 WHERE {_UNREVISED}", rows)

    def mark_missed(self, points: Iterable[Point]) -> None:
        query = f"UPDATE outbox SET sent_at = NULL, misses = misses + 1 WHERE {_UNREVISED}"
        self._db.executemany(query, self._rows(points))

    def mark_delivered(self, points: Iterable[Point]) -> None:
        self._db.executemany(f"DELETE FROM outbox WHERE {_UNREVISED}", self._rows(points))

    def clear(self) -> None:
        self._db.execute("DELETE FROM outbox")

    def drop(self, family: Family, before: int) -> int:
        query = f"DELETE FROM outbox WHERE at < ? AND {_OF_FAMILY}"
        return self._db.execute(query, (before, RETENTION_LABEL[family])).rowcount

    def shed(self, family: Family, bound: int) -> bool:
        """Drop a family's oldest points for as long as there are more than `bound` in all."""
        query = (
            "DELETE FROM outbox WHERE (series, at) IN"
            f" (SELECT series, at FROM outbox WHERE {_OF_FAMILY} ORDER BY at LIMIT ?)"
        )
        excess = sum(self.depth()) - bound
        return (
            excess > 0 and self._db.execute(query, (RETENTION_LABEL[family], excess)).rowcount > 0
        )

    def _select(self, picking: str, *parameters: object) -> list[Point]:
        return list(self._table.select(_PENDING.format(picking), *parameters))

    def _rows(self, points: Iterable[Point]) -> Iterator[tuple[int, int, int]]:
        for measurement, labels, sample in points:
            if (series := self._table.series_of(measurement).get(labels)) is not None:
                yield series, sample[0], sample[1]
