"""A report's view of a TSDB server: its points, and over them this host's that it lacks."""

from ..evidence.clock import EARLIEST, iso
from ..evidence.errors import UnreachableError
from ..evidence.quality import Flag
from ..tsdb.port import Point, Reading, Selection, highest_revisions, within_budget
from ..tsdb.schema import Family
from . import adoption
from .connection import Connection
from .courier import was_shed
from .tally import NO_HOST

_ROOT = "rootRuntimeInput"  # what missing evidence lowers; the totals stay exact


class Overlay:
    """For one report, under the service's lock. `flags` grows as it reads."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._collector = connection, connection.collector
        self.flags: list[Flag] = []

    def read(self, selection: Selection) -> Reading:
        family = selection.measurement.family
        try:
            self._connection.adopt()
            return self._read(selection, family)
        except UnreachableError:
            self._connection.forget(family)
            raise

    def _read(self, selection: Selection, family: Family) -> Reading:
        collector, traits = self._collector, self._connection.traits(family)
        host, own = selection.match.get("host"), Reading({})
        if host in (None, collector.host):
            match = {**selection.match, "host": NO_HOST}
            own = collector.books.points.read(selection._replace(match=match))
        if traits.refusal:
            if own.series:
                reason = "Run evidence is not sent to this TSDB, so there are no Runs or sessions."
                self._flag("evidence_not_sent", reason, traits.refusal, _ROOT)
            return Reading({})
        stored = collector.tsdb.read(selection)
        if family == "evidence" and was_shed(collector.books, family):
            reason = "The outbox overflowed, so the TSDB lacks some Run evidence."
            self._flag(
                "outbox_overflow", reason, "It is sent once the TSDB takes writes again.", _ROOT
            )
        if host != collector.host:
            self._flag_other_hosts(selection, stored)
        merged = self._merged(selection, self._current(stored, family), own)
        return within_budget(merged, selection.budget)

    def _current(self, stored: Reading, family: Family) -> Reading:
        """Without what this host has taken back or let expire, which the server may still show."""
        collector, horizon = self._collector, self._collector.totals_horizon()
        former = adoption.former_hosts(collector.books.db, collector.destination)
        for labels, samples in list(stored.series.items()):
            if labels[0] == collector.host and family == "totals" and horizon:
                samples = stored.series[labels] = [s for s in samples if s[0] >= horizon]
            if labels[0] in former or not samples:
                del stored.series[labels]
        return stored

    def _merged(self, selection: Selection, stored: Reading, own: Reading) -> Reading:
        collector, measurement = self._collector, selection.measurement
        floor, lacking = self._connection.floor(measurement.family), list[Point]()
        for labels, samples in own.series.items():
            named = collector.host, *labels[1:]
            there = stored.series.get(named, [])
            if absent := set(samples).difference(there):
                stored.series[named] = highest_revisions([*there, *absent])
                lacking += (Point(measurement, labels, s) for s in absent if s[0] >= floor)
        if not (stored.truncated or collector.outbox.holds_all(lacking)):
            self._connection.doubted.add(measurement.family)
        return Reading(stored.series, stored.truncated or own.truncated)

    def _flag_other_hosts(self, selection: Selection, stored: Reading) -> None:
        traits = self._connection.traits(selection.measurement.family)
        kept_from = self._connection.now() - traits.retention if traits.retention else 0
        if kept_from > max(selection.start, EARLIEST):
            reason = f"The TSDB has dropped other hosts' totals from before {iso(kept_from)[:10]}."
            self._flag("tsdb_retention", reason, "Raise the server's retention.")
        if traits.merges:
            reason = "The TSDB merges neighbouring points, so other hosts' totals are too low."
            self._flag("tsdb_merges", reason, traits.warnings[0])
        if stored.arriving:
            self._flag("tsdb_arriving", "Some points have only partly arrived.", "Ask again.")

    def _flag(self, code: str, reason: str, advice: str, field: str = "input") -> None:
        if (flag := Flag("limited", field, reason, code, advice)) not in self.flags:
            self.flags.append(flag)
