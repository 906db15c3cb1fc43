"""Stores readings of subscription limits: for each window, the latest reading of each bucket."""

from collections.abc import Iterable

from agentteam.core import limits
from agentteam.core.clock import bucket_of
from agentteam.core.model.limit_reading import LimitReading
from agentteam.tsdb.point_table import PointTable
from agentteam.tsdb.port import Labels, Sample
from agentteam.tsdb.schema import LIMIT, PARTS_PER_PERCENT

from .total_points import NO_HOST, PointAccumulator, label_of

_Values = dict[tuple[Labels, int], Sample]  # by series and bucket


def unstored_readings(points: PointTable, readings: Iterable[LimitReading]) -> _Values:
    """Return the values of the readings that are later than what their buckets hold."""
    latest: _Values = {}
    series = set(points.series_of(LIMIT))
    for reading in readings:
        if 0 < reading.resets_at <= reading.at:  # a stale copy, repeated after its window ended
            continue
        labels = NO_HOST, reading.runtime, label_of(reading.name), str(reading.window_minutes)
        if labels not in series and len(series) >= limits.LIMIT_WINDOWS:
            continue
        series.add(labels)
        bucket, used = bucket_of(reading.at), round(reading.used_percent * PARTS_PER_PERCENT)
        values = reading.at - bucket + 1, used, reading.resets_at // 1000
        latest[labels, bucket] = max(values, latest.get((labels, bucket), ()))
    return {
        key: values
        for key, values in latest.items()
        if values > (points.get(LIMIT, *key) or ())[2:]
    }


def store_readings(accumulator: PointAccumulator, unstored: _Values) -> None:
    """Store what `unstored_readings` returned. Call it once in a transaction."""
    for (labels, bucket), values in unstored.items():
        accumulator.set(LIMIT, labels, bucket, values)
