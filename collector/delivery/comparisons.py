"""Compares each bucket with other writers' claims: before it is sent, and again a minute later.

The second comparison finds a writer that claimed the same calls at the same moment.
"""

from collections.abc import Iterable

from agentteam.collector.state.ceded import Ceded
from agentteam.collector.state.notes import Note, Notes
from agentteam.collector.state.outbox import CONFIRM_AFTER
from agentteam.collector.state.state import State
from agentteam.core.clock import END_OF_TIME
from agentteam.tsdb.port import Point
from agentteam.tsdb.schema import CALL_SUMS, CLAIM, USAGE

from .overlap import compare
from .points import sums_of, time_of
from .server import Server

_WAITING = Note("comparisons", dict[int, int])  # by bucket, when it was last sent or contested


def waiting(notes: Notes) -> dict[int, int]:
    """Return the buckets that await a second comparison, each with when its wait began."""
    return notes.get(_WAITING) or {}


def repeat_later(notes: Notes, buckets: Iterable[int], now: int) -> None:
    notes.set(_WAITING, waiting(notes) | dict.fromkeys(buckets, now))


def review_history(state: State, own: list[Point]) -> None:
    """Schedule a comparison of the buckets that others count, or that have no claims yet.

    Another writer may have erased or corrected its history, and release 0.1.0 wrote no claims.
    """
    used, claimed = (
        {time_of(point) for point in own if point.measurement is kind and any(sums_of(point))}
        for kind in (USAGE, CLAIM)
    )
    ceded = Ceded(state.db).between(0, END_OF_TIME)
    repeat_later(state.notes, (used - claimed).union(ceded), 0)


def compare_due(server: Server) -> None:
    """Compare the buckets that are about to be sent, and those whose minute is over."""
    now = server.now()
    with server.reading() as recorder:
        before = waiting(recorder.state.notes)
        unsent = server.collector.outbox.unsent_times(CALL_SUMS)
    due = {bucket for bucket, since in before.items() if abs(now - since) >= CONFIRM_AFTER}
    contested = compare(server, unsent | due)
    if due or contested:
        with server.reading() as recorder:
            notes = recorder.state.notes
            left = {bucket: since for bucket, since in waiting(notes).items() if bucket not in due}
            notes.set(_WAITING, left | dict.fromkeys(contested, now))


def compare_for_report(server: Server, *, of_team: bool) -> None:
    """Compare the buckets that are still to be sent, so that a report never counts a call twice."""
    with server.reading() as recorder:
        buckets = server.collector.outbox.unsent_times(CALL_SUMS)
        repeats = waiting(recorder.state.notes).items()
        buckets.update(bucket for bucket, since in repeats if of_team or not since)
    if contested := compare(server, buckets):
        with server.reading() as recorder:
            repeat_later(
                recorder.state.notes, contested - waiting(recorder.state.notes).keys(), server.now()
            )
