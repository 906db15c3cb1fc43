"""The collector, the TSDB and the reports, wired together. One call runs at a time."""

import gc
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cache
from typing import TypeVar

from ..collector import adoption
from ..collector.adapters import ADAPTERS
from ..collector.collector import Collector
from ..collector.connection import Connection, RetiredError
from ..collector.courier import Courier, Pricing
from ..collector.overlay import Overlay
from ..evidence import clock
from ..evidence.clock import END_OF_TIME
from ..evidence.errors import ProductError
from ..evidence.home import config_file
from ..evidence.keys import Key
from ..evidence.settings import load_settings
from ..evidence.switch import Switch
from ..queries.reading import Query
from ..reports.analysis import Machine, analysis_report
from ..reports.flags import SourceProblem, Surroundings
from ..reports.models import Analysis, UsageReport
from ..reports.prices import PriceBook
from ..reports.refs import Refs
from ..reports.requests import AnalyzeRequest, UsageRequest
from ..reports.usage import usage_report
from ..tsdb import embedded
from ..tsdb.backends import open_backend
from ..tsdb.schema import ACTIVITY
from .recovery import is_damage, set_aside_damaged

T = TypeVar("T")
Environment = Mapping[str, str] | None
_UNLOGGED = {name: adapter.unlogged for name, adapter in ADAPTERS.items() if adapter.unlogged}


