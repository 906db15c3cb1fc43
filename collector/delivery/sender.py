"""Delivery to a TSDB server: send, read back, expire, and now and then compare everything."""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from agentteam.collector.counting.recorder import CallRecorder
from agentteam.collector.counting.total_points import NO_HOST
from agentteam.collector.state.database import read_note, write_note
from agentteam.collector.state.outbox import CONFIRM_AFTER, with_host
from agentteam.core.clock import DAY, END_OF_TIME, HOUR, bucket_of, detail_horizon, iso
from agentteam.core.errors import UnreachableError
from agentteam.tsdb.port import DeniedError, Labels, PartlyStoredError, Point, Sample
from agentteam.tsdb.schema import COST, FAMILIES, USAGE, WRITER, Family, Measurement
from agentteam.tsdb.servers.wire import rounded_up

from . import reconcile
from .server import RetiredError, Server

_BATCH = 2000  # under the 1 MB that a proxy commonly allows
_RECONCILE_EVERY = 6 * HOUR
_FIRST_PAUSE, _LONGEST_PAUSE = 1000, 60_000


class Pricing(NamedTuple):
    stamp: str  # changes when any price may have
    cost_of: Callable[[Labels, Sample], tuple[int, int]]  # a USAGE point's COST values


class _Failure(NamedTuple):
    message: str
    at: int
    pause: int


