"""The per-Agent totals."""

from typing import NamedTuple

from agentteam.tsdb.port import Sample
from agentteam.tsdb.schema import GAPS, USAGE

from .query import Query


class UsageSeries(NamedTuple):
    host: str
    agent: str
    runtime: str
    model: str
    origin: str
    tier: str
    band: str
    kind: str
    cache: str
    # time, revision, input, cache read, cache write, 1-hour write, output, observations, last
    samples: list[Sample]


class GapCount(NamedTuple):
    host: str
    agent: str
    runtime: str
    code: str
    at: int
    times: int


class Totals(NamedTuple):
    usage: list[UsageSeries]
    gaps: list[GapCount]


def read_totals(
    query: Query,
    start: int,
    end: int,
    *,
    host: str | None,
    agent: str | None = None,
    runtime: str | None = None,
    model: str | None = None,
) -> Totals:
    """A filter that is None matches everything. Points that were taken back are left out."""
    match = {"host": host, "agent": agent, "runtime": runtime}
    usage = []
    for labels, samples in query.read(USAGE, start, end, **match, model=model):
        series = UsageSeries._make((*labels, [sample for sample in samples if sample[7]]))
        if series.samples and series.kind != "none":
            usage.append(series)
    gaps = [
        GapCount._make((*labels, at, times))
        for labels, samples in query.read(GAPS, start, end, **match)
        for at, _, times in samples
        if times
    ]
    return Totals(usage, gaps)