class Service:
    def __init__(self, folder: str, now: Callable[[], int] = clock.now) -> None:
        """The caller must hold the folder's `state` lock."""
        self.folder, self.now = folder, now
        self.lock = threading.RLock()
        self._refs = Refs()
        self._notices: list[str] = []
        self._collector: Collector | None = None
        self._settings_mark: object = ()
        self._reopened = 0
        self.courier: Courier | None = None  # None on the embedded back end
        # Set after each use, for the thread that delivers. Without one, each use delivers.
        self.wake_sender: Callable[[], None] = self.deliver
        os.makedirs(folder, mode=0o700, exist_ok=True)
        self._use(lambda collector: None)

    @property
    def key(self) -> Key:
        return Key.load(self.folder)

    @property
    def switch(self) -> Switch:
        return Switch.read(self.folder)

    @property
    def progress(self) -> tuple[int, int]:
        collector = self._collector
        return collector.progress if collector else (0, 0)

    @property
    def roots(self) -> list[tuple[str, str]]:
        collector = self._collector
        return collector.sources.roots if collector else []

    @property
    def version(self) -> str:
        """Changes whenever a report could. Reading it never waits."""
        collector = self._collector
        return f"{self._reopened}.{collector.version if collector else 0}.{self.switch.on:d}"

    def use(self, work: Callable[[Collector], T]) -> T:
        """Run `work` alone, under the current settings, on state that is whole."""
        version = self.version
        result = self._use(work)
        if (courier := self.courier) is not None:
            courier.owing |= version != self.version
            self.wake_sender()
        return result

    def deliver(self, *, insist: bool = False) -> None:
        """One round of delivery to a server. An outage is noted, and is no error."""
        if (courier := self.courier) is None:
            return
        try:
            courier.deliver(insist=insist)
        except Exception as error:
            with self.lock, self._explaining():
                self._recover(error)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            reason = getattr(error, "strerror", None) or error
            raise ProductError(f"the state in {self.folder} cannot be used: {reason}") from None

    def _recover(self, error: Exception) -> None:
        if not is_damage(error):
            raise error
        self._close()
        self._notices += set_aside_damaged(self.folder, self.now())

    def _use(self, work: Callable[[Collector], T]) -> T:
        with self.lock, self._explaining():
            gc.disable()  # an import makes millions of objects, and no cycles
            try:
                return work(self._open())
            except Exception as error:
                self._recover(error)
                return work(self._open())
            finally:
                gc.enable()

    def catch_up(self, environment: Environment = None) -> None:
        self.use(lambda collector: collector.catch_up(environment))

    def usage(self, request: UsageRequest, environment: Environment = None) -> UsageReport:
        def report(collector: Collector, query: Query, around: Surroundings) -> UsageReport:
            return usage_report(request, query, self.prices, around)

        return self._report(report, environment)

    def analyze(self, request: AnalyzeRequest, environment: Environment = None) -> Analysis:
        """It never touches the switch."""

        def report(collector: Collector, query: Query, around: Surroundings) -> Analysis:
            machine = Machine(self._refs, self.key, self.switch.on, collector.is_active)
            return analysis_report(request, query, machine, around)

        return self._report(report, environment)

    def turn(self, *, on: bool) -> None:
        """For a human's choice only."""

        def flip(collector: Collector) -> None:
            if not on:
                collector.catch_up()  # what happened while it was on is still kept
            Switch.turn(self.folder, on=on, now=self.now())

        self.use(flip)

    def has_work(self) -> bool:
        """Whether a daemon that nobody talks to is still needed."""
        owing = (courier := self.courier) is not None and courier.owing
        return self.switch.on or bool(self.settings.schedules) or any(self.progress) or owing

    def notify(self, notice: str) -> None:
        if notice not in self._notices:
            self._notices.append(notice)

    def take_notices(self) -> list[str]:
        notices, self._notices = self._notices, []
        return notices + (courier.troubles() if (courier := self.courier) else [])

    def close(self) -> None:
        try:
            if self.courier is not None and self.courier.owing:
                self.deliver()
        finally:
            self._close()

    def _close(self) -> None:
        with self.lock:
            if self._collector is not None:
                self._collector.close()
                self.tsdb.close()
                self._collector = self.courier = None

    def _open(self) -> Collector:
        path = config_file(self.folder)
        status = os.stat(path) if os.path.exists(path) else None
        mark = status and (status.st_ino, status.st_size, status.st_mtime_ns)
        if self._collector is None or self._collector.retired or mark != self._settings_mark:
            settings = load_settings(path, required=bool(os.environ.get("AGENTTEAM_CONFIG")))
            self._close()
            self.settings, self.prices = settings, PriceBook(settings.prices)
            self.tsdb = open_backend(settings, self.folder)
            try:
                self._collector = Collector(self.folder, settings, self.tsdb, self.now)
            except BaseException:
                self.tsdb.close()
                raise
            self._settings_mark = mark
            self._reopened += 1
            self._leave_former_store(self._collector)
            if self.tsdb.remote:
                connection = Connection(self._collector, self.lock, self.notify)
                self.courier = Courier(connection, cache(self._pricing))
        return self._collector

    def _leave_former_store(self, collector: Collector) -> None:
        """Nothing would expire the evidence there, and the state has all of it."""
        last = adoption.last_destination(collector.books.db)
        if self.tsdb.remote and os.path.exists(os.path.join(self.folder, embedded.FILE_NAME)):
            with closing(embedded.Embedded(self.folder)) as former:
                if last and last.identity == former.identity:
                    collector.owe_evidence()  # the server may never answer, and be given up
                former.delete("evidence", collector.host, END_OF_TIME)
        former_runs = last.evidence_identity if last else ""
        left = former_runs not in (self.tsdb.identity, self.tsdb.evidence_identity)
        had_any = collector.books.points.series_of(ACTIVITY)
        if left and had_any and former_runs.startswith("victoriametrics"):
            self.notify(
                "This machine no longer deletes the Run evidence that it sent to the former "
                "VictoriaMetrics, where it stays for as long as that server's retention."
            )

    def _pricing(self) -> Pricing:
        from .costs import pricing_of

        return pricing_of(self.settings.prices, self.prices)

    def _report(
        self, build: Callable[[Collector, Query, Surroundings], T], environment: Environment
    ) -> T:
        def report(collector: Collector) -> T:
            collector.catch_up(environment)
            overlay = Overlay(self.courier.connection) if self.courier else None
            budget = self.settings.limits.query_points
            query = Query(overlay or self.tsdb, collector.host, collector.epoch, budget)
            return build(collector, query, self._around(collector, overlay))

        if self.courier is not None and self.courier.failures:
            self._await_server(environment)
        return self.use(report)

    def _await_server(self, environment: Environment) -> None:
        """In a known outage a report waits outside the lock, so that collection goes on."""
        self._use(lambda collector: collector.catch_up(environment))
        if (courier := self.courier) is not None:
            with suppress(RetiredError):
                courier.connection.traits("totals")

    def _around(self, collector: Collector, overlay: Overlay | None) -> Surroundings:
        problems = [SourceProblem(p.runtime, p.code, p.modified) for p in collector.survey.problems]
        return Surroundings(self.now(), problems, _UNLOGGED, overlay.flags if overlay else [])
