"""Describing a process, so that it can be told from a later process with the same pid."""

import os
import sys
import time
from collections import namedtuple

from .clock import now

# `birth` is the start time in a form that no change of the clock affects. With the pid, it
# identifies the process. `typing.NamedTuple` would be too slow for hooks to load.
Process = namedtuple("Process", ["pid", "parent", "name", "birth", "started_at", "command"])


def describe(pid: int) -> Process | None:
    """Return the process that has this pid, or None if none is running."""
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
        # The public create_time() shifts after a clock step on macOS. psutil itself tells
        # processes apart by this value, the kernel's own.
        birth = str(found._proc.create_time(monotonic=True))
        started_at = int(found.create_time() * 1000)
        command = found.as_dict(["cmdline"], ad_value=[])["cmdline"]
        return Process(pid, found.ppid(), found.name(), birth, started_at, command)
    except psutil.Error:
        return None


def birth_of(pid: int) -> str | None:
    """Return the `birth` of the process that has this pid, or None if none is running."""
    process = describe(pid)
    return process.birth if process else None


def _read(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())
