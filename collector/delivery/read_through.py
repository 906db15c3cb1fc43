"""A report's view of a TSDB server: the server's points, plus this state's that it still lacks."""

from collections import defaultdict

from agentteam.collector.counting.recorder import CallRecorder
from agentteam.collector.counting.total_points import NO_HOST
from agentteam.core.clock import EARLIEST, iso
from agentteam.core.errors import UnreachableError
from agentteam.core.model.quality import Flag
from agentteam.tsdb.port import (
    Labels,
    Point,
    ReadResult,
    Sample,
    Selection,
    StoreLimits,
    highest_revisions,
    within_budget,
)

from .comparisons import compare_for_report
from .points import time_of
from .sender import overflow_note
from .server import Server
from .shares import shares_of
from .writer_series import server_labels, with_writer, without_writer

_ROOT = "rootRuntimeInput"  # the figure that missing detail lowers; the totals stay exact
_Series = dict[Labels, list[Sample]]


class ReadThrough:
    """Reads for one report, without the service's lock. `flags` grows as it reads.

    With `own_host_only`, the report includes this machine's calls that another host counts.
    """

    def __init__(self, server: Server, own_host_only: bool = True) -> None:
        self._server, self._collector = server, server.collector
        self._own_host_only, self._has_compared = own_host_only, False
        self.flags: list[Flag] = []

    def read(self, selection: Selection) -> ReadResult:
        try:
            self._server.choose_series()
            return self._read(selection)
        except UnreachableError:
            self._server.forget(selection.measurement.family)
            raise

    def _read(self, selection: Selection) -> ReadResult:
        server, measurement = self._server, selection.measurement
        family, (host, writer) = measurement.family, server.source
        limits, floor = server.store_limits(family), server.floor(family)
        if limits.refusal:
            with server.reading() as recorder:
                if self._own(recorder, selection).series:
                    reason = "Run detail is not sent to this TSDB, so no Run or session shows."
                    self._flag("evidence_not_sent", reason, limits.refusal, _ROOT)
            return ReadResult({})
        if family == "totals" and not self._has_compared:
            compare_for_report(server, of_team=not self._own_host_only)
            self._has_compared = True
        # A copy of this state has the same epoch, and its Runs are not this machine's.
        match = {**selection.match, "writer": writer} if family == "detail" else selection.match
        stored = server.tsdb.read(
            selection._replace(measurement=with_writer(measurement), match=match)
        )
        if selection.match.get("host") != host:
            self._flag_other_hosts(selection, stored, limits)
        with server.reading() as recorder:
            if family == "detail" and recorder.state.notes.get(overflow_note(family)):
                reason = "The outbox overflowed, so the TSDB lacks some Run detail."
                advice = "It is sent once the TSDB takes writes again."
                self._flag("outbox_overflow", reason, advice, _ROOT)
            own = self._own(recorder, selection)
            series = self._without_withdrawn(stored.series, selection)
            lacking = self._overlay(recorder, selection, series, own.series)
            missing = (point for point in lacking if time_of(point) >= floor)
            if not (stored.truncated or self._collector.outbox.holds_all(missing)):
                server.doubted.add(family)
        merged = ReadResult(without_writer(measurement, series), stored.truncated or own.truncated)
        return within_budget(merged, selection.budget)

    def _own(self, recorder: CallRecorder, selection: Selection) -> ReadResult:
        if selection.match.get("host") not in (None, self._collector.host):
            return ReadResult({})
        return recorder.points.read(selection._replace(match={**selection.match, "host": NO_HOST}))

    def _without_withdrawn(self, series: _Series, selection: Selection) -> _Series:
        """Leave out what this host has withdrawn or let expire, which the server may still show."""
        _, *former = self._server.own_sources()
        is_totals = selection.measurement.family == "totals"
        horizon = self._collector.totals_horizon() if is_totals else 0
        kept = {}
        for labels, samples in series.items():
            host, *_, writer = labels
            if host == self._collector.host and horizon:
                samples = [sample for sample in samples if sample >= (horizon,)]
            if (host, writer) not in former:
                kept[labels] = samples
        return kept

    def _overlay(
        self, recorder: CallRecorder, selection: Selection, series: _Series, own: _Series
    ) -> list[Point]:
        """Put this state's points into `series`. Return those that the server lacks."""
        measurement, source = selection.measurement, self._server.source
        points = [Point(measurement, labels, s) for labels, samples in own.items() for s in samples]
        shares = shown = shares_of(recorder, points)
        if self._own_host_only and shares is not points:
            shown = shares_of(recorder, points, self._collector.host)
        stored_labels = {labels: server_labels(labels, source) for labels in own}
        there = {labels: set(series.get(stored, ())) for labels, stored in stored_labels.items()}
        lacking = [point for point in shares if point.sample not in there[point.labels]]
        additions: _Series = defaultdict(list)
        for point in lacking if shown is shares else shown:
            additions[stored_labels[point.labels]].append(point.sample)
        for labels, samples in additions.items():
            # Under one revision the larger sample wins, and a whole point is at least its share.
            series[labels] = highest_revisions([*series.get(labels, ()), *samples])
        return lacking

    def _flag_other_hosts(
        self, selection: Selection, stored: ReadResult, limits: StoreLimits
    ) -> None:
        kept_from = self._server.now() - limits.retention if limits.retention else 0
        # The hosts' users and teams are read for all time, whatever the report's range.
        if selection.measurement.additive and kept_from > max(selection.start, EARLIEST):
            reason = f"The TSDB has dropped other hosts' totals from before {iso(kept_from)[:10]}."
            self._flag("tsdb_retention", reason, "Raise the server's retention.")
        if limits.merges:
            reason = "The TSDB merges neighbouring points, so other hosts' totals are too low."
            self._flag("tsdb_merges", reason, limits.warnings[0])
        if stored.arriving:
            self._flag("tsdb_arriving", "Some points have only partly arrived.", "Ask again.")

    def _flag(self, code: str, reason: str, advice: str, field: str = "input") -> None:
        if (flag := Flag("limited", field, reason, code, advice)) not in self.flags:
            self.flags.append(flag)
