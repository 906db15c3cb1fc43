"""Converting between this state's points and its share of them, which is what a server is sent.

The share is a point less what other writers count (overlap.py). The state keeps the whole point,
so a report of this machine alone still has every call in its logs.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import zip_longest

from agentteam.collector.counting.recorder import CallRecorder
from agentteam.collector.state.ceded import Ceded
from agentteam.tsdb.port import Labels, Point, Sample

from .points import revised, time_of, values_of


def shares_of(
    recorder: CallRecorder, points: list[Point], only_host: str | None = None
) -> list[Point]:
    """Subtract what other writers count; with `only_host`, just the writers under that label.

    A point that was corrected to less than that is left out, until its bucket is compared again.
    """
    shares = _shifted(recorder, points, -1, lambda host: only_host in (None, host))
    return shares if shares is points else [p for p in shares if min(values_of(p.sample)) >= 0]


def wholes_of(recorder: CallRecorder, shares: list[Point]) -> list[Point]:
    """Undo `shares_of`, so that what a server has can be compared with the state."""
    return _shifted(recorder, shares, 1, lambda host: True)


def _shifted(
    recorder: CallRecorder, points: list[Point], sign: int, applies: Callable[[str], bool]
) -> list[Point]:
    times = list(map(time_of, points))
    ceded = Ceded(recorder.state.db).between(min(times, default=0), max(times, default=0) + 1)
    amounts: dict[tuple[str, Labels, int], list[Sample]] = defaultdict(list)
    for bucket, row in ceded.items():
        for amount in row.amounts:
            if applies(amount.host):
                amounts[amount.measurement, amount.labels, bucket].append(amount.values)
    if not amounts:
        return points

    def shifted(point: Point, parts: Iterable[Sample]) -> Point:
        columns = zip_longest(values_of(point.sample), *parts, fillvalue=0)
        return revised(point, 0, (value + sign * sum(others) for value, *others in columns))

    return [
        shifted(point, parts)
        if (parts := amounts.get((point.measurement.name, point.labels, time_of(point))))
        else point
        for point in points
    ]
