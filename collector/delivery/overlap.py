"""Counting a call once on a server, however many machines have its log.

Before a bucket is sent, it is compared with the other writers' claims (claims.py). Calls that
another writer already claims are ceded: this writer sends its points without them (shares.py).
comparisons.py decides when that happens.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from zlib import crc32

from agentteam.collector.counting.recorder import CallRecorder
from agentteam.collector.counting.total_points import NO_HOST, PointAccumulator
from agentteam.collector.state.ceded import Amount, Ceded, CededBucket, Claim
from agentteam.collector.state.outbox import CONFIRM_AFTER, enqueue
from agentteam.core.clock import BUCKET, DAY, HOUR, bucket_of
from agentteam.core.model.observation import INHERITED, Observation
from agentteam.tsdb.port import Point
from agentteam.tsdb.schema import (
    CALL_SUMS,
    CLAIM,
    MEASUREMENTS,
    USAGE,
    UsageLabels,
    UsageSample,
)

from .claims import Call, Chains, claim_of, mark_of
from .points import is_counted, read_points, revised, sums_of, time_of, values_of
from .server import Server
from .writer_series import Source, read_by_source

# Of two writers that claim one call, the one with the greater labels gives way at once. The other
# gives way after this long, since its rival may never run again.
_GIVE_WAY_AFTER = 3 * CONFIRM_AFTER
_LONGEST_READ = 30 * DAY
_NO_CLAIM = (0,) * len(CLAIM.fields)
_Theirs = dict[Source, list[Point]]


def compare(server: Server, buckets: Iterable[int]) -> set[int]:
    """Work out this writer's share of each bucket. Return the buckets that are still contested."""
    contested: set[int] = set()
    floor, tsdb = server.floor("totals"), server.tsdb
    ranges = list(_ranges(sorted(bucket for bucket in buckets if bucket >= floor)))
    if ranges and (not server.has_compared or ranges[0][0] < server.now() - HOUR):
        tsdb.flush()  # the machine that these logs came from may have sent them a moment ago
        server.has_compared = True
    for chosen in ranges:
        start, end = chosen[0], chosen[-1] + BUCKET
        others = read_by_source(tsdb, [CLAIM], start, end)
        for source, points in read_by_source(tsdb, [USAGE], start, end, writer="").items():
            others[source] += points
        with server.writing() as recorder:
            for source in server.own_sources():
                others.pop(source, None)
            comparison = _Comparison(recorder, server.source, server.now(), start, end)
            theirs = _by_bucket(others)
            contested.update(b for b in chosen if comparison.divide(b, theirs.get(b, {})))
    return contested


def _ranges(buckets: list[int]) -> Iterator[list[int]]:
    """Group sorted buckets into the ranges that are worth one read each."""
    group: list[int] = []
    for bucket in buckets:
        if group and (bucket - group[-1] > 3 * DAY or bucket - group[0] > _LONGEST_READ):
            yield group
            group = []
        group.append(bucket)
    if group:
        yield group


def _by_bucket(others: _Theirs) -> dict[int, _Theirs]:
    found: dict[int, _Theirs] = defaultdict(lambda: defaultdict(list))
    for source, points in sorted(others.items()):
        for point in points:
            if any(sums_of(point)):
                found[time_of(point)][source].append(point)
    return found