class Sender:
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
        return list(dict.fromkeys(each.message for each in list(self._failures.values())))

    def troubles(self) -> list[str]:
        """What keeps points from the server right now."""
        found = [f"Points wait in the outbox, as {message}" for message in self.failures]
        if self._refused:
            why = self._turned_down or "its retention, or a limit on series, may be the cause"
            found.append(
                f"The TSDB does not keep {self._refused:,} points that it was sent ({why}). "
                "They are tried again every hour."
            )
        return found

    def deliver(self, *, insist: bool = False) -> None:
        """One round. With `insist` it waits for one that is under way, and not for the backoff."""
        if not self._working.acquire(blocking=insist):
            return
        try:
            for family in FAMILIES:
                failure = self._failures.get(family)
                if insist or not failure or abs(self._now() - failure.at) >= failure.pause:
                    self._attempt(family, failure)
            self._take_stock()
        except RetiredError:
            pass
        finally:
            self._working.release()

    def _attempt(self, family: Family, earlier: _Failure | None) -> None:
        shared = self._tsdb.identity == self._tsdb.detail_identity
        waits = shared or not self._collector.adopted
        if family == "detail" and "totals" in self._failures and waits:
            return
        try:
            self.server.adopt()
            floor = self.server.floor(family)
            self._drop(family, floor)
            self._expire(family)
            self._confirm(family)
            self._reconcile(family, floor)
            for measurement in FAMILIES[family]:
                self._send(measurement)
            if family == "totals":
                self._withdraw()
        except UnreachableError as error:
            pause = min(2 * earlier.pause, _LONGEST_PAUSE) if earlier else _FIRST_PAUSE
            self._failures[family] = _Failure(str(error), self._now(), pause)
            self.server.forget(family)
        else:
            self._failures.pop(family, None)

    def _take_stock(self) -> None:
        collector, bound = self._collector, self._collector.settings.outbox_points
        with self.server.reading() as recorder:
            if self._failures and sum(collector.outbox.depth()) > bound:
                with self.server.writing():
                    for family in reversed(FAMILIES):
                        if collector.outbox.shed(family, bound):
                            write_note(recorder.db, f"shed {family}", True)
            unsent, unconfirmed, self._refused = collector.outbox.depth()
            renamed = reconcile.former_hosts(recorder.db, collector.destination)
            self.has_pending = bool(unsent or unconfirmed or renamed)

    def _drop(self, family: Family, floor: int) -> None:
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
            with self.server.reading():
                batch = collector.outbox.unsent(measurement, batch[-1] if batch else None, _BATCH)
            if not batch:
                return
            stored = self._write(with_host(point, collector.host) for point in batch)
            with self.server.writing() as recorder:
                if measurement is USAGE:
                    self._price(recorder, batch)
                if stored:
                    collector.outbox.mark_delivered(batch)
                else:
                    collector.outbox.mark_sent(batch, self._now())

    def _write(self, points: Iterable[Point]) -> bool:
        """Returns whether they are sure to be stored."""
        with self._collector.sending:
            if self._collector.retired:
                raise RetiredError
            try:
                self._tsdb.write(list(points))
            except PartlyStoredError as error:
                self._turned_down = str(error)
                return False
        return self._tsdb.durable

    def _price(self, recorder: CallRecorder, usage: list[Point]) -> None:
        cost_of = self._pricing().cost_of
        for _, labels, sample in usage:
            recorder.accumulator.set(COST, labels, sample[0], cost_of(labels, sample))

    def _confirm(self, family: Family) -> None:
        collector = self._collector
        for measurement in FAMILIES[family]:
            with self.server.reading():
                due = collector.outbox.to_confirm(measurement, self._now())
            if not due:
                continue
            times = [point.sample[0] for point in due]
            stored = reconcile.read_points(
                self._tsdb, [measurement], collector.host, min(times), max(times) + 1
            )
            revisions = {(labels, sample[0]): sample[1] for _, labels, sample in stored}
            missed = {p for p in due if revisions.get((p.labels, p.sample[0]), 0) < p.sample[1]}
            if set(due).difference(missed, stored):
                self.server.doubted.add(family)  # something else has written over them
            with self.server.writing():
                collector.outbox.mark_missed(missed)
                collector.outbox.mark_delivered(set(due) - missed)

    def _reconcile(self, family: Family, floor: int) -> None:
        """Owe again whatever the server lacks, as after it was restored from a backup."""
        collector, now, store_limits = (
            self._collector,
            self._now(),
            self.server.store_limits(family),
        )
        prices = self._pricing().stamp if family == "totals" else ""
        terms = f"{collector.destination} {store_limits.retention} {prices}"
        with self.server.reading() as recorder:
            last = read_note(recorder.db, f"reconciled {family}", tuple[str, int])
            urgent = family in self.server.doubted or was_shed(recorder, family)
        recent = last and last[0] == terms and abs(now - last[1]) < _RECONCILE_EVERY
        if store_limits.refusal or (recent and not urgent):
            return
        self.server.doubted.discard(family)
        stored = reconcile.read_points(self._tsdb, FAMILIES[family], collector.host, floor)
        if family == "totals":
            with self.server.writing() as recorder:
                reconcile.adopt(recorder, stored, written_here=True)
            if reconcile.has_twin(stored, collector.epoch):
                self.server.notify(
                    f"Another machine writes as the host {collector.host} too, so the totals of "
                    "both may be wrong. Give each a `host:` of its own in tsdb.yaml."
                )
        with self.server.writing() as recorder:
            own = reconcile.read_points(recorder.points, FAMILIES[family], NO_HOST, floor)
            collector.outbox.enqueue(set(own).difference(stored))
            if usage := [point for point in own if point.measurement is USAGE]:
                self._price(recorder, usage)
                recorder.accumulator.set(WRITER, (NO_HOST, collector.epoch), bucket_of(now), [1])
            write_note(recorder.db, f"reconciled {family}", (terms, now))
            write_note(recorder.db, f"shed {family}", False)

    def _withdraw(self) -> None:
        """After a rename, a team's report must not count this machine under both labels."""
        collector = self._collector
        with self.server.reading() as recorder:
            hosts = reconcile.former_hosts(recorder.db, collector.destination)
        for host in hosts:
            self._tsdb.flush()
            stored = reconcile.read_points(self._tsdb, FAMILIES["totals"], host)
            with self.server.reading() as recorder:
                zeros = reconcile.withdrawn(recorder, stored, host)
                since = read_note(recorder.db, f"withdrawn {host}", int)
            for first in range(0, len(zeros), _BATCH):
                self._write(zeros[first : first + _BATCH])
            with suppress(DeniedError):
                self._tsdb.delete("detail", host, END_OF_TIME)
            with self.server.writing() as recorder:
                if zeros or not since:
                    write_note(recorder.db, f"withdrawn {host}", self._now())
                elif self._tsdb.durable or abs(self._now() - since) >= CONFIRM_AFTER:
                    write_note(recorder.db, f"withdrawn {host}", 0)
                    reconcile.forget_host(recorder.db, collector.destination, host)

    def _expire(self, family: Family) -> None:
        collector = self._collector
        if family == "detail":
            granule = self.server.store_limits(family).granule
            before = rounded_up(detail_horizon(self._now()), granule)
        else:
            before = collector.totals_horizon() // DAY * DAY
        done = f"{collector.destination} {before}"
        with self.server.reading() as recorder:
            if not before or read_note(recorder.db, f"expired {family}", str) == done:
                return
        with suppress(DeniedError):  # then `traits` has found that it expires them, or has warned
            self._tsdb.delete(family, collector.host, before)
        with self.server.reading() as recorder:
            write_note(recorder.db, f"expired {family}", done)


def was_shed(recorder: CallRecorder, family: Family) -> bool:
    return bool(read_note(recorder.db, f"shed {family}", bool))
