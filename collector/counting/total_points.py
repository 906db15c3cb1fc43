"""The running value of every point: what each observation adds to it, or takes back."""

import operator
import zlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from agentteam.core import limits
from agentteam.core.clock import BUCKET
from agentteam.core.model import quality
from agentteam.core.model.bands import BANDS, band_of
from agentteam.core.model.observation import UNKNOWN_MODEL, CacheMiss, Observation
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
_MOST_GROUPED = 2000  # calls that wait to be summed, which keeps them in the processor's cache
_SERIES_CAUSES = ("idle", "model_changed")  # the other causes of a miss share one series
_SeriesKey = tuple[str, str, str, str, str, int, str, bool, bool, str, str, bool]
_GroupKey = tuple[int, int, int, *_SeriesKey]  # after the sign, the bucket and the gaps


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


def cost_label(has_logged_cost: bool) -> str:
    """Calls with a logged cost have series of their own, as that cost may replace a table's."""
    return "logged" if has_logged_cost else ""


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
        self._groups: dict[_GroupKey, list[Observation]] = defaultdict(list)
        self._grouped = 0
        self._changes: dict[tuple[str, Labels, int], list[int]] = {}

    def count(self, call: Observation, sign: int) -> None:
        """Add an observation to the long-lived totals, or with a sign of -1 take it back.

        This runs for every call, so it only sorts the call into a group, which is summed later. The
        call must not be changed before `settle`.
        """
        at = call.at
        self._groups[
            sign,
            at - at % BUCKET,
            call.flags & quality.ANY_GAP,
            call.named or call.agent,
            call.runtime,
            call.model,
            call.origin,
            call.tier,
            bisect_left(BANDS, call.input),  # cheaper than `band_of`, which is applied later
            call.kind,
            call.cache_read is None,
            call.cache_write is None,
            call.provider,
            call.region,
            not call.logged_nano_usd,  # a logged zero is no price
        ].append(call)
        self._grouped += 1
        if self._grouped > _MOST_GROUPED:
            self._add_groups()

    def _add_groups(self) -> None:
        for key, calls in self._groups.items():
            self._add_group(key, calls)
        self._groups.clear()
        self._grouped = 0

    def _add_group(self, key: _GroupKey, calls: list[Observation]) -> None:
        sign, bucket, gaps = key[:3]
        series = key[3:]
        if gaps:
            agent, runtime = agent_label(calls[0]), series[1]
            series = agent, runtime, model_label(calls[0]), *series[3:]
            for code in gap_codes(gaps):
                self.add(GAPS, (NO_HOST, agent, runtime, code), bucket, (len(calls),), sign)
        labels = _usage_labels(series)
        input = read = write = write_1h = output = last = searches = nano_usd = 0
        for call in calls:
            input += call.input
            read += call.cache_read or 0
            write += call.cache_write or 0
            write_1h += call.cache_write_1h
            output += call.output
            if call.at > last:
                last = call.at
            searches += call.web_searches
            nano_usd += call.logged_nano_usd or 0
            if miss := call.miss:
                cause = miss.cause if miss.cause in _SERIES_CAUSES else "other"
                values = _miss_values(call, miss)
                self.add(MISS, (NO_HOST, cause, *labels[1:]), bucket, values, sign)
        sums = input, read, write, write_1h, output, len(calls), last - bucket
        self.add(USAGE, labels, bucket, sums, sign)
        if searches or nano_usd:
            self.add(CHARGES, labels, bucket, (searches, nano_usd), sign)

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
            if sign > 0:
                self._changes[key] = list(map(int, values))  # some are bools
                return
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
        self._add_groups()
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
        self._changes = {}
        return points


@lru_cache(maxsize=4096)
def _usage_labels(key: _SeriesKey) -> Labels:
    agent, runtime, model, origin, tier, rank, kind = key[:7]
    no_read, no_write, provider, region, no_cost = key[7:]
    labels = UsageLabels(
        host=NO_HOST,
        agent=label_of(agent),
        runtime=runtime,
        model=label_of(model) or UNKNOWN_MODEL + runtime,
        origin=origin,
        tier=tier,
        band=str(band_of(kind, BANDS[rank - 1] + 1 if rank else 0)),
        kind=kind,
        cache=cache_label(no_read, no_write),
        provider=label_of(provider),
        region=label_of(region),
        cost=cost_label(not no_cost),
    )
    return tuple(labels)
