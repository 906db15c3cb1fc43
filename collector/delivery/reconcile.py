"""Taking over the totals that a TSDB has and the state lacks, as after the state was lost.

The logs behind such totals may be gone. A bucket that the logs fully account for follows the
logs. Any other is inherited: it stays as the TSDB has it, and only later calls are added.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator

from msgspec.structs import replace

from agentteam.collector.counting.recorder import CallRecorder
from agentteam.collector.counting.total_points import PointAccumulator
from agentteam.collector.state.outbox import enqueue
from agentteam.core.clock import BUCKET, bucket_of
from agentteam.core.model.observation import INHERITED, Observation
from agentteam.tsdb.port import Labels, Point
from agentteam.tsdb.schema import CALL_SUMS, GAUGES, MISS, USAGE, WRITER, Measurement, UsageSample

from .points import is_counted, read_points, revised, revision_of, sums_of, time_of, values_of

Bucket = tuple[str, int]  # a runtime and a time
_Contents = dict[tuple[Measurement, Labels], Point]


def take_over(recorder: CallRecorder, stored: list[Point], *, written_here: bool) -> None:
    """Inherit the buckets that the TSDB knows better, and outrank its revisions of the rest.

    Where this state has written before, an earlier revision is its own, and merely out of date.
    """
    theirs: dict[Bucket, _Contents] = defaultdict(dict)
    doubted, outranking = set(), []
    for point in stored:
        measurement = point.measurement
        sample = recorder.points.get(measurement, point.labels, time_of(point))
        own = point._replace(sample=sample) if sample else None
        foreign = own is None or (own != point and revision_of(own) <= revision_of(point))
        if foreign and measurement is not WRITER:
            values = values_of(sample) if sample else [0] * len(measurement.fields)
            if measurement in GAUGES:  # the later reading stands
                values = max(tuple(values), values_of(point.sample))
            outranking.append(revised(point, 1, values))
        if measurement in CALL_SUMS and any(sums_of(point)):
            theirs[_bucket_of(point)][measurement, point.labels] = point
            if foreign or not (written_here or own == point):
                doubted.add(_bucket_of(point))
    enqueue(recorder.state.db, recorder.points, outranking)
    lasts = {
        bucket: last
        for bucket in doubted
        if (last := _last_of(theirs[bucket])) > recorder.inherited.get(bucket, -1)
    }
    if lasts:
        _inherit(recorder, theirs, lasts)


def _inherit(
    recorder: CallRecorder, theirs: dict[Bucket, _Contents], lasts: dict[Bucket, int]
) -> None:
    """Replace this state's calls up to each bucket's `last` offset with the TSDB's totals."""
    until_last: dict[Bucket, _Contents] = defaultdict(dict)
    later = PointAccumulator(recorder.points)
    for bucket, call in _calls_in(recorder, lasts):
        if call.at % BUCKET > lasts[bucket] and is_counted(call) and not call.flags & INHERITED:
            later.count(call, -1)
    times = [at for _, at in lasts]
    own = read_points(recorder.points, CALL_SUMS, None, min(times), max(times) + BUCKET)
    for point in (*own, *later.settle()):
        until_last[_bucket_of(point)][point.measurement, point.labels] = point
    taken = {b: last for b, last in lasts.items() if not _covers(until_last[b], theirs[b])}
    for (runtime, at), last in taken.items():
        recorder.state.inherit(runtime, at, last)
        for sign, side in ((-1, until_last), (1, theirs)):
            for measurement, labels, sample in side[runtime, at].values():
                recorder.accumulator.add(measurement, labels, at, values_of(sample), sign)
    for _, call in _calls_in(recorder, taken):
        if recorder.is_inherited(call):
            recorder.observations.replace(replace(call, flags=call.flags | INHERITED))


def _calls_in(
    recorder: CallRecorder, buckets: Collection[Bucket]
) -> Iterator[tuple[Bucket, Observation]]:
    store, times = recorder.observations, [at for _, at in buckets]
    for session in store.sessions_between(min(times), max(times) + BUCKET) if times else ():
        for call in store.of_session(session):
            if (bucket := (call.runtime, bucket_of(call.at))) in buckets:
                yield bucket, call
        store.save()


def _covers(ours: _Contents, theirs: _Contents) -> bool:
    """Whether the logs account for a bucket. If they do, its misses can be found in them again."""
    return all(
        series in ours and all(map(int.__ge__, sums_of(ours[series]), sums_of(point)))
        for series, point in theirs.items()
        if point.measurement is not MISS
    )


def _last_of(contents: _Contents) -> int:
    usage = (point for point in contents.values() if point.measurement is USAGE)
    return max((UsageSample._make(point.sample).last for point in usage), default=-1)


def _bucket_of(point: Point) -> Bucket:
    return point.measurement.label(point.labels, "runtime"), time_of(point)
