"""Owning the state: holding its lock, and showing those who wait that work is going on."""

import json
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from io import FileIO

from agentteam.core import activity
from agentteam.core.home import layout
from agentteam.core.home.locks import STALL_SECONDS, try_lock
from agentteam.daemon.client import address
from agentteam.daemon.client.waiting import Watchdog

_BEAT_SECONDS = 0.25
_BUSY_SECONDS = 0.03 * _BEAT_SECONDS  # of CPU in one beat; an idle daemon uses a tenth of this
_RECORD_BYTES = 512


def own_state(folder: str, watchdog: Watchdog) -> "Ownership | None":
    """Wait for other commands to finish with the state. Returns None if a daemon owns it."""
    while (held := try_lock(folder, layout.STATE_LOCK)) is None:
        if address.find(folder):
            return None
        watchdog.check(f"the process that holds {os.path.join(folder, layout.STATE_LOCK)}")
        time.sleep(0.02)
    return Ownership(held)


class Ownership:
    """The state lock, and a thread that writes a heartbeat into the lock's file for `Watchdog`.

    The heartbeat advances only while the process gets somewhere: it reads logs, computes, or
    gets answers from a server.
    """

    def __init__(self, held: FileIO) -> None:
        self._held, self._closed = held, threading.Event()
        self.progress: Callable[[], tuple[int, int]] = lambda: (0, 0)
        self._thread = threading.Thread(target=self._beat, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        with self._held, suppress(OSError):
            self._held.truncate(0)

    def _beat(self) -> None:
        beat, written = 0, b""
        last_cpu, last_steps = time.process_time(), (self.progress(), 0)
        while not self._closed.wait(_BEAT_SECONDS):
            finished_waits, awaited, seconds_left = activity.waits()
            cpu, steps = time.process_time(), (self.progress(), finished_waits)
            is_allowed_longer = seconds_left > STALL_SECONDS - 1
            if cpu - last_cpu > _BUSY_SECONDS or steps != last_steps or is_allowed_longer:
                beat = time.time_ns()
            last_cpu, last_steps = cpu, steps
            record = json.dumps([beat, *steps[0], awaited[:200]]).encode().ljust(_RECORD_BYTES)
            if record != written:
                with suppress(OSError):  # a full disk is reported by the work itself
                    os.pwrite(self._held.fileno(), record, 0)
                written = record