class _Comparison:
    """This state's side of one range of buckets, within one transaction."""

    def __init__(
        self, recorder: CallRecorder, source: Source, now: int, start: int, end: int
    ) -> None:
        self._recorder, self._source, self._now = recorder, source, now
        self._table = Ceded(recorder.state.db)
        self._ceded = self._table.between(start, end)
        self._observations: dict[int, list[Observation]] = defaultdict(list)
        for observation in filter(is_counted, recorder.observations.between(start, end)):
            self._observations[bucket_of(observation.at)].append(observation)
        self._inherited: dict[int, dict[str, int]] = defaultdict(dict)
        for (runtime, bucket), last in recorder.inherited.items():
            if start <= bucket < end:
                self._inherited[bucket][runtime] = last
        self._points: dict[int, list[Point]] = defaultdict(list)
        measurements = (CLAIM, *CALL_SUMS) if self._inherited else (CLAIM,)
        for point in read_points(recorder.points, measurements, NO_HOST, start, end):
            self._points[time_of(point)].append(point)

    def divide(self, bucket: int, theirs: _Theirs) -> bool:
        """Cede what others count, and claim the rest. Return whether a claim is contested."""
        before = self._ceded.get(bucket, CededBucket())
        inherited = {
            runtime: self._inherited_points(bucket, runtime) for runtime in self._inherited[bucket]
        }
        stand_ins = [self._stand_in(bucket, *item) for item in inherited.items()]
        chains = Chains(self._observations[bucket], stand_ins)
        claims = _claims_in(self._points[bucket])
        held = {call for claim in claims for call in chains.covered_by(claim)} if theirs else set()
        keeps_claim = (
            not before.contested_at or abs(self._now - before.contested_at) < _GIVE_WAY_AFTER
        )

        hosts: dict[Call, str] = {}  # of the writer that counts each ceded call
        shared = {(claim.first, claim.first_mark): claim for claim in before.shared}
        contested = False
        for source, points in theirs.items():
            host, _ = source
            if not (their_claims := _claims_in(points)):
                hosts |= dict.fromkeys(chains.covered_by_points(map(_named, points)), host)
            for claim in their_claims:
                calls = chains.covered_by(claim, before.shared)
                if keeps_claim and self._source < source and not held.isdisjoint(calls):
                    contested = True
                    calls = [call for call in calls if call not in held]
                elif calls:
                    stretch = claim_of(calls)
                    shared[stretch.first, stretch.first_mark] = stretch
                hosts |= dict.fromkeys(calls, host)

        self._publish(bucket, chains.claims(lambda call: call not in hosts))
        contested_at = (before.contested_at or self._now) if contested else 0
        amounts = sorted(self._amounts(hosts, inherited))
        self._save(bucket, before, CededBucket(amounts, sorted(shared.values()), contested_at))
        return contested

    def _stand_in(self, bucket: int, runtime: str, points: list[Point]) -> Call:
        """Return one call that stands for the totals that a runtime's bucket inherited."""
        tokens = sum(sum(sums_of(point)) for point in points if point.measurement is USAGE)
        mark = mark_of(tokens, crc32(runtime.encode()))
        return Call(self._inherited[bucket][runtime], mark, runtime)

    def _inherited_points(self, bucket: int, runtime: str) -> list[Point]:
        """Return what a runtime's bucket holds beyond the calls that this state counted."""
        sums = PointAccumulator(None)
        for measurement, labels, sample in self._points[bucket]:
            if measurement is not CLAIM and measurement.label(labels, "runtime") == runtime:
                sums.add(measurement, labels, bucket, values_of(sample))
        for observation in self._observations[bucket]:
            if observation.runtime == runtime and not observation.flags & INHERITED:
                sums.count(observation, -1)
        return sums.settle()

    def _amounts(
        self, hosts: Mapping[Call, str], inherited: Mapping[str, list[Point]]
    ) -> Iterator[Amount]:
        by_host: dict[str, PointAccumulator] = {}
        for call, host in hosts.items():
            if (sums := by_host.get(host)) is None:
                sums = by_host[host] = PointAccumulator(None)
            if call.observation is None:
                for point in inherited[call.runtime]:
                    sums.add(
                        point.measurement, point.labels, time_of(point), values_of(point.sample)
                    )
            elif not call.observation.flags & INHERITED:
                sums.count(call.observation, 1)
        for host, sums in by_host.items():
            for point in sums.settle():
                yield Amount(host, point.measurement.name, point.labels, sums_of(point))

    def _publish(self, bucket: int, claims: list[Claim]) -> None:
        slots = [point for point in self._points[bucket] if point.measurement is CLAIM]
        for slot, (claim, _) in enumerate(zip_longest(claims, slots)):
            self._recorder.accumulator.set(CLAIM, (NO_HOST, str(slot)), bucket, claim or _NO_CLAIM)

    def _save(self, bucket: int, before: CededBucket, after: CededBucket) -> None:
        """Store a bucket's overlap, and queue a revision of each point whose share changed."""
        if after == before:
            return
        self._table.put(bucket, after)
        points = self._recorder.points
        changed = set(before.amounts).symmetric_difference(after.amounts)
        for name, labels in {(amount.measurement, amount.labels) for amount in changed}:
            measurement = MEASUREMENTS[name]
            if sample := points.get(measurement, labels, bucket):
                enqueue(
                    self._recorder.state.db,
                    points,
                    [revised(Point(measurement, labels, sample), 1)],
                )


def _claims_in(points: Iterable[Point]) -> list[Claim]:
    claims = (Claim._make(values_of(p.sample)) for p in points if p.measurement is CLAIM)
    return [claim for claim in claims if claim.calls]


def _named(point: Point) -> tuple[UsageLabels, UsageSample]:
    return UsageLabels._make(point.labels), UsageSample._make(point.sample)
