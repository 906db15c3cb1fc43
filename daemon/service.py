"""The service, which opens the state under the current settings for one caller at a time."""

import gc
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TypeVar

from agentteam.collector.collector import Collector
from agentteam.collector.delivery.sender import Sender
from agentteam.config.settings import load_settings
from agentteam.core import clock
from agentteam.core.errors import ProductError
from agentteam.core.home import layout
from agentteam.core.home.keys import Key
from agentteam.core.home.paths import config_file
from agentteam.core.home.statusline import record_names
from agentteam.core.home.switch import Switch
from agentteam.core.home.wake import remember_settings
from agentteam.reports.pricing.price_book import PriceBook
from agentteam.reports.pricing.tariff_cache import TariffCache
from agentteam.reports.status.model import BudgetStatus
from agentteam.tsdb.backends import open_backend

from .backend import connect
from .recovery import is_damage, set_aside_damaged
from .reporting import Reporting

T = TypeVar("T")
Environment = Mapping[str, str] | None


class Service:
    """Holds the collector, the TSDB and the prices. Its creator must hold the state lock."""

    def __init__(self, folder: str, now: Callable[[], int] = clock.now) -> None:
        self.folder, self.now = folder, now
        self.lock = threading.RLock()
        self.reports = Reporting(self)
        self.tariffs = TariffCache(os.path.join(folder, layout.TARIFFS))
        self.sender: Sender | None = None  # None on the embedded back end
        # Called after each use. The daemon replaces it, to deliver from a thread of its own.
        self.wake_sender: Callable[[], None] = self.deliver
        # The daemon's tasks keep these two up to date.
        self.budget_statuses: list[BudgetStatus] = []
        self.is_finding_misses = False
        self._notices: list[str] = []
        self._collector: Collector | None = None
        self._opened_files: object = ()
        self._reopened = 0
        # By default the garbage collector would walk a large table many times as it is written.
        gc.set_threshold(100_000)
        os.makedirs(folder, mode=0o700, exist_ok=True)
        self._lock_inode = self._inode(layout.STATE_LOCK)
        self.use(lambda collector: None, deliver=False)
        with suppress(OSError):  # reports still work on a full disk
            remember_settings(folder)

    @property
    def key(self) -> Key:
        return Key.load(self.folder)

    @property
    def switch(self) -> Switch:
        return Switch.read(self.folder)

    @property
    def progress(self) -> tuple[int, int]:
        """The bytes read, and the bytes to read, in the pass that is under way."""
        collector = self._collector
        return collector.progress if collector else (0, 0)

    @property
    def roots(self) -> list[tuple[str, str]]:
        """The runtime and the folder of each place where logs are looked for."""
        collector = self._collector
        return collector.sources.roots if collector else []

    @property
    def version(self) -> str:
        """A value that changes whenever a report could. Reading it never waits."""
        collector = self._collector
        return f"{self._reopened}.{collector.version if collector else 0}.{self.switch.on:d}"

    def use(self, work: Callable[[Collector], T], *, deliver: bool = True) -> T:
        """Run `work` under the lock, then have what it changed sent to the TSDB server.

        If a database turns out to be damaged, it is rebuilt and `work` runs a second time.
        """
        version = self.version
        with self.lock, self._storage_errors():
            gc.disable()  # an import makes millions of objects, and no cycles
            try:
                result = work(self._open())
            except Exception as error:
                self._recover(error)
                result = work(self._open())
            finally:
                gc.enable()
                self.tariffs.save()
                for notice in self._collector.take_notices() if self._collector else ():
                    self.notify(notice)
        if deliver and (sender := self.sender) is not None:
            sender.has_pending |= version != self.version
            self.wake_sender()
        return result

    def catch_up(self, environment: Environment = None) -> None:
        """Read all that is new in the logs, including those that `environment` points to."""
        self.use(lambda collector: collector.catch_up(environment))

    def deliver(self, *, insist: bool = False) -> None:
        """Send one round of points to the TSDB server. An outage is noted, and is no error."""
        if (sender := self.sender) is None:
            return
        try:
            sender.deliver(insist=insist)
        except Exception as error:
            with self.lock, self._storage_errors():
                self._recover(error)

    def turn(self, *, on: bool) -> None:
        """Turn detailed collection on or off. Only a person may ask for that."""

        def flip(collector: Collector) -> None:
            if not on:
                collector.catch_up()  # what happened while it was on is still kept
            Switch.turn(self.folder, on=on, now=self.now())

        self.use(flip)

    def has_work(self) -> bool:
        """Return whether a daemon that nobody talks to is still needed."""
        return (
            self.switch.on
            or bool(self.settings.schedules)
            or any(budget.notify for budget in self.settings.budgets)
            or any(self.progress)
            or self.is_finding_misses
            or ((sender := self.sender) is not None and sender.has_pending)
            or bool(record_names(self.folder, self.now()))  # the status line's, until they expire
        )

    def notify(self, notice: str) -> None:
        """Keep a message for the next command to print."""
        if notice not in self._notices:
            self._notices.append(notice)

    def take_notices(self) -> list[str]:
        notices, self._notices = self._notices, []
        return notices + (sender.troubles() if (sender := self.sender) else [])

    def close(self) -> None:
        """Try once more to deliver what is pending, and close the databases."""
        try:
            if self.sender is not None and self.sender.has_pending:
                self.deliver()
        finally:
            self._close()

    @contextmanager
    def _storage_errors(self) -> Iterator[None]:
        """Turn a failure of the disk or of SQLite into a ProductError."""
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

    def _close(self) -> None:
        with self.lock:
            if self._collector is not None:
                self._collector.close()
                self.tsdb.close()
                self._collector = self.sender = None

    def _open(self) -> Collector:
        """Return the collector, reopened if the settings were edited or a database replaced."""
        if self._lock_inode not in (None, self._inode(layout.STATE_LOCK)):
            raise ProductError(f"{self.folder} was replaced while it was in use; try again")
        path = config_file(self.folder)
        status = os.stat(path) if os.path.exists(path) else None
        settings_mark = status and (status.st_ino, status.st_size, status.st_mtime_ns)
        collector = self._collector
        if collector and not collector.retired and self._files(settings_mark) == self._opened_files:
            return collector
        settings = load_settings(path, required=bool(os.environ.get("AGENTTEAM_CONFIG")))
        self._close()
        self.settings, self.prices = settings, PriceBook(settings.prices, self.tariffs)
        self.tsdb = open_backend(settings, self.folder)
        try:
            self._collector = collector = Collector(self.folder, settings, self.tsdb, self.now)
        except BaseException:
            self.tsdb.close()
            raise
        self._opened_files = self._files(settings_mark)
        self._reopened += 1
        self.sender = connect(self, collector)
        return collector

    def _files(self, settings_mark: object) -> object:
        return settings_mark, self._inode(layout.STATE_DATABASE), self._inode(layout.EMBEDDED_TSDB)

    def _inode(self, name: str) -> int | None:
        try:
            return os.stat(os.path.join(self.folder, name)).st_ino
        except FileNotFoundError:
            return None
