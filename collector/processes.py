"""Telling a process from a later one that was given its pid."""

import sys


def birth_of(pid: int) -> str | None:
    """A mark that only this process has under this pid, or None if it is not running."""
    if sys.platform == "linux":
        # Ticks since boot do not move with the clock, and a hook cannot wait for psutil to load.
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:
                status = file.read().rpartition(b")")[2].split()
            with open("/proc/sys/kernel/random/boot_id") as file:
                boot = file.read(8)
        except OSError:
            return None
        return None if status[0] == b"Z" else f"{boot}-{int(status[19])}"
    import psutil

    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else str(process.create_time())
    except psutil.Error:
        return None
