"""A relay on an ACP agent's stdout. It changes no byte, and records the context gauge (U6)."""

import json
import os
from contextlib import suppress

from .identity import RunningLaunch
from .side_process import detach

_LONGEST_UPDATE = 1 << 16


def relay_stdout(launch: RunningLaunch) -> None:
    """Send this process's stdout through the relay, unless stdout is a terminal."""
    if os.isatty(1):
        return
    reading, writing = os.pipe()
    detach(lambda: _relay(launch), stdin=reading, stdout=1)
    os.dup2(writing, 1)
    os.close(reading)
    os.close(writing)


def _relay(launch: RunningLaunch) -> None:
    unfinished = b""
    while chunk := os.read(0, 1 << 16):
        _pass_on(chunk)
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        unfinished = unfinished[:_LONGEST_UPDATE]
        for line in lines:
            if b'"usage_update"' in line:
                with suppress(ValueError, LookupError, TypeError, RecursionError):
                    _record_gauge(launch, json.loads(line)["params"]["update"])


def _pass_on(chunk: bytes) -> None:
    import select

    while chunk:
        select.select([], [1], [])  # a client may have made its pipe non-blocking
        with suppress(BlockingIOError):
            chunk = chunk[os.write(1, chunk) :]


def _record_gauge(launch: RunningLaunch, update: dict[str, object]) -> None:
    if update["sessionUpdate"] == "usage_update":
        gauge = {name: update[name] for name in ("used", "size")}
        if all(type(count) is int and count >= 0 for count in gauge.values()):
            launch.record({"type": "gauge", "launch": launch.id, **gauge})
