"""Starting to write to a TSDB: it is given all of this host's history, and keeps its own.

A TSDB may already hold this host's totals, from a state that has been lost. Their logs may be
gone, so those buckets stay as they are, and only later calls are added to them.
"""

from collections import defaultdict

from msgspec.structs import replace

from ..evidence import quality
from ..evidence.errors import ProductError
from ..evidence.usage import INHERITED, UNCOUNTED
from ..tsdb.port import Labels, Point, Selection, Tsdb
from ..tsdb.schema import GAPS, USAGE, Measurement
from .books import Books
from .outbox import enqueue, with_host
from .tally import NO_HOST

_END_OF_TIME = 1 << 42
_MOST_POINTS = 20_000_000
_Buckets = dict[tuple[str, int], dict[tuple[Measurement, Labels], tuple[int, ...]]]


def read_totals(tsdb: Tsdb, host: str) -> list[Point]:
    points: list[Point] = []
    for measurement in (USAGE, GAPS):
        reading = tsdb.read(Selection(measurement, 0, _END_OF_TIME, {"host": host}, _MOST_POINTS))
        if reading.truncated:
            raise ProductError(f"the TSDB holds more points for the host {host} than can be read")
        for labels, samples in reading.series.items():
            points += (with_host(Point(measurement, labels, s), NO_HOST) for s in samples)
    return points


def resend_everything(books: Books) -> None:
    """Revisions skip one, to outrank what `withdrawn` may have left at the destination."""
    enqueue(books.db, books.points, [_raised(point, 2) for point in books.points.select("")])


def withdrawn(books: Books, host: str) -> list[Point]:
    """Zeros for every point, for a host label that is no longer used."""
    return [with_host(_zeroed(_raised(point, 1)), host) for point in books.points.select("")]


def adopt(books: Books, stored: list[Point]) -> None:
    """Take on the buckets that the TSDB knows better than this state does."""
    theirs = _by_bucket(stored)
    ours = _by_bucket(
        list(books.points.select("WHERE measurement IN (?, ?)", USAGE.name, GAPS.name))
    )
    outranking, taken = [], set()
    for bucket, points in theirs.items():
        own = ours.get(bucket, {})
        for (measurement, labels), sample in points.items():
            mine = own.get((measurement, labels), (sample[0], 0, *[0] * len(measurement.fields)))
            if mine[1] <= sample[1]:
                outranking.append(Point(measurement, labels, (*sample[:2], *mine[2:])))
        last = max((s[-1] for (m, _), s in points.items() if m is USAGE), default=-1)
        same = _values(points) == _values(own)
        if same or last <= books.inherited.get(bucket, -1):
            continue
        taken.add(bucket)
        books.inherited[bucket] = last
        books.db.execute("REPLACE INTO inherited VALUES (?, ?, ?)", (*bucket, last))
        for sign, side in ((-1, own), (1, points)):
            for (measurement, labels), sample in side.items():
                books.tally.add(measurement, labels, sample[0], sample[2:], sign)
    enqueue(books.db, books.points, [_raised(point, 1) for point in outranking])
    if taken:
        _recount(books, taken)


def _recount(books: Books, buckets: set[tuple[str, int]]) -> None:
    for session in books.observations.sessions():
        for each in books.observations.of_session(session):
            if (each.runtime, each.at - each.at % USAGE.step) not in buckets:
                continue
            if books.is_inherited(each):
                books.observations.replace(replace(each, flags=each.flags | INHERITED))
            elif not each.flags & UNCOUNTED and (
                each.kind != "none" or each.flags & quality.ANY_GAP
            ):
                books.tally.count(each, 1)
        books.observations.save()


def _by_bucket(points: list[Point]) -> _Buckets:
    buckets: _Buckets = defaultdict(dict)
    for measurement, labels, sample in points:
        runtime = labels[measurement.labels.index("runtime")]
        buckets[runtime, sample[0]][measurement, labels] = sample
    return buckets


def _values(points: dict[tuple[Measurement, Labels], tuple[int, ...]]) -> dict[object, object]:
    return {series: sample[2:] for series, sample in points.items() if any(sample[2:8])}


def _raised(point: Point, by: int) -> Point:
    at, revision, *values = point.sample
    return point._replace(sample=(at, min(revision + by, point.measurement.step - 1), *values))


def _zeroed(point: Point) -> Point:
    return point._replace(sample=(*point.sample[:2], *[0] * len(point.measurement.fields)))
