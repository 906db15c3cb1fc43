"""The store and host label that the state writes to, and what follows from a change of either."""

from collections.abc import Iterable
from typing import NamedTuple

from agentteam.collector.counting.recorder import CallRecorder
from agentteam.collector.counting.total_points import NO_HOST
from agentteam.collector.state.notes import Note, Notes
from agentteam.collector.state.outbox import enqueue
from agentteam.collector.state.state import State
from agentteam.tsdb.port import Labels, Point
from agentteam.tsdb.schema import MEASUREMENTS, WRITER, Measurement

from .points import read_points, revised, revision_of, time_of, values_of
from .reconcile import take_over


class Destination(NamedTuple):
    """Where points go: the stores of totals and of detail, and the host label."""

    identity: str
    detail_identity: str
    host: str


DESTINATION = Note("destination", Destination)  # the last one that was written to
VISITED = Note("visited", list[tuple[str, str]])  # each store and host that has this state's points


def begin_writing(
    recorder: CallRecorder, destination: Destination, epoch: str, stored: Iterable[list[Point]]
) -> None:
    """Take over the totals that a destination has for this host, and queue all history for it."""
    state, place = recorder.state, (destination.identity, destination.host)
    notes = state.notes
    written_here = place in _visited(notes)
    for batch in stored:
        written_here = written_here or any(
            WRITER.label(point.labels, "epoch") == epoch and any(values_of(point.sample))
            for point in batch
            if point.measurement is WRITER
        )
        take_over(recorder, batch, written_here=written_here)
        enqueue(state.db, state.points, recorder.accumulator.settle())
    if notes.get(DESTINATION) is not None:  # else every point is still in the outbox
        for window in state.points.windows():
            history = read_points(state.points, MEASUREMENTS.values(), None, *window)
            # Revisions skip one, to outrank what `withdrawals` may have left there.
            enqueue(state.db, state.points, [revised(point, 2) for point in history])
    notes.set(VISITED, list({*_visited(notes), place}))
    notes.set(DESTINATION, destination)


def former_hosts(notes: Notes, destination: Destination) -> list[str]:
    """Return the labels under which this store still has what is now sent under another."""
    return [
        host
        for store, host in _visited(notes)
        if store == destination.identity and host != destination.host
    ]


def add_former_hosts(notes: Notes, identity: str, hosts: Iterable[str]) -> None:
    notes.set(VISITED, list({*_visited(notes), *((identity, host) for host in hosts)}))


def forget_host(notes: Notes, destination: Destination, host: str) -> None:
    notes.set(VISITED, list(_visited(notes) - {(destination.identity, host)}))


def withdrawals(state: State, stored: list[Point]) -> list[Point]:
    """Return zeros for the points that a former host label has, and this state has too."""
    zeros = []
    for point in stored:
        values = values_of(point.sample)
        if any(values) and (
            own := state.points.get(point.measurement, point.labels, time_of(point))
        ):
            ahead = revision_of(point._replace(sample=own)) - revision_of(point)
            zeros.append(revised(point, max(ahead, 1), [0] * len(values)))
    return zeros


def as_one_host(stored: list[Point]) -> list[Point]:
    """Merge every host's points, for a store that only this machine writes.

    The machine's label may have changed with its name. The other labels are withdrawn later.
    """
    merged: dict[tuple[Measurement, Labels, int], Point] = {}
    for measurement, (_, *rest), sample in stored:
        point = Point(measurement, (NO_HOST, *rest), sample)
        other = merged.setdefault(key := (measurement, point.labels, time_of(point)), point)
        latest = max(point, other, key=revision_of)
        merged[key] = revised(latest, 0, max(values_of(sample), values_of(other.sample)))
    return list(merged.values())


def _visited(notes: Notes) -> set[tuple[str, str]]:
    return set(notes.get(VISITED) or ())
