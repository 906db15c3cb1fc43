"""Noting slow steps that use no CPU, so that waiting for a server is not mistaken for a hang."""

from collections.abc import Iterator
from contextlib import contextmanager

_waits: list[str] = []
_finished = 0


@contextmanager
def waiting_for(what: str) -> Iterator[None]:
    """Mark one wait, such as a request. Its end counts as progress; a stalled command names it."""
    global _finished
    _waits.append(what)
    try:
        yield
    finally:
        _waits.remove(what)
        _finished += 1


def waits() -> tuple[int, str]:
    """Return how many waits have ended in this process, and the oldest that has not, if any."""
    return _finished, "".join(_waits[:1])
