"""Telling a process from a later one that was given its pid."""

import os
import sys
import time
from collections import namedtuple

from .clock import now

# `birth` is a mark that only this process has under this pid. Hooks cannot wait for `typing`.
Process = namedtuple("Process", ["pid", "parent", "name", "birth", "started_at", "command"])


def describe(pid: int) -> Process | None:
    """None if the process is not running."""
    if sys.platform == "linux":
        # Ticks since boot do not move with the clock, and a hook cannot wait for psutil to load.
        try:
            name, _, rest = _read(f"/proc/{pid}/stat").partition("(")[2].rpartition(")")
            command = _read(f"/proc/{pid}/cmdline").split("\0")
            boot = _read("/proc/sys/kernel/random/boot_id")[:8]
        except OSError:
            return None
        status = rest.split()
        if status[0] == "Z":
            return None
        ticks = int(status[19])
        age = time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")
        started_at = now() - max(0, int(age * 1000))
        return Process(pid, int(status[1]), name, f"{boot}-{ticks}", started_at, command)
    import psutil

    try:
        found = psutil.Process(pid)
        if found.status() == psutil.STATUS_ZOMBIE:
            return None
        created = found.create_time()
        command = found.as_dict(["cmdline"], ad_value=[])["cmdline"]
        return Process(pid, found.ppid(), found.name(), str(created), int(created * 1000), command)
    except psutil.Error:
        return None


def birth_of(pid: int) -> str | None:
    """A mark that only this process has under this pid, or None if it is not running."""
    process = describe(pid)
    return process.birth if process else None


def _read(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())
