"""The collector, the TSDB and the reports, wired together. One call runs at a time."""

import gc
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cache
from typing import TypeVar

from agentteam.collector.collector import Collector
from agentteam.collector.delivery import reconcile
from agentteam.collector.delivery.read_through import ReadThrough
from agentteam.collector.delivery.sender import Pricing, Sender
from agentteam.collector.delivery.server import RetiredError, Server
from agentteam.config.settings import load_settings
from agentteam.core import clock
from agentteam.core.clock import END_OF_TIME
from agentteam.core.errors import ProductError
from agentteam.core.home.keys import Key
from agentteam.core.home.paths import config_file
from agentteam.core.home.switch import Switch
from agentteam.queries.query import Query
from agentteam.reports.analysis.refs import Refs
from agentteam.reports.analysis.report import ReportContext, analysis_report
from agentteam.reports.flags import CollectorStatus, SourceProblem
from agentteam.reports.models import Analysis, UsageReport
from agentteam.reports.pricing.price_book import PriceBook
from agentteam.reports.requests import AnalyzeRequest, UsageRequest
from agentteam.reports.usage.report import usage_report
from agentteam.runtimes.adapters import ADAPTERS
from agentteam.tsdb import embedded
from agentteam.tsdb.backends import open_backend
from agentteam.tsdb.schema import ACTIVITY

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
        self.sender: Sender | None = None  # None on the embedded back end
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
        if (sender := self.sender) is not None:
            sender.has_pending |= version != self.version
            self.wake_sender()
        return result

    def deliver(self, *, insist: bool = False) -> None:
        """One round of delivery to a server. An outage is noted, and is no error."""
        if (sender := self.sender) is None:
            return
        try:
            sender.deliver(insist=insist)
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
        def report(collector: Collector, query: Query, status: CollectorStatus) -> UsageReport:
            return usage_report(request, query, self.prices, status)

        return self._report(report, environment)

    def analyze(self, request: AnalyzeRequest, environment: Environment = None) -> Analysis:
        """It never touches the switch."""

        def report(collector: Collector, query: Query, status: CollectorStatus) -> Analysis:
            machine = ReportContext(self._refs, self.key, self.switch.on, collector.is_active)
            return analysis_report(request, query, machine, status)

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
        has_pending = (sender := self.sender) is not None and sender.has_pending
        return self.switch.on or bool(self.settings.schedules) or any(self.progress) or has_pending

    def notify(self, notice: str) -> None:
        if notice not in self._notices:
            self._notices.append(notice)

    def take_notices(self) -> list[str]:
        notices, self._notices = self._notices, []
        return notices + (sender.troubles() if (sender := self.sender) else [])

    def close(self) -> None:
        try:
            if self.sender is not None and self.sender.has_pending:
                self.deliver()
        finally:
            self._close()

    def _close(self) -> None:
        with self.lock:
            if self._collector is not None:
                self._collector.close()
                self.tsdb.close()
                self._collector = self.sender = None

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
                server = Server(self._collector, self.lock, self.notify)
                self.sender = Sender(server, cache(self._pricing))
        return self._collector

    def _leave_former_store(self, collector: Collector) -> None:
        """Nothing would expire the evidence there, and the state has all of it."""
        last = reconcile.last_destination(collector.recorder.db)
        if self.tsdb.remote and os.path.exists(os.path.join(self.folder, embedded.FILE_NAME)):
            with closing(embedded.Embedded(self.folder)) as former:
                if last and last.identity == former.identity:
                    collector.enqueue_detail()  # the server may never answer, and be given up
                former.delete("detail", collector.host, END_OF_TIME)
        former_runs = last.detail_identity if last else ""
        left = former_runs not in (self.tsdb.identity, self.tsdb.detail_identity)
        had_any = collector.recorder.points.series_of(ACTIVITY)
        if left and had_any and former_runs.startswith("victoriametrics"):
            self.notify(
                "This machine no longer deletes the Run evidence that it sent to the former "
                "VictoriaMetrics, where it stays for as long as that server's retention."
            )

    def _pricing(self) -> Pricing:
        from .costs import pricing_of

        return pricing_of(self.settings.prices, self.prices)

    def _report(
        self, build: Callable[[Collector, Query, CollectorStatus], T], environment: Environment
    ) -> T:
        def report(collector: Collector) -> T:
            collector.catch_up(environment)
            read_through = ReadThrough(self.sender.server) if self.sender else None
            budget = self.settings.limits.query_points
            query = Query(read_through or self.tsdb, collector.host, collector.epoch, budget)
            return build(collector, query, self._status(collector, read_through))

        if self.sender is not None and self.sender.failures:
            self._await_server(environment)
        return self.use(report)

    def _await_server(self, environment: Environment) -> None:
        """In a known outage a report waits outside the lock, so that collection goes on."""
        self._use(lambda collector: collector.catch_up(environment))
        if (sender := self.sender) is not None:
            with suppress(RetiredError):
                sender.server.store_limits("totals")

    def _status(self, collector: Collector, read_through: ReadThrough | None) -> CollectorStatus:
        problems = [SourceProblem(p.runtime, p.code, p.modified) for p in collector.survey.problems]
        return CollectorStatus(
            self.now(), problems, _UNLOGGED, read_through.flags if read_through else []
        )
