"""Reading the seven-day detail of this host's Runs and sessions."""

from collections.abc import Iterator
from typing import NamedTuple

from agentteam.core.clock import BUCKET, bucket_of, detail_horizon
from agentteam.core.model.observation import UNKNOWN_MODEL
from agentteam.tsdb.port import Labels, Sample
from agentteam.tsdb.schema import ACTIVITY, BLOCK, CALL, FACT, LAUNCH, SPEND, Measurement

from .query import Query, field_sums
from .totals import ChargeSample, Totals, UsageSample, UsageSeries

_OBSERVATIONS = ACTIVITY.position("observations")  # and in CALL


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
    """The sums of one block of context, in one Run or session."""

    agent: str
    runtime: str
    run: str
    session: str
    block: str
    kind: str
    declared: str
    estimator: str
    materialized: int
    exposure: int
    calls: int
    uses: int


class Fact(NamedTuple):
    """Something that was noted about a Run or session. `schema.FACT` lists the kinds."""

    agent: str
    runtime: str
    run: str
    session: str
    fact: str
    value: str
    times: int

    @property
    def gap(self) -> tuple[str, str]:
        """The origin and the code of a `gap` fact."""
        origin, _, code = self.value.partition(" ")
        return origin, code

    @property
    def block(self) -> tuple[str, str]:
        """The block id and fingerprint of a `build` or `declared_build` fact.

        Both are empty in the fact which says that the build is known.
        """
        id, _, content = self.value.rpartition(" ")
        return id, content


class LaunchRecord(NamedTuple):
    """What was last written about one launch."""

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
    """The detail of a window of time, or of one Run."""

    activity: list[Activity]
    blocks: list[BlockUse]
    facts: list[Fact]


class Spend(NamedTuple):
    """The calls of one Run or session, in the form that the totals are priced from."""

    totals: Totals
    first_call_at: int


class DetailQuery:
    """Reads this state's detail, without what has expired or lies after `now`."""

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
            if (counted := [sample for sample in samples if sample[_OBSERVATIONS]])
        ]
        return DetailRows(activity, self._blocks(start, agent=agent), self._facts(start))

    def run(self, run: str) -> DetailRows:
        calls = [
            Activity._make((*labels[:-1], *values, at + offset, int(labels[-1]), bool(compacted)))
            for labels, samples in self._read(CALL, 0, run=run)
            for at, _, *values, offset, compacted in samples
            if values[_OBSERVATIONS - 2] and at + offset <= self._now
        ]
        calls.sort(key=lambda call: (call.at, call.slot))
        return DetailRows(calls, self._blocks(0, run=run), self._facts(0, run=run))

    def spend(
        self, start: int, *, agent: str | None = None, run: str | None = None
    ) -> dict[tuple[str, str], Spend]:
        """What each (run, session) spent. Usage that was sent with no launch has neither.

        Calls that format 1 stored are missing if their logs are gone, so compare the number of
        observations with that of the `Activity`.
        """
        found: dict[tuple[str, str], Spend] = {}
        for labels, samples in self._read(SPEND, start, agent=agent, run=run):
            name, runtime, in_run, session, model, *rest = labels
            usage, charges, firsts = [], {}, []
            for at, revision, *tokens, calls, searches, logged, lead in samples:
                if calls:
                    usage.append(UsageSample._make((at, revision, *tokens, calls, 0)))
                    charges[at] = ChargeSample(at, revision, searches, logged)
                    firsts.append(at + BUCKET - lead)
            if usage:
                model = model or UNKNOWN_MODEL + runtime
                series = UsageSeries._make((self._query.host, name, runtime, model, *rest, usage))
                totals, first = found.get((in_run, session)) or (Totals([], [], {}), firsts[0])
                totals.usage.append(series)
                totals.charges[series[:-1]] = charges
                found[in_run, session] = Spend(totals, min(first, *firsts))
        return found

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
