"""The running value of every point: what each observation adds to it, or takes back."""

import operator
import zlib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache

from agentteam.core import limits
from agentteam.core.clock import BUCKET
from agentteam.core.model import quality
from agentteam.core.model.bands import BANDS, band_of
from agentteam.core.model.observation import CacheMiss, Observation
from agentteam.tsdb.point_table import PointTable
from agentteam.tsdb.port import Labels, Point
from agentteam.tsdb.schema import (
    CHARGES,
    GAPS,
    MEASUREMENTS,
    MISS,
    OVERFLOW_LABEL,
    USAGE,
    Measurement,
    UsageLabels,
)

# The outbox fills in the host, so that it can be renamed.
NO_HOST = ""
_INPUT, _READ, _WRITE, _WRITE_1H, _OUTPUT, _OBSERVATIONS, _LAST = range(len(USAGE.fields))
_SERIES_CAUSES = ("idle", "model_changed")  # the other causes of a miss share one series
_SeriesKey = tuple[str, str, str, str, str, int, str, bool, bool, str, str]
_UsageKey = tuple[int, *_SeriesKey]  # with its bucket


@lru_cache(maxsize=8192)
def label_of(name: str) -> str:
    """A name as a label. A name that is too long is cut, and stays distinct."""
    raw = name.encode("utf-8", "replace")
    if len(name) <= limits.LABEL_CHARACTERS:
        return raw.decode()
    return f"{raw.decode()[: limits.LABEL_CHARACTERS - 9]}~{zlib.crc32(raw):08x}"


def cache_label(read_missing: bool, write_missing: bool) -> str:
    """Which cache figures were reported: both, read, write or none."""
    return (("both", "read"), ("write", "none"))[read_missing][write_missing]


def charges_of(call: Observation) -> tuple[int, int, int]:
    """What an observation adds to the fields of CHARGES."""
    if not call.logged_nano_usd:  # a logged zero is no price, so it covers no tokens
        return call.web_searches, 0, 0
    return call.web_searches, call.logged_nano_usd, call.input + call.output


def _miss_values(call: Observation, miss: CacheMiss) -> tuple[int, int, int, int]:
    """What a miss adds to the fields of MISS. Its tokens cost what other uncached input did."""
    share = miss.tokens / max(call.input - (call.cache_read or 0), miss.tokens)
    return (
        1,
        miss.tokens,
        round((call.cache_write or 0) * share),
        round(call.cache_write_1h * share),
    )


def agent_label(observation: Observation) -> str:
    overflow = observation.flags & quality.AGENT_OVERFLOW
    return OVERFLOW_LABEL if overflow else label_of(observation.named or observation.agent)


def model_label(observation: Observation) -> str:
    overflow = observation.flags & quality.MODEL_OVERFLOW
    return OVERFLOW_LABEL if overflow else label_of(observation.model)


def gap_codes(flags: int) -> Iterator[str]:
    return (gap.code for bit, gap in quality.GAPS.items() if flags & bit)


class PointAccumulator:
    """Adds observations to points, or takes them back, in memory until `settle`."""

    def __init__(self, points: PointTable | None) -> None:
        """Without `points`, `settle` gives just the points of what was counted here."""
        self._stored = points.get if points else lambda measurement, labels, at: None
        self._usage: dict[_UsageKey, list[int]] = {}
        self._changes: dict[tuple[str, Labels, int], list[int]] = {}

    def count(self, call: Observation, sign: int) -> None:
        """Add an observation to the long-lived totals, or with a sign of -1 take it back.

        This runs for every call, so labels are made later, once for each point.
        """
        at, agent, model = call.at, call.named or call.agent, call.model
        offset = at % BUCKET
        if call.flags & quality.ANY_GAP:
            agent, model = agent_label(call), model_label(call)
            for code in gap_codes(call.flags):
                self.add(GAPS, (NO_HOST, agent, call.runtime, code), at, (sign,))
        read, write = call.cache_read, call.cache_write
        key = (
            at - offset,
            agent,
            call.runtime,
            model,
            call.origin,
            call.tier,
            bisect_left(BANDS, call.input),  # cheaper than `band_of`, which is applied later
            call.kind,
            read is None,
            write is None,
            call.provider,
            call.region,
        )
        if (sums := self._usage.get(key)) is None:
            sums = self._usage[key] = [0] * len(USAGE.fields)
        sums[_INPUT] += sign * call.input
        sums[_READ] += sign * (read or 0)
        sums[_WRITE] += sign * (write or 0)
        sums[_WRITE_1H] += sign * call.cache_write_1h
        sums[_OUTPUT] += sign * call.output
        sums[_OBSERVATIONS] += sign
        if offset > sums[_LAST]:
            sums[_LAST] = offset
        if call.logged_nano_usd is not None or call.web_searches:
            self.add(CHARGES, _usage_labels(key[1:]), at, charges_of(call), sign)
        if call.miss is not None:
            cause = call.miss.cause if call.miss.cause in _SERIES_CAUSES else "other"
            labels = NO_HOST, cause, *_usage_labels(key[1:])[1:]
            self.add(MISS, labels, at, _miss_values(call, call.miss), sign)

    def add(
        self,
        measurement: Measurement,
        labels: Labels,
        at: int,
        values: Sequence[int],
        sign: int = 1,
    ) -> None:
        """Add values to a point, or with a sign of -1 subtract them."""
        key = measurement.name, labels, at - at % measurement.step
        if (sums := self._changes.get(key)) is None:
            sums = self._changes[key] = [0] * len(values)
        last = max(sums[-1], values[-1]) if measurement.ends_in_maximum else None
        sums[:] = map(operator.add if sign > 0 else operator.sub, sums, values)
        if last is not None:
            sums[-1] = last

    def set(self, measurement: Measurement, labels: Labels, at: int, values: Sequence[int]) -> None:
        """Give a point these values, whatever it had."""
        at -= at % measurement.step
        stored = self._stored(measurement, labels, at)
        self._changes[measurement.name, labels, at] = list(values)
        if stored is not None:
            self.add(measurement, labels, at, stored[2:], -1)

    def settle(self) -> list[Point]:
        """Apply the changes. Returns a new revision of each point whose value changed."""
        for key, sums in self._usage.items():
            self.add(USAGE, _usage_labels(key[1:]), key[0], sums)
        points = []
        for (name, labels, at), values in self._changes.items():
            measurement = MEASUREMENTS[name]
            last = values.pop() if measurement.ends_in_maximum else None
            if not any(values):
                continue
            stored = self._stored(measurement, labels, at)
            revision = 1
            if stored is not None:
                revision = min(stored[1] + 1, measurement.step - 1)
                values = [a + b for a, b in zip(values, stored[2:], strict=False)]
            if min(values) < 0:  # what it took back has expired
                values = [max(value, 0) for value in values]
            if last is not None:
                values.append(max(last, stored[-1]) if stored else last)
            points.append(Point(measurement, labels, (at, revision, *values)))
        self._usage, self._changes = {}, {}
        return points


@lru_cache(maxsize=4096)
def _usage_labels(key: _SeriesKey) -> Labels:
    agent, runtime, model, origin, tier, rank, kind, no_read, no_write, provider, region = key
    labels = UsageLabels(
        host=NO_HOST,
        agent=label_of(agent),
        runtime=runtime,
        model=label_of(model) or f"unknown/{runtime}",
        origin=origin,
        tier=tier,
        band=str(band_of(kind, BANDS[rank - 1] + 1 if rank else 0)),
        kind=kind,
        cache=cache_label(no_read, no_write),
        provider=label_of(provider),
        region=label_of(region),
    )
    return tuple(labels)
