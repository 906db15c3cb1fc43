"""One pass of collection: the spool, then the logs, then delivery. The caller serializes calls.

Only the embedded back end is written from here. For a server, the courier takes what is owed.
"""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from msgspec.structs import replace

from agentteam.collector.counting.fork_replays import settle_forks, store_lineages
from agentteam.collector.counting.recorder import CallRecorder
from agentteam.collector.counting.unlisted_calls import settle_remainders, store_snapshots
from agentteam.collector.delivery import reconcile
from agentteam.collector.delivery.host_label import default_host
from agentteam.collector.launches.ingest import EventBatch
from agentteam.collector.sources.cursors import Problem, Sources, Survey, torn_line
from agentteam.collector.sources.pool import Batch, scan, work_of
from agentteam.collector.state.database import open_state, read_note, write_note
from agentteam.collector.state.outbox import Outbox, enqueue, with_host
from agentteam.config.settings import Settings
from agentteam.core.clock import BUCKET, DAY, END_OF_TIME, detail_horizon
from agentteam.core.errors import InputError, UnreachableError
from agentteam.core.home import spool
from agentteam.core.home.keys import Key
from agentteam.core.home.switch import Switch
from agentteam.core.model.events import Event, decode_events
from agentteam.runtimes.logs.adapter import DecodeContext
from agentteam.tsdb.port import DeniedError, Point, Selection, Tsdb
from agentteam.tsdb.schema import FAMILIES, USAGE, Family
from agentteam.tsdb.sqlite import scrub, transaction

from . import prometheus_counters

_OBSERVATIONS_PER_COMMIT = 60_000
_DETAILED_WEIGHT = 6  # an observation with detail takes this much more memory


