"""What is known about a TSDB server: what it keeps, and whether it has been adopted."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from agentteam.collector.collector import Collector
from agentteam.collector.counting.recorder import CallRecorder
from agentteam.collector.state.database import read_note, write_note
from agentteam.core.clock import BUCKET, DAY, END_OF_TIME, HOUR, detail_horizon
from agentteam.tsdb.port import StoreLimits
from agentteam.tsdb.schema import FAMILIES, Family
from agentteam.tsdb.servers.wire import rounded_up

from . import reconcile

_YEAR_DAYS = 365


class RetiredError(Exception):
    """The collector was closed, or erased, while the server was being waited for."""


class Server:
    """It takes the service's lock only to touch the state, never to wait on the network."""

    def __init__(
        self, collector: Collector, lock: threading.RLock, notify: Callable[[str], None]
    ) -> None:
        self.collector, self.tsdb, self.now = collector, collector.tsdb, collector.now
        self._lock, self.notify = lock, notify
        self._store_limits: dict[Family, tuple[int, StoreLimits]] = {}
        self.doubted: set[Family] = set()  # the server was seen to differ from what it was sent

    @contextmanager
    def reading(self) -> Iterator[CallRecorder]:
        with self._lock:
            if self.collector.retired:
                raise RetiredError
            yield self.collector.recorder

    @contextmanager
    def writing(self) -> Iterator[CallRecorder]:
        with self.reading(), self.collector.entry() as recorder:
            yield recorder

    def store_limits(self, family: Family) -> StoreLimits:
        known = self._store_limits.get(family)
        if known is None or abs(self.now() - known[0]) >= HOUR:
            known = self._store_limits[family] = self.now(), self.tsdb.store_limits(family)
            self._tell_once(family, self._warnings(family, known[1]))
        return known[1]

    def forget(self, family: Family) -> None:
        """After a failure, the server may come back with other settings, or empty."""
        self._store_limits.pop(family, None)

    def adopt(self) -> None:
        collector = self.collector
        if collector.adopted:
            return
        self.store_limits("totals")
        self.tsdb.flush()  # what a lost state wrote a moment ago must be seen
        start = collector.totals_horizon()
        stored = reconcile.read_points(self.tsdb, FAMILIES["totals"], collector.host, start)
        with self.reading():
            collector.adopt(stored)

    def floor(self, family: Family) -> int:
        """The server is sent nothing from before this time, as it would not keep it."""
        store_limits, now = self.store_limits(family), self.now()
        if store_limits.refusal:
            return END_OF_TIME
        wanted = detail_horizon(now) if family == "detail" else self.collector.totals_horizon()
        kept = rounded_up(now - store_limits.retention, BUCKET) if store_limits.retention else 0
        return rounded_up(max(wanted, kept), store_limits.granule)

    def warnings(self) -> list[str]:
        known = dict(self._store_limits)
        return [each for family in known for each in self._warnings(family, known[family][1])]

    def _warnings(self, family: Family, store_limits: StoreLimits) -> list[str]:
        found, settings = list(store_limits.warnings), self.collector.settings
        if store_limits.refusal:
            found.append(f"Run evidence is not sent to the TSDB: {store_limits.refusal}")
        days = 7 if family == "detail" else settings.retention.totals_days or _YEAR_DAYS
        if store_limits.retention and store_limits.retention < days * DAY:
            found.append(
                f"The TSDB's retention is {store_limits.retention / DAY:g} days, so it drops older "
                f"{'Run evidence' if family == 'detail' else 'totals'}, which then only this "
                "machine has. Raise the server's retention."
            )
        elif family == "totals" and settings.retention.totals_days and not store_limits.trims:
            found.append(
                "The TSDB cannot delete totals by their age, so `retention.totalsDays` only hides "
                "them from this machine. Set the server's own retention."
            )
        return found

    def _tell_once(self, family: Family, warnings: list[str]) -> None:
        with self.reading() as recorder:
            if warnings != (read_note(recorder.db, f"told of {family}", list[str]) or []):
                write_note(recorder.db, f"told of {family}", warnings)
                for warning in warnings:
                    self.notify(warning)
