"""Starting, lending and ending the processes that run `worker.py`.

A daemon with no state starts spare ones before it loads anything else, so this module imports
nothing of the collector.
"""

import fcntl
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Pipe

from agentteam.core.errors import ProductError
from agentteam.core.limits import MIB

_MOST_WORKERS = 3  # the collector cannot count calls as fast as more would read them
_WORTH_A_WORKER = 64 * MIB  # starting one costs about as much as reading this
_WORTH_A_SPARE = 16 * MIB


class Worker:
    """A child process that reads logs. A process pool's result thread would wait for the GIL."""

    def __init__(self) -> None:
        (their_orders, self._orders), (self._results, their_results) = Pipe(False), Pipe(False)
        if sys.platform == "linux":
            for pipe in (self._orders, self._results):
                with suppress(OSError):
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, MIB)
        with their_orders, their_results:
            flags = "-EP" if sys.flags.ignore_environment else "-P"  # see `core/home/wake.py`
            command = [sys.executable, flags, "-m", f"{__package__}.worker"]
            self._process = subprocess.Popen(
                command, stdin=their_orders.fileno(), stdout=their_results.fileno()
            )

    def send(self, order: object) -> None:
        with suppress(BrokenPipeError):  # `receive` says so
            self._orders.send(order)

    def has_answer(self) -> bool:
        return self._results.poll()

    def receive(self) -> bytes:
        try:
            return self._results.recv_bytes()
        except (EOFError, OSError):
            raise ProductError("a process that read the logs was killed; try again") from None

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._orders.close()
        self._results.close()


_spares: list[Worker] = []


def start_spares() -> None:
    """Start workers ahead of need. They are lent again and again, until `end_spares`."""
    with suppress(OSError):  # as at a limit on processes; a small history needs none
        _spares.extend(Worker() for _ in range(_spare_cores()))


def end_spares() -> None:
    """End the spare workers. Call it when none is lent, or that worker would stay."""
    while _spares:
        _spares.pop().close()


@contextmanager
def workers_for(work: int) -> Iterator[list[Worker]]:
    """Lend as many workers as reading this many bytes is worth."""
    lent: list[Worker] = []
    try:
        if _spares:
            lent.extend(_spares.pop() for _ in range(min(len(_spares), work // _WORTH_A_SPARE)))
            yield lent
            # Not after a failure: the next borrower would get the answers that were left unread.
            _spares.extend(lent)
            lent = []
        else:
            lent.extend(Worker() for _ in range(min(_spare_cores(), work // _WORTH_A_WORKER)))
            yield lent
    finally:
        for worker in lent:
            worker.close()


def _spare_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores - 1, _MOST_WORKERS)
