"""Delivery to the embedded TSDB. It is local and has one writer, so each pass writes it at once."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from agentteam.collector.state.notes import Note
from agentteam.collector.state.outbox import with_host
from agentteam.core.clock import END_OF_TIME
from agentteam.tsdb.embedded import Embedded
from agentteam.tsdb.port import Point, Selection
from agentteam.tsdb.schema import FAMILIES, USAGE, WRITER

from .destination import (
    DESTINATION,
    Destination,
    add_former_hosts,
    as_one_host,
    forget_host,
    former_hosts,
    withdrawals,
)
from .points import read_points

if TYPE_CHECKING:
    from agentteam.collector.collector import Collector

# By how much the embedded TSDB's digest differed from the state's when they were last compared.
_DIGEST_OFFSET = Note("embedded offset", tuple[int, int])
_BATCH = 30_000  # points in one write


class EmbeddedDelivery:
    """Keeps the embedded file equal to the state."""

    def __init__(self, collector: "Collector", tsdb: Embedded) -> None:
        self._collector, self._tsdb = collector, tsdb
        self._checked_at: int | None = None  # the file's count of outside changes

    def deliver(self) -> None:
        """Write the whole outbox."""
        collector, tsdb, totals = self._collector, self._tsdb, FAMILIES["totals"]
        notes = collector.state.notes
        if is_new := not collector.has_taken_over:
            add_former_hosts(notes, tsdb.identity, tsdb.hosts())
            collector.take_over(map(as_one_host, self._stored_totals()))
        pending, wrote = collector.outbox.everything(), False
        while batch := [with_host(point, collector.host) for point in islice(pending, _BATCH)]:
            tsdb.write(batch)
            wrote = True
        if wrote:
            for host in former_hosts(notes, collector.destination):
                for window in tsdb.windows():
                    zeros = withdrawals(collector.state, read_points(tsdb, totals, host, *window))
                    tsdb.write([with_host(point, host) for point in zeros])
                forget_host(notes, collector.destination, host)
            collector.outbox.clear()
        if is_new:
            notes.set(_DIGEST_OFFSET, self._digest_offset())

    def can_deliver_early(self) -> bool:
        """Return False while the file has totals that logs still to be read may account for."""
        anything = Selection(USAGE, 0, END_OF_TIME, {}, 1)
        return self._collector.has_taken_over or not self._tsdb.read(anything).series

    def check(self) -> None:
        """Make the next delivery compare the file with the state, if either has changed.

        Either may have been restored from a backup, or have lost a row.
        """
        collector, notes = self._collector, self._collector.state.notes
        if (changes := self._tsdb.outside_changes()) == self._checked_at:
            return
        if collector.has_taken_over and self._digest_offset() != (
            notes.get(_DIGEST_OFFSET) or (0, 0)
        ):
            self._tsdb.delete("detail", collector.host, END_OF_TIME)  # the state's is written again
            notes.set(DESTINATION, Destination("", "", ""))  # stored, in case of a kill
            collector.has_taken_over = False
        self._checked_at = changes

    def _stored_totals(self) -> Iterator[list[Point]]:
        """Yield the writers' signatures, and then the other totals a window at a time."""
        yield read_points(self._tsdb, [WRITER], None)
        others = [measurement for measurement in FAMILIES["totals"] if measurement is not WRITER]
        for window in self._tsdb.windows():
            yield read_points(self._tsdb, others, None, *window)

    def _digest_offset(self) -> tuple[int, int]:
        points, revisions = self._tsdb.digest()
        own_points, own_revisions = self._collector.state.points.digest()
        return points - own_points, revisions - own_revisions
