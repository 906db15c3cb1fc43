"""Noting slow steps that use no CPU, so that waiting for a server is not mistaken for a hang."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_waits: list[tuple[str, float]] = []  # what is awaited, and when that wait times out
_finished = 0


@contextmanager
def waiting_for(what: str, timeout: float = 0) -> Iterator[None]:
    """Mark one wait, such as a request. Its end counts as progress; a stalled command names it.

    A command does not give up before the wait's own `timeout`, in seconds, which a user may set.
    """
    global _finished
    wait = what, time.monotonic() + timeout
    _waits.append(wait)
    try:
        yield
    finally:
        _waits.remove(wait)
        _finished += 1


def waits() -> tuple[int, str, float]:
    """Return how many waits have ended, and the oldest open one with the seconds it has left."""
    what, deadline = next(iter(_waits[:1]), ("", 0))
    return _finished, what, deadline - time.monotonic()