class Collector:
    adopted: bool
    recorder: CallRecorder
    outbox: Outbox
    sources: Sources

    def __init__(self, folder: str, settings: Settings, tsdb: Tsdb, now: Callable[[], int]) -> None:
        self._folder, self.settings, self.tsdb, self.now = folder, settings, tsdb, now
        self._db = db = open_state(folder)
        try:
            if (identity := read_note(db, "identity", tuple[bytes, str, str])) is None:
                identity = os.urandom(32), os.urandom(4).hex(), default_host()
                write_note(db, "identity", identity)
            self._salt, self.epoch, first_host = identity
            self.host = settings.host or first_host
            self.destination = reconcile.Destination(tsdb.identity, tsdb.detail_identity, self.host)
            self._load()
        except BaseException:
            db.close()
            raise
        self.survey = Survey([], {}, [], [])
        self.progress = 0, 0  # bytes read, and to read, in the pass that is under way
        self.version = 0  # grows whenever a report could change
        self.caught_up_at = self.dropped_events = self._expired_to = 0
        self.sending = threading.Lock()  # held while a write to a server is in flight
        self.retired = False  # what was taken from it before must not be sent, or entered

    def close(self) -> None:
        self.retired = True
        self._db.close()

    def catch_up(self, environment: Mapping[str, str] | None = None) -> None:
        """Read all that is new, also where this environment's runtimes write."""
        started, problems = self.now(), self.survey.problems
        self.sources.learn([environment] if environment else [])
        self._take_spool()
        self._read_logs()
        self.expire()
        self._deliver()
        self.version += problems != self.survey.problems
        self.caught_up_at = started

    def ingest(self, events: list[tuple[int, Event]]) -> EventBatch:
        """All of the batch, or none of it."""
        self._take_spool()
        with self.entry() as recorder:
            batch = EventBatch(recorder, strict=True)
            batch.take(events)
            self.sources.learn(batch.environments)
        self._deliver()
        return batch

    def is_active(self, run: str) -> bool | None:
        launch = self.recorder.launches.by_key.get(int(run, 16))
        return launch.is_active() if launch else None

    def expire(self) -> None:
        if (horizon := detail_horizon(self.now())) == self._expired_to:
            return
        totals_before = self.totals_horizon() or None
        if not self.tsdb.remote:
            self.tsdb.delete("detail", self.host, horizon)
            if totals_before:
                self.tsdb.delete("totals", self.host, totals_before)
        self._delete(horizon, totals_before)
        self._expired_to = horizon

    def totals_horizon(self) -> int:
        days = self.settings.retention.totals_days
        return max(detail_horizon(self.now()) - (days - 7) * DAY - BUCKET, 0) if days else 0

    def erase(self, *, totals: bool) -> None:
        """Delete all detail, and with `totals` this host's totals too."""
        families: list[Family] = ["detail", "totals"] if totals else ["detail"]
        hosts = [self.host, *reconcile.former_hosts(self._db, self.destination)]
        with self.sending:
            self.retired = True
        self._delete(END_OF_TIME, None)
        try:
            self.tsdb.flush()
            for family in families:
                never_sent = self.tsdb.store_limits(family).refusal
                with suppress(DeniedError) if never_sent else nullcontext():
                    for host in hosts:
                        self.tsdb.delete(family, host, END_OF_TIME)
        except UnreachableError as error:
            raise UnreachableError(
                f"detail is erased on this machine only, as {error}. Erase again later"
            ) from None
        if totals:
            self._delete(END_OF_TIME, END_OF_TIME)

    def adopt(self, stored: list[Point]) -> None:
        """Nothing is sent to a destination until its totals for this host have been given here."""
        if not self.adopted:
            with self.entry() as recorder:
                reconcile.arrive(recorder, self.destination, self.epoch, stored)
            self.adopted = True

    def enqueue_detail(self) -> None:
        with self.entry() as recorder:
            self.outbox.enqueue(reconcile.read_points(recorder.points, FAMILIES["detail"], None))

    def _deliver(self) -> None:
        tsdb, db, totals = self.tsdb, self._db, FAMILIES["totals"]
        if tsdb.remote:
            return
        if not self.adopted:
            stored = reconcile.read_points(tsdb, totals, None)
            self.adopt(reconcile.as_one_host(db, tsdb.identity, stored))
        if pending := self.outbox.everything():
            tsdb.write([with_host(point, self.host) for point in pending])
            for host in reconcile.former_hosts(db, self.destination):
                stored = reconcile.read_points(tsdb, totals, host)
                tsdb.write(reconcile.withdrawn(self.recorder, stored, host))
                reconcile.forget_host(db, self.destination, host)
            self.outbox.clear()

    def _delete(self, detail_before: int, totals_before: int | None) -> None:
        with self.entry() as recorder:
            db, store, changes = self._db, recorder.observations, self._db.total_changes
            for session in store.sessions(detail_before=detail_before):
                for each in store.of_session(session):
                    if each.at < detail_before and each.placement:
                        store.replace(replace(each, detail=None, placement=None))
                store.save()
            recorder.points.delete("detail", detail_before)
            if totals_before is not None:
                prometheus_counters.carry_over(recorder, totals_before)
                recorder.points.delete("totals", totals_before)
            recorder.launches.expire(detail_before, spare_active=detail_before < END_OF_TIME)
            present = (path for paths in self.survey.files.values() for path in paths)
            self.sources.expire(detail_before, present)
            db.execute("DELETE FROM turns WHERE at < ?", (detail_before,))
            if deleted := db.total_changes > changes:
                db.execute(
                    "DELETE FROM outbox WHERE (series, at) NOT IN (SELECT series, at FROM points)"
                )
        if deleted:
            scrub(self._db)
            self._open_recorder()
            self.version += 1

    def _load(self) -> None:
        self._open_recorder()
        self.sources = Sources(self._db, self.settings)
        self.adopted = reconcile.last_destination(self._db) == self.destination

    def _open_recorder(self) -> None:
        self.recorder = CallRecorder(self._db, self.settings, self.epoch)
        self.outbox = Outbox(self._db, self.recorder.points)

    def _ctx(self) -> DecodeContext:
        return DecodeContext(self._salt, Key.load(self._folder), self.now())

    def _switch(self) -> Switch:
        return Switch.read(self._folder)

    @contextmanager
    def entry(self) -> Iterator[CallRecorder]:
        """One transaction: cursors, ids and points are saved together or not at all."""
        recorder = self.recorder
        recorder.begin(self._ctx(), self._switch())
        try:
            with transaction(self._db):
                yield recorder
                settle_forks(recorder)
                settle_remainders(recorder)
                self.version += bool(recorder.launches.changed)
                points = recorder.close()
                enqueue(self._db, recorder.points, points)
        except BaseException:
            self._load()
            raise
        self.version += bool(points)

    def _take_spool(self) -> None:
        folder = Path(spool.spool_folder(self._folder))
        if not (files := sorted(folder.glob(f"*{spool.SUFFIX}"))):
            return
        events = []
        for file in files:
            try:
                found = decode_events(file.read_bytes())
            except (InputError, OSError):
                self.dropped_events += 1
                continue
            for line, event in found:
                # A crash before the file is deleted must not count it twice.
                event.id = f"{file.name} {line}" if event.id is None else event.id
            events += found
        with self.entry() as recorder:
            batch = EventBatch(recorder, strict=False)
            batch.take(events)
            self.sources.learn(batch.environments)
        self.dropped_events += batch.dropped
        for file in files:
            with suppress(FileNotFoundError):
                file.unlink()

    def _read_logs(self) -> None:
        ctx = self._ctx()
        detail_from = detail_horizon(ctx.now) if self._switch().on else None
        survey = self.sources.survey(ctx, detail_from)
        self.progress = 0, sum(map(work_of, survey.jobs))
        try:
            batches, finished = scan(survey.jobs, ctx), not survey.jobs
            while not finished:
                with self.entry() as recorder:
                    entered, finished = 0, True
                    for batch in batches:
                        entered += self._enter(recorder, batch, survey.problems)
                        if entered > _OBSERVATIONS_PER_COMMIT:
                            finished = False
                            break
                if not finished and (self.adopted or self._has_empty_store()):
                    self._deliver()  # while the workers read on
        finally:
            self.progress = 0, 0
        self.survey = survey._replace(jobs=[])

    def _has_empty_store(self) -> bool:
        """Any other is adopted only once all logs are read, to see what they account for."""
        anything = Selection(USAGE, 0, END_OF_TIME, {}, 1)
        return not self.tsdb.remote and not self.tsdb.read(anything).series

    def _enter(self, recorder: CallRecorder, batch: Batch, problems: list[Problem]) -> int:
        recorder.offer([each for _, decoded in batch for each in decoded.observations])
        weight, done = 0, self.progress[0]
        for job, decoded in batch:
            left = replace(job, cursor=decoded.cursor)
            done += work_of(job) - (work_of(left) if decoded.more else 0)
            weight += len(decoded.observations) * (_DETAILED_WEIGHT if job.detailed else 1)
            if decoded.problem:
                code = "unsupported" if decoded.unsupported else "unreadable"
                modified = job.signature[2] // 1_000_000
                problems.append(Problem(job.runtime, job.path, code, decoded.problem, modified))
                continue
            if decoded.cursor.torn:
                problems.append(torn_line(job.runtime, job.path, decoded.cursor))
            store_lineages(recorder, decoded.lineages)
            store_snapshots(recorder, decoded.snapshots)
            self.sources.advance(job, decoded)
        self.progress = done, self.progress[1]
        return weight
