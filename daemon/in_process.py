"""Doing an operation inside a command, for `--no-daemon`."""

import threading
from collections.abc import Callable
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

from agentteam.core.errors import ProductError
from agentteam.daemon.client.waiting import POLL_SECONDS, Watchdog

from .ownership import Ownership
from .service import Service
from .tasks.misses import examine_cached

T = TypeVar("T")


def run_in_process(
    folder: str, ownership: Ownership, watchdog: Watchdog, work: Callable[[Service], T]
) -> T:
    """Open the state and run `work` on it. A thread does that, so that a stall can be reported."""
    outcomes: SimpleQueue[tuple[T] | BaseException] = SimpleQueue()

    def run() -> None:
        try:
            with closing(ownership), closing(Service(folder)) as service:
                ownership.progress = lambda: service.progress
                result = work(service)
                with suppress(ProductError):  # the answer stands, even on a full disk
                    examine_cached(service)
            outcomes.put((result,))
        except BaseException as error:
            outcomes.put(error)

    threading.Thread(target=run, daemon=True).start()
    while True:
        try:
            outcome = outcomes.get(timeout=POLL_SECONDS)
        except Empty:
            watchdog.check(f"the logs to be read, or the files in {folder}")
            continue
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome[0]
