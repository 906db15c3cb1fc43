"""Waiting for the process that owns the state for as long as it makes progress, and no longer."""

import json
import os
import time
from collections.abc import Callable

from agentteam.core.errors import StalledError
from agentteam.core.home import layout, locks

POLL_SECONDS = 0.1


class Watchdog:
    """Detects a stall, from the heartbeat that the state's owner writes into its lock file.

    `show` is given the bytes read and the bytes to read whenever they are looked at.
    """

    def __init__(self, folder: str, show: Callable[[int, int], None] | None = None) -> None:
        self._path, self._show = os.path.join(folder, layout.STATE_LOCK), show
        self._beat, self._since = 0, time.monotonic()

    def check(self, awaited: str) -> None:
        """Raise StalledError, naming `awaited`, if the owner has been still for too long."""
        beat, done, total, cause = self._read()
        if beat != self._beat:
            # The first beat that is seen may be an old one, so it is no sign of progress.
            self._beat, self._since = beat, time.monotonic() if self._beat else self._since
        if time.monotonic() - self._since > locks.STALL_SECONDS:
            raise StalledError(f"{cause}, through {awaited}" if cause else awaited)
        if self._show is not None:
            self._show(done, total)

    def _read(self) -> tuple[int, int, int, str]:
        try:
            with open(self._path, "rb") as file:
                beat, done, total, cause = json.load(file)
        except (OSError, ValueError, TypeError):
            return self._beat, 0, 0, ""
        return beat, done, total, cause
