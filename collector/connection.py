"""What is known about a TSDB server: what it keeps, and whether it has been adopted."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..evidence.clock import BUCKET, DAY, END_OF_TIME, HOUR, evidence_horizon
from ..tsdb.port import Traits
from ..tsdb.schema import FAMILIES, Family
from ..tsdb.wire import rounded_up
from . import adoption
from .books import Books
from .collector import Collector
from .state import read_note, write_note

_YEAR_DAYS = 365


class RetiredError(Exception):
    """The collector was closed, or erased, while the server was being waited for."""


class Connection:
    """It takes the service's lock only to touch the state, never to wait on the network."""

    def __init__(
        self, collector: Collector, lock: threading.RLock, notify: Callable[[str], None]
    ) -> None:
        self.collector, self.tsdb, self.now = collector, collector.tsdb, collector.now
        self._lock, self.notify = lock, notify
        self._traits: dict[Family, tuple[int, Traits]] = {}
        self.doubted: set[Family] = set()  # the server was seen to differ from what it was sent

    @contextmanager
    def reading(self) -> Iterator[Books]:
        with self._lock:
            if self.collector.retired:
                raise RetiredError
            yield self.collector.books

    @contextmanager
    def writing(self) -> Iterator[Books]:
        with self.reading(), self.collector.entry() as books:
            yield books

    def traits(self, family: Family) -> Traits:
        known = self._traits.get(family)
        if known is None or abs(self.now() - known[0]) >= HOUR:
            known = self._traits[family] = self.now(), self.tsdb.traits(family)
            self._tell_once(family, self._warnings(family, known[1]))
        return known[1]

    def forget(self, family: Family) -> None:
        """After a failure, the server may come back with other settings, or empty."""
        self._traits.pop(family, None)

    def adopt(self) -> None:
        collector = self.collector
        if collector.adopted:
            return
        self.traits("totals")
        self.tsdb.flush()  # what a lost state wrote a moment ago must be seen
        start = collector.totals_horizon()
        stored = adoption.read_points(self.tsdb, FAMILIES["totals"], collector.host, start)
        with self.reading():
            collector.adopt(stored)

    def floor(self, family: Family) -> int:
        """The server is sent nothing from before this time, as it would not keep it."""
        traits, now = self.traits(family), self.now()
        if traits.refusal:
            return END_OF_TIME
        wanted = evidence_horizon(now) if family == "evidence" else self.collector.totals_horizon()
        kept = rounded_up(now - traits.retention, BUCKET) if traits.retention else 0
        return rounded_up(max(wanted, kept), traits.granule)

    def warnings(self) -> list[str]:
        known = dict(self._traits)
        return [each for family in known for each in self._warnings(family, known[family][1])]

    def _warnings(self, family: Family, traits: Traits) -> list[str]:
        found, settings = list(traits.warnings), self.collector.settings
        if traits.refusal:
            found.append(f"Run evidence is not sent to the TSDB: {traits.refusal}")
        days = 7 if family == "evidence" else settings.retention.totals_days or _YEAR_DAYS
        if traits.retention and traits.retention < days * DAY:
            found.append(
                f"The TSDB's retention is {traits.retention / DAY:g} days, so it drops older "
                f"{'Run evidence' if family == 'evidence' else 'totals'}, which then only this "
                "machine has. Raise the server's retention."
            )
        elif family == "totals" and settings.retention.totals_days and not traits.trims:
            found.append(
                "The TSDB cannot delete totals by their age, so `retention.totalsDays` only hides "
                "them from this machine. Set the server's own retention."
            )
        return found

    def _tell_once(self, family: Family, warnings: list[str]) -> None:
        with self.reading() as books:
            if warnings != (read_note(books.db, f"told of {family}", list[str]) or []):
                write_note(books.db, f"told of {family}", warnings)
                for warning in warnings:
                    self.notify(warning)
