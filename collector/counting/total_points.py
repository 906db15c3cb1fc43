"""The running value of every point: what each observation adds to it, or takes back."""

import operator
import zlib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache

from agentteam.core import limits
from agentteam.core.clock import BUCKET
from agentteam.core.model import quality
from agentteam.core.model.observation import Observation
from agentteam.tsdb.point_table import PointTable
from agentteam.tsdb.port import Labels, Point
from agentteam.tsdb.schema import BANDS, GAPS, MEASUREMENTS, OVERFLOW_LABEL, USAGE, Measurement

# The outbox fills in the host, so that it can be renamed.
NO_HOST = ""
_LAST = USAGE.fields.index("last")
_UsageKey = tuple[int, str, str, str, str, str, int, str, bool, bool]


@lru_cache(maxsize=8192)
def label_of(name: str) -> str:
    """A name that is too long is cut, and stays distinct."""
    raw = name.encode("utf-8", "replace")
    if len(name) <= limits.LABEL_CHARACTERS:
        return raw.decode()
    return f"{raw.decode()[: limits.LABEL_CHARACTERS - 9]}~{zlib.crc32(raw):08x}"


def cache_label(read_missing: bool, write_missing: bool) -> str:
    return (("both", "read"), ("write", "none"))[read_missing][write_missing]


def agent_label(observation: Observation) -> str:
    overflow = observation.flags & quality.AGENT_OVERFLOW
    return OVERFLOW_LABEL if overflow else label_of(observation.named or observation.agent)


def model_label(observation: Observation) -> str:
    overflow = observation.flags & quality.MODEL_OVERFLOW
    return OVERFLOW_LABEL if overflow else label_of(observation.model)


def gap_codes(flags: int) -> Iterator[str]:
    return (gap.code for bit, gap in quality.GAPS.items() if flags & bit)


class PointAccumulator:
    """Changes stay in memory until `settle` turns them into new revisions."""

    def __init__(self, points: PointTable) -> None:
        self._points = points
        self._usage: dict[_UsageKey, list[int]] = {}
        self._changes: dict[tuple[str, Labels, int], list[int]] = {}

    def count(self, each: Observation, sign: int) -> None:
        """The per-Agent totals. This runs for every call, so labels are made later."""
        at, agent, model = each.at, each.named or each.agent, each.model
        offset = at % BUCKET
        if each.flags & quality.ANY_GAP:
            agent, model = agent_label(each), model_label(each)
            for code in gap_codes(each.flags):
                self.add(GAPS, (NO_HOST, agent, each.runtime, code), at, (sign,))
        read, write = each.cache_read, each.cache_write
        key = (
            at - offset,
            agent,
            each.runtime,
            model,
            each.origin,
            each.tier,
            bisect_left(BANDS, each.input),
            each.kind,
            read is None,
            write is None,
        )
        if (sums := self._usage.get(key)) is None:
            sums = self._usage[key] = [0] * len(USAGE.fields)
        sums[0] += sign * each.input
        sums[1] += sign * (read or 0)
        sums[2] += sign * (write or 0)
        sums[3] += sign * each.cache_write_1h
        sums[4] += sign * each.output
        sums[5] += sign
        if offset > sums[_LAST]:
            sums[_LAST] = offset

    def add(
        self,
        measurement: Measurement,
        labels: Labels,
        at: int,
        values: Sequence[int],
        sign: int = 1,
    ) -> None:
        key = measurement.name, labels, at - at % measurement.step
        if (sums := self._changes.get(key)) is None:
            sums = self._changes[key] = [0] * len(values)
        last = max(sums[_LAST], values[_LAST]) if measurement is USAGE else None
        sums[:] = map(operator.add if sign > 0 else operator.sub, sums, values)
        if last is not None:
            sums[_LAST] = last

    def set(self, measurement: Measurement, labels: Labels, at: int, values: Sequence[int]) -> None:
        at -= at % measurement.step
        stored = self._points.get(measurement, labels, at)
        self._changes[measurement.name, labels, at] = list(values)
        if stored is not None:
            self.add(measurement, labels, at, stored[2:], -1)

    def settle(self) -> list[Point]:
        """A new revision of each point whose value changed."""
        for key, sums in self._usage.items():
            self.add(USAGE, _usage_labels(key), key[0], sums)
        points = []
        for (name, labels, at), values in self._changes.items():
            measurement = MEASUREMENTS[name]
            last = values.pop() if measurement is USAGE else None
            if not any(values):
                continue
            stored = self._points.get(measurement, labels, at)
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


def _usage_labels(key: _UsageKey) -> Labels:
    _, agent, runtime, model, origin, tier, band, kind, read_missing, write_missing = key
    # Nothing says how large the single calls within a sum were.
    floor = 0 if kind in ("sum", "remainder") else BANDS[max(band - 1, 0)]
    return (
        NO_HOST,
        label_of(agent),
        runtime,
        label_of(model) or f"unknown/{runtime}",
        origin,
        tier,
        str(floor),
        kind,
        cache_label(read_missing, write_missing),
    )
