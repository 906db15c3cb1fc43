"""The seven-day evidence of this host's Runs and sessions."""

from collections.abc import Iterator
from typing import NamedTuple

from agentteam.core.clock import bucket_of, detail_horizon
from agentteam.tsdb.port import Labels, Sample
from agentteam.tsdb.schema import ACTIVITY, BLOCK, CALL, FACT, LAUNCH, Measurement

from .query import Query, field_sums


class Activity(NamedTuple):
    """Observations that share their labels, or one observation of a Run."""

    agent: str
    runtime: str
    run: str
    session: str
    origin: str
    model: str
    version: str
    kind: str
    cache: str
    tie: str
    input: int
    cache_read: int
    cache_write: int
    output: int
    observations: int
    exposed: int
    at: int
    slot: int
    after_compaction: bool


class BlockUse(NamedTuple):
    agent: str
    runtime: str
    run: str
    session: str
    block: str
    kind: str
    declared: str
    materialized: int
    exposure: int
    calls: int
    uses: int


class Fact(NamedTuple):
    agent: str
    runtime: str
    run: str
    session: str
    fact: str
    value: str
    times: int


class LaunchRecord(NamedTuple):
    agent: str
    runtime: str
    run: str
    version: str
    model: str
    build: str
    started: int
    order: int
    partial: bool
    gauge: tuple[int, int] | None
    last_bucket: int


class DetailRows(NamedTuple):
    activity: list[Activity]
    blocks: list[BlockUse]
    facts: list[Fact]


class DetailQuery:
    """Never returns what has expired, whatever the back end still holds, or a later bucket."""

    def __init__(self, query: Query, now: int) -> None:
        self._query, self._now = query, now

    def launches(self, agent: str | None) -> list[LaunchRecord]:
        records = []
        for labels, samples in self._read(LAUNCH, 0, agent=agent):
            at, _, seconds, ms, order, partial, gauged, used, size = max(samples)
            if seconds:
                rest = seconds * 1000 + ms, order, bool(partial), (used, size) if gauged else None
                records.append(LaunchRecord._make((*labels, *rest, at)))
        return records

    def window(self, start: int, agent: str | None) -> DetailRows:
        activity = [
            Activity._make((*labels, *field_sums(counted), min(counted)[0], 0, False))
            for labels, samples in self._read(ACTIVITY, start, agent=agent)
            if (counted := [sample for sample in samples if sample[6]])
        ]
        return DetailRows(activity, self._blocks(start, agent=agent), self._facts(start))

    def run(self, run: str) -> DetailRows:
        calls = [
            Activity._make((*labels[:-1], *values, at + offset, int(labels[-1]), bool(compacted)))
            for labels, samples in self._read(CALL, 0, run=run)
            for at, _, *values, offset, compacted in samples
            if values[4] and at + offset <= self._now
        ]
        calls.sort(key=lambda call: (call.at, call.slot))
        return DetailRows(calls, self._blocks(0, run=run), self._facts(0, run=run))

    def _blocks(self, start: int, **match: str | None) -> list[BlockUse]:
        summed = ((labels, field_sums(s)) for labels, s in self._read(BLOCK, start, **match))
        return [BlockUse._make((*labels, *sums)) for labels, sums in summed if any(sums)]

    def _facts(self, start: int, **match: str | None) -> list[Fact]:
        summed = ((labels, field_sums(s)) for labels, s in self._read(FACT, start, **match))
        return [Fact._make((*labels, *sums)) for labels, sums in summed if any(sums)]

    def _read(
        self, measurement: Measurement, start: int, **match: str | None
    ) -> Iterator[tuple[Labels, list[Sample]]]:
        query, start = self._query, max(bucket_of(start), detail_horizon(self._now))
        series = query.read(
            measurement, start, self._now + 1, host=query.host, epoch=query.epoch, **match
        )
        return ((labels[2:], samples) for labels, samples in series)
