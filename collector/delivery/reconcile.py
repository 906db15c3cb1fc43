"""Starting to write to a TSDB: it is given all of this host's history, and keeps its own.

A TSDB may already hold this host's totals, from a state that has been lost. Their logs may be
gone, so those buckets stay as they are, and only later calls are added to them.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from agentteam.collector.counting.recorder import CallRecorder
from agentteam.collector.counting.total_points import NO_HOST, PointAccumulator
from agentteam.collector.state.database import read_note, write_note
from agentteam.collector.state.outbox import enqueue, with_host
from agentteam.core.clock import END_OF_TIME, bucket_of
from agentteam.core.errors import ProductError
from agentteam.core.model import quality
from agentteam.core.model.observation import INHERITED, UNCOUNTED, Observation
from agentteam.tsdb.port import Labels, Point, Reader, Sample, Selection
from agentteam.tsdb.schema import GAPS, USAGE, WRITER, Measurement

_MOST_POINTS = 20_000_000
_Bucket = tuple[str, int]  # a runtime and a time
_Contents = dict[tuple[Measurement, Labels], Sample]


class Destination(NamedTuple):
    identity: str
    detail_identity: str
    host: str


def read_points(
    reader: Reader,
    measurements: Iterable[Measurement],
    host: str | None,
    start: int = 0,
    end: int = END_OF_TIME,
) -> list[Point]:
    """One host's points, without that label; or with None every host's, with it."""
    points: list[Point] = []
    match = {} if host is None else {"host": host}
    for measurement in measurements:
        reading = reader.read(Selection(measurement, start, end, match, _MOST_POINTS))
        if reading.truncated:
            raise ProductError("the TSDB holds more of this host's points than can be read")
        for labels, samples in reading.series.items():
            labels = labels if host is None else (NO_HOST, *labels[1:])
            points += (Point(measurement, labels, sample) for sample in samples)
    return points


def last_destination(db: sqlite3.Connection) -> Destination | None:
    return read_note(db, "destination", Destination)


def former_hosts(db: sqlite3.Connection, destination: Destination) -> list[str]:
    """Labels under which this store still has what is now sent under another."""
    visited = _visited(db)
    return [h for store, h in visited if store == destination.identity and h != destination.host]


def forget_host(db: sqlite3.Connection, destination: Destination, host: str) -> None:
    write_note(db, "visited", list(_visited(db) - {(destination.identity, host)}))


def arrive(
    recorder: CallRecorder, destination: Destination, epoch: str, stored: list[Point]
) -> None:
    """`stored` are the totals that the destination has for this host."""
    db, place = recorder.db, (destination.identity, destination.host)
    signed = epoch in _last_signed(stored)
    adopt(recorder, stored, written_here=signed or place in _visited(db))
    if last_destination(db) is not None:  # else every point is owed already
        # Revisions skip one, to outrank what `withdrawn` may have left there.
        enqueue(db, recorder.points, [_raised(point, 2) for point in recorder.points.select("")])
    write_note(db, "visited", list({*_visited(db), place}))
    write_note(db, "destination", destination)


def has_twin(stored: list[Point], epoch: str) -> bool:
    """Whether another state has written under this label since this one last signed."""
    signed = _last_signed(stored)
    return epoch in signed and signed[epoch] < max(signed.values())


def as_one_host(db: sqlite3.Connection, identity: str, stored: list[Point]) -> list[Point]:
    """For a store that only this machine writes, whose label may have changed with its name."""
    write_note(db, "visited", list({*_visited(db), *((identity, p.labels[0]) for p in stored)}))
    merged: dict[tuple[Measurement, Labels, int], Sample] = {}
    for measurement, labels, sample in stored:
        key = measurement, (NO_HOST, *labels[1:]), sample[0]
        other = merged.get(key, sample)
        merged[key] = (sample[0], max(sample[1], other[1]), *max(sample[2:], other[2:]))
    return [
        Point(measurement, labels, sample) for (measurement, labels, _), sample in merged.items()
    ]


def withdrawn(recorder: CallRecorder, stored: list[Point], host: str) -> list[Point]:
    """Zeros for the points that this state has, under a label that it no longer uses."""
    zeros = []
    for measurement, labels, (at, revision, *values) in stored:
        if any(values) and (own := recorder.points.get(measurement, labels, at)):
            sample = at, max(own[1] - 1, revision), *[0] * len(values)
            zeros.append(with_host(_raised(Point(measurement, labels, sample), 1), host))
    return zeros


def adopt(recorder: CallRecorder, stored: list[Point], *, written_here: bool) -> None:
    """Take on the buckets that the TSDB knows better than this state does.

    Where this state has written before, an earlier revision is its own, and merely out of date.
    """
    theirs: dict[_Bucket, _Contents] = defaultdict(dict)
    doubted, outranking = set(), []
    for point in stored:
        measurement, labels, sample = point
        own = recorder.points.get(measurement, labels, sample[0])
        foreign = own is None or (own != sample and own[1] <= sample[1])
        if foreign and measurement is not WRITER:
            values = own[2:] if own else [0] * len(measurement.fields)
            outranking.append(Point(measurement, labels, (*sample[:2], *values)))
        if measurement in (USAGE, GAPS) and any(_counts(sample)):
            theirs[_bucket_of(point)][measurement, labels] = sample
            if foreign or not (written_here or own == sample):
                doubted.add(_bucket_of(point))
    enqueue(recorder.db, recorder.points, [_raised(point, 1) for point in outranking])
    lasts = {
        bucket: last
        for bucket in doubted
        if (last := _last_of(theirs[bucket])) > recorder.inherited.get(bucket, -1)
    }
    if lasts:
        _inherit(recorder, theirs, lasts)


def _inherit(
    recorder: CallRecorder, theirs: dict[_Bucket, _Contents], lasts: dict[_Bucket, int]
) -> None:
    ours: dict[_Bucket, _Contents] = defaultdict(dict)
    for point in recorder.points.select("WHERE measurement IN (?, ?)", USAGE.name, GAPS.name):
        ours[_bucket_of(point)][point.measurement, point.labels] = point.sample
    later = PointAccumulator(recorder.points)
    for bucket, each in _observations(recorder, lasts):
        if each.at - bucket[1] > lasts[bucket] and _is_counted(each):
            later.count(each, -1)
    until_last = {bucket: dict(ours[bucket]) for bucket in lasts}
    for point in later.settle():
        until_last[_bucket_of(point)][point.measurement, point.labels] = point.sample
    # Where the logs account for all that the TSDB has, they stay in charge, and can revise it.
    taken = {b: last for b, last in lasts.items() if not _covers(until_last[b], theirs[b])}
    for bucket, last in taken.items():
        recorder.inherited[bucket] = last
        recorder.db.execute("REPLACE INTO inherited VALUES (?, ?, ?)", (*bucket, last))
        for sign, side in ((-1, until_last[bucket]), (1, theirs[bucket])):
            for (measurement, labels), sample in side.items():
                recorder.accumulator.add(measurement, labels, sample[0], sample[2:], sign)
    for _, each in _observations(recorder, taken):
        if recorder.is_inherited(each):
            recorder.observations.replace(replace(each, flags=each.flags | INHERITED))


def _observations(
    recorder: CallRecorder, buckets: dict[_Bucket, int]
) -> Iterator[tuple[_Bucket, Observation]]:
    for session in recorder.observations.sessions() if buckets else ():
        for each in recorder.observations.of_session(session):
            if (bucket := (each.runtime, bucket_of(each.at))) in buckets:
                yield bucket, each
        recorder.observations.save()


def _is_counted(each: Observation) -> bool:
    says_something = each.kind != "none" or each.flags & quality.ANY_GAP
    return bool(says_something and not each.flags & (UNCOUNTED | INHERITED))


def _covers(ours: _Contents, theirs: _Contents) -> bool:
    return all(
        series in ours and all(map(int.__ge__, _counts(ours[series]), _counts(sample)))
        for series, sample in theirs.items()
    )


def _counts(sample: Sample) -> Sample:
    """The values of a point of totals, without USAGE's `last`."""
    return sample[2:8]


def _last_of(contents: _Contents) -> int:
    return max((sample[-1] for (m, _), sample in contents.items() if m is USAGE), default=-1)


def _bucket_of(point: Point) -> _Bucket:
    return point.labels[point.measurement.labels.index("runtime")], point.sample[0]


def _last_signed(stored: list[Point]) -> dict[str, int]:
    marks = ((p.sample[0], p.labels[1]) for p in stored if p.measurement is WRITER and p.sample[2])
    return {epoch: at for at, epoch in sorted(marks)}


def _visited(db: sqlite3.Connection) -> set[tuple[str, str]]:
    return set(read_note(db, "visited", list[tuple[str, str]]) or ())


def _raised(point: Point, by: int) -> Point:
    at, revision, *values = point.sample
    return point._replace(sample=(at, min(revision + by, point.measurement.step - 1), *values))
