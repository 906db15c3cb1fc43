"""Gives `explain` the collector's counted calls and timelines, as a `SessionSource`."""

import threading
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from agentteam.collector.collector import Collector
from agentteam.collector.counting.total_points import PointAccumulator, agent_label, model_label
from agentteam.collector.timelines.store import TimelineStore
from agentteam.core.clock import END_OF_TIME
from agentteam.core.model.observation import UNCOUNTED, Observation
from agentteam.core.model.timeline import Conversation
from agentteam.queries.query import Query
from agentteam.queries.totals import Totals, read_totals
from agentteam.tsdb.port import Labels, Point, ReadResult, Sample, Selection


class CollectedSessions:
    """The collector's sessions, as `explain` reads them.

    Each method takes the service's lock, since reports on a TSDB server are built outside it.
    """

    def __init__(self, collector: Collector, lock: threading.RLock) -> None:
        self.collector, self._lock = collector, lock
        self._timelines = TimelineStore(collector)

    def sessions(self, start: int, end: int) -> dict[int, tuple[int, int]]:
        with self._lock:
            return self.collector.state.observations.session_spans(start, end)

    def stamp(self, session: int) -> Hashable:
        with self._lock:
            return self._timelines.stamp(session)

    def is_cached(self, session: int) -> bool:
        with self._lock:
            return self._timelines.is_cached(session)

    def observations(self, session: int) -> list[Observation]:
        with self._lock:
            saved = self.collector.observations_of(session)
        counted = [call for call in saved if not call.flags & UNCOUNTED]
        for call in counted:
            call.agent, call.model, call.detail = agent_label(call), model_label(call), None
        return counted

    def timelines(self, sessions: Sequence[int]) -> Iterator[tuple[int, list[Conversation]]]:
        with self._lock:
            yield from self._timelines.read(sessions)

    def totals_of(self, observations: Iterable[Observation]) -> Totals:
        accumulator = PointAccumulator(None)
        for call in observations:
            accumulator.count(call, 1)
        query = Query(_Points(accumulator.settle(), self.collector.host), "", "", END_OF_TIME)
        return read_totals(query, 0, END_OF_TIME, host=None)

    def ids(self) -> dict[str, int]:
        with self._lock:
            return self._timelines.ids()

    def indirect_ids(self) -> dict[str, int]:
        with self._lock:
            return self._timelines.indirect_ids()

    def descendants(self, session: int) -> list[int]:
        with self._lock:
            return self.collector.state.lineages.descendants_of(session)


class _Points:
    """Points in memory, read as a TSDB's are. A selection gets all of its measurement."""

    def __init__(self, points: Iterable[Point], host: str) -> None:
        self._series: dict[str, dict[Labels, list[Sample]]] = defaultdict(dict)
        for measurement, labels, sample in points:
            self._series[measurement.name].setdefault((host, *labels[1:]), []).append(sample)

    def read(self, selection: Selection) -> ReadResult:
        return ReadResult(self._series[selection.measurement.name])
