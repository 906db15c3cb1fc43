"""Delivery to a TSDB server: send, read back, and now and then compare everything."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from agentteam.collector.counting.recorder import CallRecorder
from agentteam.collector.counting.total_points import NO_HOST
from agentteam.collector.state.notes import Note
from agentteam.core.clock import HOUR, iso
from agentteam.core.errors import UnreachableError
from agentteam.tsdb.port import Labels, PartlyStoredError, Point, Sample
from agentteam.tsdb.schema import (
    CALL_SUMS,
    CHARGES,
    COST,
    FAMILIES,
    MISS,
    MISS_COST,
    USAGE,
    Family,
    Measurement,
)

from . import comparisons, housekeeping
from .destination import former_hosts
from .points import read_points, revision_of, time_of
from .reconcile import take_over
from .server import RetiredError, Server
from .shares import shares_of
from .writer_series import labelled

_CONFIRMED = 30_000  # points that are read back at once
_BATCH = 2000  # under the 1 MB that a proxy commonly allows
_RECONCILE_EVERY = 6 * HOUR
_FIRST_PAUSE, _LONGEST_PAUSE = 1000, 60_000


class Pricing(NamedTuple):
    """How to work out a COST point from a USAGE point and its CHARGES point, if it has one."""

    stamp: str  # changes when any price may have
    cost_of: Callable[[Labels, Sample, Sample | None], tuple[int, int]]
    miss_cost_of: Callable[[Labels, Sample], int]  # likewise, MISS_COST from MISS


class _Failure(NamedTuple):
    message: str
    at: int
    pause: int


class Sender:
    """Empties the outbox into a server, one round at a time, and backs off while that fails."""

    def __init__(self, server: Server, pricing: Callable[[], Pricing]) -> None:
        self.server, self._pricing = server, pricing
        self._collector, self._tsdb = server.collector, server.tsdb
        self._now = server.now
        self._working = threading.Lock()
        self._failures: dict[Family, _Failure] = {}
        self._turned_down = ""
        self._refused = 0
        self.has_pending = True  # another round has something to do

    @property
    def failures(self) -> list[str]:
        return list(dict.fromkeys(failure.message for failure in list(self._failures.values())))

    def troubles(self) -> list[str]:
        """Return what keeps points from the server right now."""
        found = [f"Points wait in the outbox, as {message}" for message in self.failures]
        if self._refused:
            why = self._turned_down or "its retention, or a limit on series, may be the cause"
            found.append(
                f"The TSDB does not keep {self._refused:,} points that it was sent ({why}). "
                "They are tried again every hour."
            )
        return found

    def deliver(self, *, insist: bool = False) -> None:
        """Run one round. With `insist`, wait for a round under way, and ignore the backoff."""
        if not self._working.acquire(blocking=insist):
            return
        try:
            for family in FAMILIES:
                failure = self._failures.get(family)
                if insist or not failure or abs(self._now() - failure.at) >= failure.pause:
                    self._attempt(family, failure)
            self._review_outbox()
        except RetiredError:
            pass
        finally:
            self._working.release()

    def _attempt(self, family: Family, earlier: _Failure | None) -> None:
        shared = self._tsdb.identity == self._tsdb.detail_identity
        waits = shared or not self._collector.has_taken_over
        if family == "detail" and "totals" in self._failures and waits:
            return
        server = self.server
        try:
            server.choose_series()
            floor = server.floor(family)
            self._drop(family, floor)
            housekeeping.expire(server, family)
            self._confirm(family)
            self._reconcile(family, floor)
            if family == "totals":
                comparisons.compare_due(server)
                housekeeping.announce(server)
            for measurement in FAMILIES[family]:
                self._send(measurement)
            if family == "totals":
                housekeeping.withdraw_former_hosts(server, self._write)
        except UnreachableError as error:
            pause = min(2 * earlier.pause, _LONGEST_PAUSE) if earlier else _FIRST_PAUSE
            self._failures[family] = _Failure(str(error), self._now(), pause)
            server.forget(family)
        else:
            self._failures.pop(family, None)

    def _review_outbox(self) -> None:
        """Keep the outbox within its bound in an outage, and note whether work is left."""
        collector, bound = self._collector, self._collector.settings.outbox_points
        with self.server.reading() as recorder:
            notes = recorder.state.notes
            if self._failures and sum(collector.outbox.depth()) > bound:
                with self.server.writing():
                    for family in reversed(FAMILIES):
                        if collector.outbox.shed(family, bound):
                            notes.set(overflow_note(family), True)
            unsent, unconfirmed, self._refused = collector.outbox.depth()
            renamed = former_hosts(notes, collector.destination)
            self.has_pending = bool(unsent or unconfirmed or renamed or comparisons.waiting(notes))

    def _drop(self, family: Family, floor: int) -> None:
        """Take the points that the server would not keep out of the outbox."""
        with self.server.reading():
            dropped = self._collector.outbox.drop(family, floor)
        if dropped and family == "totals" and floor > self._collector.totals_horizon():
            self.server.notify(
                f"Totals from before {iso(floor)[:10]} are past the TSDB's retention, and were not "
                "sent. They will be if the retention is raised."
            )

    def _send(self, measurement: Measurement) -> None:
        collector, batch = self._collector, list[Point]()
        while True:
            with self.server.reading() as recorder:
                batch = collector.outbox.unsent(measurement, batch[-1] if batch else None, _BATCH)
                shares = shares_of(recorder, batch)
            if not batch:
                return
            is_stored = self._write(labelled(shares, self.server.source))
            with self.server.writing() as recorder:
                if measurement in (USAGE, CHARGES):
                    self._price(recorder, shares)
                elif measurement is MISS:
                    self._price_misses(recorder, shares)
                if measurement in CALL_SUMS:
                    comparisons.repeat_later(
                        recorder.state.notes, map(time_of, shares), self._now()
                    )
                if is_stored:
                    collector.outbox.mark_delivered(shares)
                else:
                    collector.outbox.mark_sent(shares, self._now())

    def _write(self, points: list[Point]) -> bool:
        """Write points to the server. Return whether they are sure to be stored."""
        is_stored = self._tsdb.durable
        for first in range(0, len(points), _BATCH):
            with self._collector.sending:
                if self._collector.retired:
                    raise RetiredError
                try:
                    self._tsdb.write(points[first : first + _BATCH])
                except PartlyStoredError as error:
                    self._turned_down, is_stored = str(error), False
        return is_stored

    def _price(self, recorder: CallRecorder, points: list[Point]) -> None:
        """Bring COST up to date, for the series and times of these points."""
        keys = {(point.labels, time_of(point)) for point in points}
        usage, charges = (
            shares_of(recorder, _points_at(recorder, kind, keys)) for kind in (USAGE, CHARGES)
        )
        charged = {(point.labels, time_of(point)): point.sample for point in charges}
        cost_of = self._pricing().cost_of
        for point in usage:
            labels, at = point.labels, time_of(point)
            cost = cost_of(labels, point.sample, charged.get((labels, at)))
            recorder.accumulator.set(COST, labels, at, cost)

    def _price_misses(self, recorder: CallRecorder, shares: list[Point]) -> None:
        for _, labels, sample in shares:
            cost = self._pricing().miss_cost_of(labels, sample)
            recorder.accumulator.set(MISS_COST, labels, sample[0], [cost])

    def _confirm(self, family: Family) -> None:
        """Read back what was sent a while ago, and queue again what the server lacks."""
        for measurement in FAMILIES[family]:
            while self._confirm_batch(family, measurement) == _CONFIRMED:
                pass

    def _confirm_batch(self, family: Family, measurement: Measurement) -> int:
        """Confirm the oldest points that are due, and return their number."""
        with self.server.reading():
            due = self._collector.outbox.to_confirm(measurement, self._now(), _CONFIRMED)
        if not due:
            return 0
        times = list(map(time_of, due))
        stored = self.server.read_own([measurement], min(times), max(times) + 1)
        revisions = {(p.labels, time_of(p)): revision_of(p) for p in stored}
        missed = {p for p in due if revisions.get((p.labels, time_of(p)), 0) < revision_of(p)}
        if set(due).difference(missed, stored):
            self.server.doubted.add(family)  # something else has written over them
        with self.server.writing():
            outbox = self._collector.outbox
            outbox.mark_missed(missed)
            outbox.mark_delivered(set(due) - missed)
        return len(due)

    def _reconcile(self, family: Family, floor: int) -> None:
        """Compare every point with the server's, as either may have been restored from a backup."""
        server, now = self.server, self._now()
        limits, reconciled = (
            server.store_limits(family),
            Note(f"reconciled {family}", tuple[str, int]),
        )
        prices = self._pricing().stamp if family == "totals" else ""
        terms = f"{self._collector.destination} {server.source} {limits.retention} {prices}"
        with server.reading() as recorder:
            last_terms, last_at = recorder.state.notes.get(reconciled) or ("", 0)
            urgent = family in server.doubted or recorder.state.notes.get(overflow_note(family))
        recent = last_terms == terms and abs(now - last_at) < _RECONCILE_EVERY
        if limits.refusal or (recent and not urgent):
            return
        server.doubted.discard(family)
        if family == "totals":
            server.leave_series_to_rival()
        with server.reading() as recorder:
            windows = recorder.points.windows(floor)
        for start, end in windows:
            self._reconcile_window(family, start, end)
        with server.writing() as recorder:
            notes = recorder.state.notes
            notes.set(reconciled, (terms, now))
            notes.set(overflow_note(family), False)

    def _reconcile_window(self, family: Family, start: int, end: int) -> None:
        server = self.server
        stored = server.read_own(FAMILIES[family], start, end)
        if family == "totals":
            with server.writing() as recorder:
                take_over(recorder, stored, written_here=True)
        with server.writing() as recorder:
            own = read_points(recorder.points, FAMILIES[family], NO_HOST, start, end)
            self._collector.outbox.enqueue(set(own).difference(stored))
            if family == "totals":
                self._price(recorder, [point for point in own if point.measurement is USAGE])
                misses = [point for point in own if point.measurement is MISS]
                self._price_misses(recorder, shares_of(recorder, misses))
                comparisons.review_history(recorder.state, own)


def overflow_note(family: Family) -> Note[bool]:
    """Return the note that says that a full outbox dropped some of a family's points."""
    return Note(f"shed {family}", bool)


def _points_at(
    recorder: CallRecorder, measurement: Measurement, keys: set[tuple[Labels, int]]
) -> list[Point]:
    found = ((labels, recorder.points.get(measurement, labels, at)) for labels, at in keys)
    return [Point(measurement, labels, sample) for labels, sample in found if sample]
