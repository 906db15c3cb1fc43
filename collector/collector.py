"""One pass of collection: the spool, then the logs, then delivery. The caller serializes calls.

Only the embedded back end is written from here. For a server, the courier takes what is owed.
"""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from msgspec.structs import replace

from ..evidence.clock import BUCKET, DAY, END_OF_TIME, evidence_horizon
from ..evidence.errors import InputError, UnreachableError
from ..evidence.events import Event, decode_events
from ..evidence.keys import Key
from ..evidence.settings import Settings
from ..evidence.switch import Switch
from ..tsdb.port import DeniedError, Point, Selection, Tsdb
from ..tsdb.schema import FAMILIES, USAGE, Family
from ..tsdb.sqlite import scrub, transaction
from . import adoption, running_totals, spool
from .adapters.base import Tools
from .books import Books
from .forks import settle_forks, store_lineages
from .host import default_host
from .intake import Intake
from .outbox import Outbox, enqueue, with_host
from .remainders import settle_remainders, store_snapshots
from .scanning import Batch, scan, work_of
from .sources import Problem, Sources, Survey, torn_line
from .state import open_state, read_note, write_note

_OBSERVATIONS_PER_COMMIT = 60_000
_DETAILED_WEIGHT = 6  # an observation with detail takes this much more memory


class Collector:
    adopted: bool
    books: Books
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
            self.destination = adoption.Destination(
                tsdb.identity, tsdb.evidence_identity, self.host
            )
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

    def ingest(self, events: list[tuple[int, Event]]) -> Intake:
        """All of the batch, or none of it."""
        self._take_spool()
        with self.entry() as books:
            intake = Intake(books, strict=True)
            intake.take(events)
            self.sources.learn(intake.environments)
        self._deliver()
        return intake

    def is_active(self, run: str) -> bool | None:
        launch = self.books.launches.by_key.get(int(run, 16))
        return launch.is_active() if launch else None

    def expire(self) -> None:
        if (horizon := evidence_horizon(self.now())) == self._expired_to:
            return
        totals_before = self.totals_horizon() or None
        if not self.tsdb.remote:
            self.tsdb.delete("evidence", self.host, horizon)
            if totals_before:
                self.tsdb.delete("totals", self.host, totals_before)
        self._delete(horizon, totals_before)
        self._expired_to = horizon

    def totals_horizon(self) -> int:
        days = self.settings.retention.totals_days
        return max(evidence_horizon(self.now()) - (days - 7) * DAY - BUCKET, 0) if days else 0

    def erase(self, *, totals: bool) -> None:
        """Delete all detail, and with `totals` this host's totals too."""
        families: list[Family] = ["evidence", "totals"] if totals else ["evidence"]
        hosts = [self.host, *adoption.former_hosts(self._db, self.destination)]
        with self.sending:
            self.retired = True
        self._delete(END_OF_TIME, None)
        try:
            self.tsdb.flush()
            for family in families:
                never_sent = self.tsdb.traits(family).refusal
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
            with self.entry() as books:
                adoption.arrive(books, self.destination, self.epoch, stored)
            self.adopted = True

    def owe_evidence(self) -> None:
        with self.entry() as books:
            self.outbox.owe(adoption.read_points(books.points, FAMILIES["evidence"], None))

    def _deliver(self) -> None:
        tsdb, db, totals = self.tsdb, self._db, FAMILIES["totals"]
        if tsdb.remote:
            return
        if not self.adopted:
            stored = adoption.read_points(tsdb, totals, None)
            self.adopt(adoption.as_one_host(db, tsdb.identity, stored))
        if owed := self.outbox.everything():
            tsdb.write([with_host(point, self.host) for point in owed])
            for host in adoption.former_hosts(db, self.destination):
                stored = adoption.read_points(tsdb, totals, host)
                tsdb.write(adoption.withdrawn(self.books, stored, host))
                adoption.forget_host(db, self.destination, host)
            self.outbox.clear()

    def _delete(self, evidence_before: int, totals_before: int | None) -> None:
        with self.entry() as books:
            db, store, changes = self._db, books.observations, self._db.total_changes
            for session in store.sessions(detail_before=evidence_before):
                for each in store.of_session(session):
                    if each.at < evidence_before and each.placement:
                        store.replace(replace(each, detail=None, placement=None))
                store.save()
            books.points.delete("evidence", evidence_before)
            if totals_before is not None:
                running_totals.carry_over(books, totals_before)
                books.points.delete("totals", totals_before)
            books.launches.expire(evidence_before, spare_active=evidence_before < END_OF_TIME)
            present = (path for paths in self.survey.files.values() for path in paths)
            self.sources.expire(evidence_before, present)
            db.execute("DELETE FROM turns WHERE at < ?", (evidence_before,))
            if deleted := db.total_changes > changes:
                db.execute(
                    "DELETE FROM outbox WHERE (series, at) NOT IN (SELECT series, at FROM points)"
                )
        if deleted:
            scrub(self._db)
            self._open_books()
            self.version += 1

    def _load(self) -> None:
        self._open_books()
        self.sources = Sources(self._db, self.settings)
        self.adopted = adoption.last_destination(self._db) == self.destination

    def _open_books(self) -> None:
        self.books = Books(self._db, self.settings, self.epoch)
        self.outbox = Outbox(self._db, self.books.points)

    def _tools(self) -> Tools:
        return Tools(self._salt, Key.load(self._folder), self.now())

    def _switch(self) -> Switch:
        return Switch.read(self._folder)

    @contextmanager
    def entry(self) -> Iterator[Books]:
        """One transaction: cursors, ids and points are saved together or not at all."""
        books = self.books
        books.begin(self._tools(), self._switch())
        try:
            with transaction(self._db):
                yield books
                settle_forks(books)
                settle_remainders(books)
                self.version += bool(books.launches.changed)
                points = books.close()
                enqueue(self._db, books.points, points)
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
        with self.entry() as books:
            intake = Intake(books, strict=False)
            intake.take(events)
            self.sources.learn(intake.environments)
        self.dropped_events += intake.dropped
        for file in files:
            with suppress(FileNotFoundError):
                file.unlink()

    def _read_logs(self) -> None:
        tools = self._tools()
        detail_from = evidence_horizon(tools.now) if self._switch().on else None
        survey = self.sources.survey(tools, detail_from)
        self.progress = 0, sum(map(work_of, survey.jobs))
        try:
            batches, finished = scan(survey.jobs, tools), not survey.jobs
            while not finished:
                with self.entry() as books:
                    entered, finished = 0, True
                    for batch in batches:
                        entered += self._enter(books, batch, survey.problems)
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

    def _enter(self, books: Books, batch: Batch, problems: list[Problem]) -> int:
        books.offer([each for _, outcome in batch for each in outcome.observations])
        weight, done = 0, self.progress[0]
        for job, outcome in batch:
            left = replace(job, cursor=outcome.cursor)
            done += work_of(job) - (work_of(left) if outcome.more else 0)
            weight += len(outcome.observations) * (_DETAILED_WEIGHT if job.detailed else 1)
            if outcome.problem:
                code = "unsupported" if outcome.unsupported else "unreadable"
                modified = job.signature[2] // 1_000_000
                problems.append(Problem(job.runtime, job.path, code, outcome.problem, modified))
                continue
            if outcome.cursor.torn:
                problems.append(torn_line(job.runtime, job.path, outcome.cursor))
            store_lineages(books, outcome.lineages)
            store_snapshots(books, outcome.snapshots)
            self.sources.advance(job, outcome)
        self.progress = done, self.progress[1]
        return weight
