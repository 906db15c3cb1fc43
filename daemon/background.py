"""The daemon's background work: collecting, delivering, running schedules, and its tasks."""

import threading
import time
from collections.abc import Callable
from contextlib import closing

from agentteam.collector.sources.workers import end_spares
from agentteam.core.errors import ProductError
from agentteam.reports.portable.names import forget_old_names
from agentteam.runtimes.environment import log_environment

from .own_log import log, log_failure
from .service import Service
from .tasks.statusline import FiguresWriter
from .watching import Watcher

_TICK_SECONDS = 2
_SWEEP_SECONDS = 120  # a look at every log, for changes that no watcher reports
_SEND_SECONDS = 3  # a server stores every revision, so a busy Agent's changes are batched
_ROUND_SECONDS = 5
_SLICE_PAUSE_SECONDS = 0.05  # between slices of a long task, so that others get the state


class _Attempts:
    """Runs work that is tried again later anyway, and logs each new kind of failure once."""

    def __init__(self) -> None:
        self.failures: dict[str, str] = {}  # the last one of each work that is failing

    def run(self, name: str, work: Callable[[], object]) -> object:
        try:
            result = work()
        except Exception as error:
            if self.failures.get(name) != repr(error):
                log_failure(name, error)
            self.failures[name] = repr(error)
            return None
        self.failures.pop(name, None)
        return result


class _TaskThread(threading.Thread):
    """Checks the budgets and finds cache misses, in a thread so that collection does not wait."""

    def __init__(self, service: Service, stopping: threading.Event) -> None:
        super().__init__()
        self._service, self._stopping = service, stopping

    def run(self) -> None:
        if self._stopping.wait(_TICK_SECONDS):  # the first report goes first
            return
        from .tasks.budgets import BudgetWatch
        from .tasks.misses import MissFinder

        attempts, budgets, misses = (
            _Attempts(),
            BudgetWatch(self._service),
            MissFinder(self._service),
        )
        while not self._stopping.is_set():
            attempts.run("checking budgets", budgets.tick)
            has_more = attempts.run("finding cache misses", misses.step)
            self._stopping.wait(_SLICE_PAUSE_SECONDS if has_more else _TICK_SECONDS)


class _DeliveryThread(threading.Thread):
    """Sends points to a TSDB server. It is not joined at exit: unsent points stay queued."""

    def __init__(self, service: Service, stopping: threading.Event) -> None:
        super().__init__(daemon=True)
        self._service, self._stopping, self._woken = service, stopping, threading.Event()
        service.wake_sender = self._woken.set

    def run(self) -> None:
        service, logged = self._service, list[str]()
        while not self._stopping.is_set():
            self._woken.wait(_ROUND_SECONDS if service.sender else None)
            self._woken.clear()
            try:
                service.deliver()
            except Exception as error:  # the next round tries again
                if logged != [repr(error)]:
                    log_failure("delivery", error)
                logged = [repr(error)]
            else:
                troubles = sender.troubles() if (sender := service.sender) else []
                for trouble in set(troubles).difference(logged):
                    log(trouble)
                logged = troubles
            self._stopping.wait(_SEND_SECONDS)


class Background(threading.Thread):
    """Collects whenever a log changes, and runs the schedules that are due."""

    def __init__(self, service: Service) -> None:
        super().__init__()
        self._service = service
        self._woken, self._stopping = threading.Event(), threading.Event()
        self._sender = _DeliveryThread(service, self._stopping)
        self._tasks = _TaskThread(service, self._stopping)
        self._figures = FiguresWriter(service)
        self._attempts = _Attempts()
        self.has_run = threading.Event()
        self.failure = ""  # why the last pass of collection failed, if it did

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()

    def run(self) -> None:
        self._attempts.run("collection", self._collect)
        self.has_run.set()
        self._sender.start()
        self._tasks.start()
        try:
            with closing(self._figures):
                self._follow_logs()
        finally:
            self._stopping.set()
            self._tasks.join()

    def _follow_logs(self) -> None:
        service, attempts = self._service, self._attempts
        attempts.run("the status line", self._figures.refresh)
        self._stopping.wait(0.3)  # a first report is waiting, and the watcher is slow to load
        with service.lock:
            end_spares()
        swept = time.monotonic()
        with closing(Watcher(service.folder, self._woken.set)) as watcher:
            while not self._stopping.is_set():
                watcher.follow(service.roots)
                woken = self._woken.wait(_TICK_SECONDS)
                self._woken.clear()
                if self._stopping.is_set():
                    return
                began = time.monotonic()
                must_poll = watcher.failed or "collection" in attempts.failures
                if collects := woken or must_poll or began - swept > _SWEEP_SECONDS:
                    attempts.run("collection", self._collect)
                    swept = time.monotonic()
                attempts.run("the status line", self._figures.refresh)
                if collects:
                    # Among very many logs a pass is slow; busy runtimes must not keep a core busy.
                    self._stopping.wait(min(3 * (time.monotonic() - began), 1))
                if service.settings.schedules:
                    from .schedules.runner import run_due

                    run_due(service)

    def _collect(self) -> None:
        try:
            self._service.catch_up(log_environment())
        except Exception as error:
            is_worded = isinstance(error, ProductError)
            self.failure = str(error) if is_worded else "See daemon.log."
            raise
        self.failure = ""
        forget_old_names(self._service.folder, self._service.now())
