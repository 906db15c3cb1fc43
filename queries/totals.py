"""Reading the long-lived totals."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from agentteam.tsdb.port import Labels
from agentteam.tsdb.schema import CHARGES, GAPS, USAGE
from agentteam.tsdb.schema import ChargeSample as ChargeSample
from agentteam.tsdb.schema import UsageSample as UsageSample

from .query import Query

_OBSERVATIONS = USAGE.position("observations")
_named = partial(tuple.__new__, UsageSample)  # `_make` takes twice as long


class UsageSeries(NamedTuple):
    """One series of totals: the labels of `schema.UsageLabels`, then its points."""

    host: str
    agent: str
    runtime: str
    model: str
    origin: str
    tier: str
    band: str
    kind: str
    cache: str
    provider: str
    region: str
    cost: str
    samples: list[UsageSample]


class GapCount(NamedTuple):
    """How many observations of one bucket have one data-quality flag."""

    host: str
    agent: str
    runtime: str
    code: str
    at: int
    times: int


class Totals(NamedTuple):
    """All the totals of a range."""

    usage: list[UsageSeries]
    gaps: list[GapCount]
    charges: dict[Labels, dict[int, ChargeSample]]

    def charges_of(self, series: UsageSeries) -> Mapping[int, ChargeSample]:
        """The web searches and logged cost of a series, by bucket. Most series have none."""
        return self.charges.get(series[:-1], {})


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
    """Read the totals of a range. A filter that is None matches everything."""
    match = {"host": host, "agent": agent, "runtime": runtime}
    usage = []
    for labels, samples in query.read(USAGE, start, end, **match, model=model):
        # A point whose calls were all taken back stays in the TSDB, with a count of zero.
        counted = [_named(sample) for sample in samples if sample[_OBSERVATIONS]]
        series = UsageSeries._make((*labels, counted))
        if counted and series.kind != "none":
            usage.append(series)
    charges = {
        labels: {charge.at: charge for charge in map(ChargeSample._make, samples)}
        for labels, samples in query.read(CHARGES, start, end, **match, model=model)
    }
    found = list(query.read(GAPS, start, end, **match))
    if agent is not None:  # nothing says whose logs were deleted unread
        ownerless = query.read(GAPS, start, end, host=host, runtime=runtime, code="uncovered_days")
        found += (series for series in ownerless if GAPS.label(series[0], "agent") != agent)
    gaps = [
        GapCount._make((*labels, at, times))
        for labels, samples in found
        for at, _, times in samples
        if times
    ]
    return Totals(usage, gaps, charges)
