"""A report's view of a TSDB server: its points, and over them this host's that it lacks."""

from agentteam.collector.counting.total_points import NO_HOST
from agentteam.core.clock import EARLIEST, iso
from agentteam.core.errors import UnreachableError
from agentteam.core.model.quality import Flag
from agentteam.tsdb.port import Point, ReadResult, Selection, highest_revisions, within_budget
from agentteam.tsdb.schema import Family

from . import reconcile
from .sender import was_shed
from .server import Server

_ROOT = "rootRuntimeInput"  # what missing evidence lowers; the totals stay exact


class ReadThrough:
    """For one report. `flags` grows as it reads."""

    def __init__(self, server: Server, own_host_only: bool = True) -> None:
        self._server, self._collector = server, server.collector
        self.flags: list[Flag] = []

    def read(self, selection: Selection) -> ReadResult:
        family = selection.measurement.family
        try:
            self._server.adopt()
            return self._read(selection, family)
        except UnreachableError:
            self._server.forget(family)
            raise

    def _read(self, selection: Selection, family: Family) -> ReadResult:
        collector, store_limits = self._collector, self._server.store_limits(family)
        host, own = selection.match.get("host"), ReadResult({})
        if host in (None, collector.host):
            match = {**selection.match, "host": NO_HOST}
            with self._server.reading() as recorder:
                own = recorder.points.read(selection._replace(match=match))
        if store_limits.refusal:
            if own.series:
                reason = "Run evidence is not sent to this TSDB, so there are no Runs or sessions."
                self._flag("evidence_not_sent", reason, store_limits.refusal, _ROOT)
            return ReadResult({})
        stored = collector.tsdb.read(selection)
        with self._server.reading():
            return self._combined(selection, stored, own)

    def _combined(self, selection: Selection, stored: ReadResult, own: ReadResult) -> ReadResult:
        collector, family = self._collector, selection.measurement.family
        host = selection.match.get("host")
        if family == "detail" and was_shed(collector.recorder, family):
            reason = "The outbox overflowed, so the TSDB lacks some Run evidence."
            self._flag(
                "outbox_overflow", reason, "It is sent once the TSDB takes writes again.", _ROOT
            )
        if host != collector.host:
            self._flag_other_hosts(selection, stored)
        merged = self._merged(selection, self._current(stored, family), own)
        return within_budget(merged, selection.budget)

    def _current(self, stored: ReadResult, family: Family) -> ReadResult:
        """Without what this host has taken back or let expire, which the server may still show."""
        collector, horizon = self._collector, self._collector.totals_horizon()
        former = reconcile.former_hosts(collector.recorder.db, collector.destination)
        for labels, samples in list(stored.series.items()):
            if labels[0] == collector.host and family == "totals" and horizon:
                samples = stored.series[labels] = [s for s in samples if s[0] >= horizon]
            if labels[0] in former or not samples:
                del stored.series[labels]
        return stored

    def _merged(self, selection: Selection, stored: ReadResult, own: ReadResult) -> ReadResult:
        collector, measurement = self._collector, selection.measurement
        floor, lacking = self._server.floor(measurement.family), list[Point]()
        for labels, samples in own.series.items():
            named = collector.host, *labels[1:]
            there = stored.series.get(named, [])
            if absent := set(samples).difference(there):
                stored.series[named] = highest_revisions([*there, *absent])
                lacking += (Point(measurement, labels, s) for s in absent if s[0] >= floor)
        if not (stored.truncated or collector.outbox.holds_all(lacking)):
            self._server.doubted.add(measurement.family)
        return ReadResult(stored.series, stored.truncated or own.truncated)

    def _flag_other_hosts(self, selection: Selection, stored: ReadResult) -> None:
        store_limits = self._server.store_limits(selection.measurement.family)
        kept_from = self._server.now() - store_limits.retention if store_limits.retention else 0
        if kept_from > max(selection.start, EARLIEST):
            reason = f"The TSDB has dropped other hosts' totals from before {iso(kept_from)[:10]}."
            self._flag("tsdb_retention", reason, "Raise the server's retention.")
        if store_limits.merges:
            reason = "The TSDB merges neighbouring points, so other hosts' totals are too low."
            self._flag("tsdb_merges", reason, store_limits.warnings[0])
        if stored.arriving:
            self._flag("tsdb_arriving", "Some points have only partly arrived.", "Ask again.")

    def _flag(self, code: str, reason: str, advice: str, field: str = "input") -> None:
        if (flag := Flag("limited", field, reason, code, advice)) not in self.flags:
            self.flags.append(flag)
