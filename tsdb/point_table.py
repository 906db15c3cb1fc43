"""Points in SQLite. The embedded back end and the collector's running totals both use it."""

import sqlite3
from collections.abc import Iterable, Iterator

import msgspec

from .port import Labels, Point, Reading, Sample, Selection
from .schema import MEASUREMENTS, RETENTION_LABEL, Family, Measurement

TABLES = """
CREATE TABLE series (
    id INTEGER PRIMARY KEY, measurement TEXT, retention TEXT, labels BLOB,
    UNIQUE (measurement, labels)
);
CREATE TABLE points (
    series INTEGER, at INTEGER, revision INTEGER, sample BLOB, PRIMARY KEY (series, at)
) WITHOUT ROWID
"""

_encode = msgspec.msgpack.encode
_decode_labels = msgspec.msgpack.Decoder(Labels).decode
_decode_sample = msgspec.msgpack.Decoder(Sample).decode


class PointTable:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._ids: dict[str, dict[Labels, int]] = {}

    def forget(self) -> None:
        """Drop what is cached, after a rollback."""
        self._ids.clear()

    def series_of(self, measurement: Measurement) -> dict[Labels, int]:
        if measurement.name not in self._ids:
            rows = self._db.execute(
                "SELECT labels, id FROM series WHERE measurement = ?", (measurement.name,)
            )
            self._ids[measurement.name] = {_decode_labels(labels): id for labels, id in rows}
        return self._ids[measurement.name]

    def get(self, measurement: Measurement, labels: Labels, at: int) -> Sample | None:
        if (series := self.series_of(measurement).get(labels)) is None:
            return None
        query = "SELECT sample FROM points WHERE series = ? AND at = ?"
        row = self._db.execute(query, (series, at)).fetchone()
        return _decode_sample(row[0]) if row else None

    def put(self, points: Iterable[Point]) -> list[tuple[int, int]]:
        """Keep each point unless a higher revision is there. Returns their (series, time)."""
        rows = [
            (self._series_id(measurement, labels), sample[0], sample[1], _encode(sample))
            for measurement, labels, sample in points
        ]
        self._db.executemany(
            "INSERT INTO points VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
            " revision = excluded.revision, sample = excluded.sample"
            " WHERE excluded.revision >= revision",
            rows,
        )
        return [row[:2] for row in rows]

    def read(self, selection: Selection) -> Reading:
        measurement, start, end, match, left = selection
        wanted = [(measurement.labels.index(name), value) for name, value in match.items()]
        query = "SELECT sample FROM points WHERE series = ? AND at >= ? AND at < ? LIMIT ?"
        found: dict[Labels, list[Sample]] = {}
        for labels, series in self.series_of(measurement).items():
            if any(labels[index] != value for index, value in wanted):
                continue
            rows = self._db.execute(query, (series, start, end, left + 1)).fetchall()
            if samples := [_decode_sample(sample) for (sample,) in rows[:left]]:
                found[labels] = samples
            left -= len(rows)
            if left < 0:
                return Reading(found, truncated=True)
        return Reading(found)

    def select(self, rest_of_query: str, *parameters: object) -> Iterator[Point]:
        """The points that a join or filter over `points` and `series` picks."""
        query = "SELECT measurement, labels, sample FROM points JOIN series ON id = points.series"
        for name, labels, sample in self._db.execute(f"{query} {rest_of_query}", parameters):
            yield Point(MEASUREMENTS[name], _decode_labels(labels), _decode_sample(sample))

    def delete(self, family: Family, before: int) -> bool:
        """Returns whether anything was there to delete."""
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
        if labels not in known:
            (known[labels],) = self._db.execute(
                "INSERT INTO series (measurement, retention, labels) VALUES (?, ?, ?) RETURNING id",
                (measurement.name, RETENTION_LABEL[measurement.family], _encode(labels)),
            ).fetchone()
        return known[labels]
