"""Points in SQLite. The embedded back end and the collector's running totals both use it."""

import sqlite3
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

import msgspec

from agentteam.core.clock import DAY, END_OF_TIME

from .port import Labels, Point, ReadResult, Sample, Selection
from .schema import MEASUREMENTS, RETENTION_LABEL, Family, Measurement

TABLES = """
CREATE TABLE series (id INTEGER PRIMARY KEY, measurement TEXT, retention TEXT, labels BLOB);
CREATE INDEX series_by_measurement ON series (measurement);
CREATE TABLE points (
    series INTEGER, at INTEGER, revision INTEGER, sample BLOB, checksum INTEGER,
    PRIMARY KEY (series, at)
) WITHOUT ROWID
"""

_WINDOW = 64 * DAY

_encode = msgspec.msgpack.encode
_decode_labels = lru_cache(maxsize=64)(msgspec.msgpack.Decoder(Labels).decode)
_decode_sample = msgspec.msgpack.Decoder(Sample).decode


class ChecksumError(ValueError):
    """A stored row is not what was written."""


def _checked(seed: int, rows: Iterable[tuple[bytes, int]]) -> list[Sample]:
    """Decode samples and verify them, since SQLite does not notice changed bytes in a row.

    `seed` is the checksum of their series' labels, as stored.
    """
    samples = []
    for sample, checksum in rows:
        if crc32(sample, seed) != checksum:
            raise ChecksumError("a stored point fails its checksum")
        samples.append(_decode_sample(sample))
    return samples


class PointTable:
    """The latest revision of each point. Labels that were stored short are read padded."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._ids: dict[str, dict[Labels, int]] = {}
        self._seeds: dict[int, int] = {}  # by series

    def forget(self) -> None:
        """Drop what is cached, after a rollback."""
        self._ids.clear()

    def series_of(self, measurement: Measurement) -> dict[Labels, int]:
        """The id of each series of a measurement."""
        if measurement.name not in self._ids:
            rows = self._db.execute(
                "SELECT labels, id FROM series WHERE measurement = ?", (measurement.name,)
            )
            ids = {}
            for labels, id in rows:
                ids[measurement.padded(_decode_labels(labels))] = id
                self._seeds[id] = crc32(labels)
            self._ids[measurement.name] = ids
        return self._ids[measurement.name]

    def get(self, measurement: Measurement, labels: Labels, at: int) -> Sample | None:
        if (series := self.series_of(measurement).get(measurement.padded(labels))) is None:
            return None
        query = "SELECT sample, checksum FROM points WHERE series = ? AND at = ?"
        rows = self._db.execute(query, (series, at)).fetchall()
        return _checked(self._seeds[series], rows)[0] if rows else None

    def put(self, points: Iterable[Point]) -> list[tuple[int, int]]:
        """Keep each point unless a higher revision is there. Returns their (series, time)."""
        rows = []
        for measurement, labels, sample in points:
            series, blob = self._series_id(measurement, labels), _encode(sample)
            rows.append((series, sample[0], sample[1], blob, crc32(blob, self._seeds[series])))
        self._db.executemany(
            "INSERT INTO points VALUES (?, ?, ?, ?, ?) ON CONFLICT (series, at) DO UPDATE"
            " SET revision = excluded.revision, sample = excluded.sample,"
            " checksum = excluded.checksum WHERE excluded.revision >= revision",
            rows,
        )
        return [row[:2] for row in rows]

    def read(self, selection: Selection) -> ReadResult:
        measurement, start, end, match, left = selection
        wanted = [(measurement.labels.index(name), value) for name, value in match.items()]
        query = (
            "SELECT sample, checksum FROM points WHERE series = ? AND at >= ? AND at < ? LIMIT ?"
        )
        found: dict[Labels, list[Sample]] = {}
        for labels, series in self.series_of(measurement).items():
            if any(labels[index] != value for index, value in wanted):
                continue
            rows = self._db.execute(query, (series, start, end, left + 1)).fetchall()
            if rows and left:
                found[labels] = _checked(self._seeds[series], rows[:left])
            left -= len(rows)
            if left < 0:
                return ReadResult(found, truncated=True)
        return ReadResult(found)

    def select(self, rest_of_query: str, *parameters: object) -> Iterator[Point]:
        """The points that a join or filter over `points` and `series` picks."""
        query = "SELECT measurement, labels, sample, checksum FROM points"
        query += f" JOIN series ON id = points.series {rest_of_query}"
        for name, labels, blob, checksum in self._db.execute(query, parameters):
            (sample,) = _checked(crc32(labels), [(blob, checksum)])
            measurement = MEASUREMENTS[name]
            yield Point(measurement, measurement.padded(_decode_labels(labels)), sample)

    def of(self, measurements: Iterable[Measurement]) -> Iterator[Point]:
        """Every point of these measurements."""
        names = [measurement.name for measurement in measurements]
        return self.select(f"WHERE measurement IN ({','.join('?' * len(names))})", *names)

    def windows(self, start: int = 0) -> list[tuple[int, int]]:
        """Divide all time from `start` into ranges, each with at most 64 days that have points.

        Work on all of a history goes window by window, since years of it would fill the memory.
        """
        rows = self._db.execute("SELECT DISTINCT at / ? FROM points", (_WINDOW,))
        edges = sorted(edge for (number,) in rows if (edge := number * _WINDOW) > start)
        return list(pairwise([start, *edges, END_OF_TIME]))

    def check(self) -> None:
        """Raise ChecksumError if any point is not as it was written."""
        query = "SELECT labels, sample, checksum FROM points JOIN series ON id = series"
        for labels, sample, checksum in self._db.execute(query):
            _checked(crc32(labels), [(sample, checksum)])

    def digest(self) -> tuple[int, int]:
        """The number of points and the sum of their revisions: any write or loss changes one."""
        query = "SELECT count(*), coalesce(sum(revision), 0) FROM points"
        count, revisions = self._db.execute(query).fetchone()
        return count, revisions

    def delete(self, family: Family, before: int) -> bool:
        """Delete a family's points from before a time. Returns whether there were any."""
        deleted = self._db.execute(
            "DELETE FROM points WHERE at < ?"
            " AND series IN (SELECT id FROM series WHERE retention = ?)",
            (before, RETENTION_LABEL[family]),
        ).rowcount
        if deleted:
            self._db.execute(
                "DELETE FROM series WHERE NOT EXISTS (SELECT 1 FROM points WHERE series = id)"
            )
            self.forget()
        return bool(deleted)

    def _series_id(self, measurement: Measurement, labels: Labels) -> int:
        known = self.series_of(measurement)
        if labels not in known and (labels := measurement.padded(labels)) not in known:
            blob = _encode(labels)
            row = measurement.name, RETENTION_LABEL[measurement.family], blob
            query = "INSERT INTO series (measurement, retention, labels) VALUES (?, ?, ?)"
            known[labels] = self._db.execute(query, row).lastrowid or 0
            self._seeds[known[labels]] = crc32(blob)
        return known[labels]
