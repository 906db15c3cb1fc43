"""File locks in the state folder. A lock is held until its file is closed or its process ends."""

import fcntl
import os
import time
from collections.abc import Callable
from io import FileIO

from agentteam.core.errors import StalledError

from .paths import open_private

STALL_SECONDS = 14  # with its own start, a command that gets nowhere ends within 15 s


def try_lock(folder: str, name: str) -> FileIO | None:
    """Take a lock, or return None if another process holds it."""
    file = FileIO(open_private(os.path.join(folder, name), os.O_RDWR | os.O_CREAT), "r+")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def lock(folder: str, name: str, check: Callable[[str], None] | None = None) -> FileIO:
    """Wait for a lock, and raise StalledError if that takes too long.

    `check` replaces the fixed deadline. It is told what is awaited, and raises to give up.
    """
    deadline = time.monotonic() + STALL_SECONDS
    awaited = f"the process that holds {os.path.join(folder, name)}"
    while (held := try_lock(folder, name)) is None:
        if check is not None:
            check(awaited)
        elif time.monotonic() > deadline:
            raise StalledError(awaited)
        time.sleep(0.02)
    return held


def is_locked(folder: str, name: str) -> bool:
    """Return whether a process holds the lock. Unlike a pid, that is true in every namespace."""
    try:
        with FileIO(os.path.join(folder, name)) as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
