"""The collector, the TSDB and the reports, wired together. One call runs at a time."""

import gc
import os
import sqlite3
import threading
from collections.abc import Callable, Mapping
from typing import TypeVar

from ..collector.adapters import ADAPTERS
from ..collector.collector import Collector
from ..evidence import clock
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
from ..tsdb.backends import open_backend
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
        os.makedirs(folder, mode=0o700, exist_ok=True)
        self.use(lambda collector: None)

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
        with self.lock:
            gc.disable()  # an import makes millions of objects, and no cycles
            try:
                try:
                    return work(self._open())
                except Exception as error:
                    if not is_damage(error):
                        raise
                    self.close()
                    self._notices += set_aside_damaged(self.folder, self.now())
                    return work(self._open())
            except (OSError, sqlite3.Error) as error:
                reason = getattr(error, "strerror", None) or error
                raise ProductError(f"the state in {self.folder} cannot be used: {reason}") from None
            finally:
                gc.enable()

    def catch_up(self, environment: Environment = None) -> None:
        self.use(lambda collector: collector.catch_up(environment))

    def usage(self, request: UsageRequest, environment: Environment = None) -> UsageReport:
        def report(collector: Collector) -> UsageReport:
            collector.catch_up(environment)
            return usage_report(
                request, self._query(collector), self.prices, self._around(collector)
            )

        return self.use(report)

    def analyze(self, request: AnalyzeRequest, environment: Environment = None) -> Analysis:
        """It never touches the switch."""

        def report(collector: Collector) -> Analysis:
            collector.catch_up(environment)
            machine = Machine(self._refs, self.key, self.switch.on, collector.is_active)
            return analysis_report(
                request, self._query(collector), machine, self._around(collector)
            )

        return self.use(report)

    def turn(self, *, on: bool) -> None:
        """For a human's choice only."""

        def flip(collector: Collector) -> None:
            if not on:
                collector.catch_up()  # what happened while it was on is still kept
            Switch.turn(self.folder, on=on, now=self.now())

        self.use(flip)

    def has_work(self) -> bool:
        """Whether a daemon that nobody talks to is still needed."""
        return self.switch.on or bool(self.settings.schedules) or any(self.progress)

    def notify(self, notice: str) -> None:
        self._notices.append(notice)

    def take_notices(self) -> list[str]:
        notices, self._notices = self._notices, []
        return notices

    def close(self) -> None:
        with self.lock:
            if self._collector is not None:
                self._collector.close()
                self.tsdb.close()
                self._collector = None

    def _open(self) -> Collector:
        path = config_file(self.folder)
        status = os.stat(path) if os.path.exists(path) else None
        mark = status and (status.st_ino, status.st_size, status.st_mtime_ns)
        if self._collector is None or mark != self._settings_mark:
            settings = load_settings(path, required=bool(os.environ.get("AGENTTEAM_CONFIG")))
            self.close()
            self.settings, self.prices = settings, PriceBook(settings.prices)
            self.tsdb = open_backend(settings, self.folder)
            try:
                self._collector = Collector(self.folder, settings, self.tsdb, self.now)
            except BaseException:
                self.tsdb.close()
                raise
            self._settings_mark = mark
            self._reopened += 1
        return self._collector

    def _query(self, collector: Collector) -> Query:
        budget = self.settings.limits.query_points
        return Query(collector.outbox, collector.host, collector.epoch, budget)

    def _around(self, collector: Collector) -> Surroundings:
        problems = [SourceProblem(p.runtime, p.code, p.modified) for p in collector.survey.problems]
        return Surroundings(self.now(), problems, _UNLOGGED, [])
