"""The daemon's background work: collecting, delivering, expiring and running schedules."""

import threading
import time
from contextlib import closing

from agentteam.daemon.schedules import runner
from agentteam.reports.portable.names import forget_old_names
from agentteam.runtimes.environment import log_environment

from .own_log import log, log_failure
from .service import Service
from .watching import Watcher

_TICK_SECONDS = 2
_SWEEP_SECONDS = 120  # a look at every log, for changes that no watcher reports
_SEND_SECONDS = 3  # each send stores a revision, so a busy Agent's are gathered
_ROUND_SECONDS = 5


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
        self._last_failure = ""
        self.has_run = threading.Event()

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()

    def run(self) -> None:
        service = self._service
        self._collect()
        self.has_run.set()
        self._sender.start()
        self._stopping.wait(0.3)  # a first report is waiting, and the watcher is slow to load
        swept = time.monotonic()
        with closing(Watcher(service.folder, self._woken.set)) as watcher:
            while not self._stopping.is_set():
                watcher.follow(service.roots)
                woken = self._woken.wait(_TICK_SECONDS)
                self._woken.clear()
                if self._stopping.is_set():
                    return
                if (
                    woken
                    or watcher.failed
                    or self._last_failure
                    or time.monotonic() - swept > _SWEEP_SECONDS
                ):
                    began = time.monotonic()
                    self._collect()
                    swept = time.monotonic()
                    # Among very many logs a pass is slow; busy runtimes must not keep a core busy.
                    self._stopping.wait(min(3 * (swept - began), 1))
                if service.settings.schedules:
                    runner.run_due(service)

    def _collect(self) -> None:
        try:
            self._service.catch_up(log_environment())
            forget_old_names(self._service.folder, self._service.now())
        except Exception as error:  # the next pass tries again
            if self._last_failure != repr(error):
                log_failure("collection", error)
            self._last_failure = repr(error)
        else:
            self._last_failure = ""
