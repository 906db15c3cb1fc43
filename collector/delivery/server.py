"""This state's connection to a TSDB server: what the server keeps, and which series are ours."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from agentteam.collector.collector import Collector
from agentteam.collector.counting.recorder import CallRecorder
from agentteam.collector.state.notes import Note
from agentteam.core.clock import BUCKET, DAY, END_OF_TIME, HOUR, detail_horizon
from agentteam.tsdb.port import Point, StoreLimits
from agentteam.tsdb.schema import CLAIM, FAMILIES, USAGE, WRITER, Family, Measurement
from agentteam.tsdb.servers.wire import rounded_up

from . import writer
from .destination import DESTINATION, add_former_hosts, former_hosts
from .host_label import default_host
from .reconcile import take_over
from .shares import wholes_of
from .writer_series import Source, read_by_source, read_source

_YEAR_DAYS = 365


class RetiredError(Exception):
    """The collector was closed, or erased, while the server was being waited for."""


class Server:
    """What the sender and reports share. It takes the service's lock only to touch the state."""

    def __init__(
        self,
        collector: Collector,
        folder: str,
        lock: threading.RLock,
        notify: Callable[[str], None],
    ) -> None:
        self.collector, self.tsdb, self.now = collector, collector.tsdb, collector.now
        self._lock, self.notify = lock, notify
        self._store_limits: dict[Family, tuple[int, StoreLimits]] = {}
        self.doubted: set[Family] = set()  # the server was seen to differ from what it was sent
        self.has_compared = False  # with other writers, since this object was made
        with self.writing() as recorder:
            self._writers = writer.open_writers(recorder, folder, self.now())
        self.place = self._writers.place

    @property
    def source(self) -> Source:
        """This state's host and writer labels. `choose_series` must have been called."""
        if (label := self._writers.labels.get(self.tsdb.identity)) is None:
            raise RetiredError  # the state has just left its series to a rival
        return self.collector.host, label

    def own_sources(self) -> list[Source]:
        """Return `source`, then the series that it replaces. The caller must hold the lock."""
        host, label = self.source
        notes = self.collector.state.notes
        renamed = [(name, label) for name in former_hosts(notes, self.collector.destination)]
        abandoned = notes.get(writer.ABANDONED) or []
        moved = [source for store, source in abandoned if store == self.tsdb.identity]
        return [(host, label), *renamed, *moved]

    @contextmanager
    def reading(self) -> Iterator[CallRecorder]:
        """Hold the service's lock."""
        with self._lock:
            if self.collector.retired:
                raise RetiredError
            yield self.collector.recorder

    @contextmanager
    def writing(self) -> Iterator[CallRecorder]:
        """Hold the service's lock, within one transaction."""
        with self.reading(), self.collector.transaction() as recorder:
            yield recorder

    def read_own(
        self, measurements: Iterable[Measurement], start: int, end: int = END_OF_TIME
    ) -> list[Point]:
        """Read this state's points from the server, in the form that the state has them."""
        shares = read_source(self.tsdb, measurements, self.source, start, end)
        with self.reading() as recorder:
            return wholes_of(recorder, shares)

    def store_limits(self, family: Family) -> StoreLimits:
        """Return what the server keeps. It is asked at most once an hour."""
        asked_at, limits = self._store_limits.get(family, (0, None))
        if limits is None or abs(self.now() - asked_at) >= HOUR:
            limits = self.tsdb.store_limits(family)
            self._store_limits[family] = self.now(), limits
            self._tell_once(family, self._warnings(family, limits))
        return limits

    def forget(self, family: Family) -> None:
        """Ask for the limits again: after a failure, a server may have other settings."""
        self._store_limits.pop(family, None)

    def choose_series(self) -> None:
        """Choose this state's series, and take over what they hold. Nothing is sent before."""
        collector, tsdb, labels = self.collector, self.tsdb, self._writers.labels
        if collector.has_taken_over and tsdb.identity in labels:
            return
        self.store_limits("totals")
        tsdb.flush()  # what a lost state wrote a moment ago must be seen
        known = labels.get(tsdb.identity)
        found_host, label = self._find_series() if known is None else (collector.host, known)
        start = collector.totals_horizon()
        stored = {
            host: read_source(tsdb, FAMILIES["totals"], (host, label), start)
            for host in {found_host, collector.host}
        }
        with self.reading():
            if collector.has_taken_over and tsdb.identity in labels:
                return  # another thread was faster
            with self.writing() as recorder:
                last = recorder.state.notes.get(DESTINATION)
                renamed = known is not None and last is not None and last.identity == tsdb.identity
                writer.forget_overlap(recorder, keep_claims=renamed)
                labels[tsdb.identity] = label
                recorder.state.notes.set(writer.WRITERS, self._writers)
            if found_host != collector.host:
                with self.writing() as recorder:
                    take_over(recorder, stored[found_host], written_here=False)
                    add_former_hosts(recorder.state.notes, tsdb.identity, [found_host])
            collector.has_taken_over = False
            collector.take_over([stored[collector.host]])

    def leave_series_to_rival(self) -> None:
        """Start new series if another state writes this state's, as copies of an old state do."""
        signatures = writer.signatures_in(read_source(self.tsdb, [WRITER], self.source))
        if writer.has_rival(signatures, self.collector.epoch, self.place):
            with self.writing() as recorder:
                writer.start_new_series(recorder, self._writers)
            self.choose_series()

    def floor(self, family: Family) -> int:
        """Return the time before which nothing is sent, since the server would not keep it."""
        limits, now = self.store_limits(family), self.now()
        if limits.refusal:
            return END_OF_TIME
        wanted = detail_horizon(now) if family == "detail" else self.collector.totals_horizon()
        kept = rounded_up(now - limits.retention, BUCKET) if limits.retention else 0
        return rounded_up(max(wanted, kept), limits.granule)

    def warnings(self) -> list[str]:
        """Return the server's settings that would drop or merge points, in plain words."""
        return [
            warning
            for family, (_, limits) in list(self._store_limits.items())
            for warning in self._warnings(family, limits)
        ]

    def _find_series(self) -> Source:
        """Return the series to carry on: a lost state's, under any host label, or new ones."""
        host, epoch = self.collector.host, self.collector.epoch
        signatures = {
            label: writer.signatures_in(points)
            for (_, label), points in read_by_source(self.tsdb, [WRITER], host=host).items()
        }

        def continues(label: str) -> bool:
            signed_here = any(signed.place for signed in signatures.get(label, ()))
            return self._is_own_history((host, label), signed_here or host == default_host())

        if (label := writer.choose_label(signatures, epoch, self.place, continues)) is not None:
            return host, label
        from_here = read_by_source(self.tsdb, [WRITER], place=self.place)
        for (other_host, label), points in from_here.items():
            is_free = other_host != host and not signatures.get(label)
            is_candidate = is_free and writer.signatures_in(points)
            if is_candidate and self._is_own_history((other_host, label), False):
                return other_host, label
        return host, writer.new_label()

    def _is_own_history(self, source: Source, same_machine: bool) -> bool:
        stored = read_source(self.tsdb, [USAGE, CLAIM], source)
        with self.reading() as recorder:
            return writer.is_own_history(recorder.state, stored, same_machine=same_machine)

    def _warnings(self, family: Family, limits: StoreLimits) -> list[str]:
        found, settings = list(limits.warnings), self.collector.settings
        if limits.refusal:
            found.append(f"Run detail is not sent to the TSDB: {limits.refusal}")
        days = 7 if family == "detail" else settings.retention.totals_days or _YEAR_DAYS
        if limits.retention and limits.retention < days * DAY:
            found.append(
                f"The TSDB's retention is {limits.retention / DAY:g} days, so it drops older "
                f"{'Run detail' if family == 'detail' else 'totals'}, which then only this "
                "machine has. Raise the server's retention."
            )
        elif family == "totals" and settings.retention.totals_days and not limits.trims:
            found.append(
                "The TSDB cannot delete totals by their age, so `retention.totalsDays` only hides "
                "them from this machine. Set the server's own retention."
            )
        return found

    def _tell_once(self, family: Family, warnings: list[str]) -> None:
        told = Note(f"told of {family}", list[str])
        with self.reading() as recorder:
            if warnings != (recorder.state.notes.get(told) or []):
                recorder.state.notes.set(told, warnings)
                for warning in warnings:
                    self.notify(warning)
