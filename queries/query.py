"""One report's reads: of one host, within one budget of points."""

from collections.abc import Iterator, Sequence

from agentteam.tsdb.port import Labels, Reader, Sample, Selection
from agentteam.tsdb.schema import Measurement


class Query:
    """Reads series until its budget of points is spent, and then sets `truncated`."""

    def __init__(self, reader: Reader, host: str, epoch: str, budget: int) -> None:
        self._reader, self._left = reader, budget
        self.host, self.epoch = host, epoch
        self.truncated = False

    def read(
        self, measurement: Measurement, start: int, end: int, **match: str | None
    ) -> Iterator[tuple[Labels, list[Sample]]]:
        """The series whose labels equal `match`. A value of None matches any."""
        wanted = {name: value for name, value in match.items() if value is not None}
        result = self._reader.read(Selection(measurement, start, end, wanted, self._left))
        self._left = max(self._left - sum(map(len, result.series.values())), 0)
        self.truncated |= result.truncated
        series = dict(result.series)  # emptied as it is read, as most callers make a copy
        return ((labels, series.pop(labels)) for labels in list(series))


def field_sums(samples: Sequence[Sample]) -> list[int]:
    """The sum of each field over the samples."""
    return [sum(column) for column in zip(*samples, strict=True)][2:]
