"""`Collector`: one pass takes the spool, reads the logs, expires old data, and delivers points.

Only the embedded back end is written from here. For a server, `Sender` empties the outbox.
"""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from agentteam.config.settings import Settings
from agentteam.core.clock import END_OF_TIME, detail_horizon
from agentteam.core.errors import UnreachableError
from agentteam.core.home import spool
from agentteam.core.home.keys import Key
from agentteam.core.home.switch import Switch
from agentteam.core.model.observation import Observation
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.tsdb.embedded import Embedded
from agentteam.tsdb.port import Point, Tsdb
from agentteam.tsdb.schema import FAMILIES, Family
from agentteam.tsdb.sqlite import scrub, transaction

from . import retention
from .counting.cache_misses import Verdicts, mark_misses
from .counting.fork_replays import settle_forks
from .counting.limit_points import unstored_readings
from .counting.recorder import CallRecorder
from .counting.unlisted_calls import settle_remainders
from .delivery import destination
from .delivery.destination import DESTINATION, Destination
from .delivery.embedded import EmbeddedDelivery
from .delivery.erasure import erase_from
from .delivery.host_label import default_host, upgraded_host
from .delivery.points import read_points
from .log_pass import LogPass
from .prometheus_counters import token_totals
from .repair.forgetting import Forgotten, forget_folder
from .sources import worker
from .sources.cursors import Sources, Survey
from .sources.statusline import statusline_readings
from .state import database
from .state.ceded import Ceded
from .state.launches import launch_key
from .state.notes import Note, Notes
from .state.outbox import Outbox, enqueue
from .state.state import State

if TYPE_CHECKING:  # the event models are slow to import, and many passes have no events
    from agentteam.core.model.events import Event

    from .launches.ingest import EventBatch

# The salt of the state's keyed hashes, its epoch, and the host label that it started with.
_IDENTITY = Note("identity", tuple[bytes, str, str])


class Collector:
    """Keeps the state, and through it the TSDB, up to date. The caller serializes its calls."""

    has_taken_over: bool  # the TSDB's own totals for this host have been compared with the state's
    state: State
    recorder: CallRecorder
    outbox: Outbox
    sources: Sources

    def __init__(self, folder: str, settings: Settings, tsdb: Tsdb, now: Callable[[], int]) -> None:
        self._folder, self.settings, self.tsdb, self.now = folder, settings, tsdb, now
        self._db = db = database.open_state(folder)
        try:
            if (identity := Notes(db).get(_IDENTITY)) is None:
                identity = os.urandom(32), os.urandom(4).hex(), default_host()
                Notes(db).set(_IDENTITY, identity)
            self._salt, self.epoch, first_host = identity
            self.host = settings.host or upgraded_host(first_host)
            self.destination = Destination(tsdb.identity, tsdb.detail_identity, self.host)
            self._load()
        except BaseException:
            db.close()
            raise
        self._pass: LogPass | None = None
        self._last_pass: tuple[float, Mapping[str, str] | None] = 0, None
        self.survey = Survey([], {}, [], [])
        self._notices: list[str] = []
        self.version = 0  # grows whenever a report could change
        self.caught_up_at = self.dropped_events = self._expired_to = 0
        self.sending = threading.Lock()  # held while a write to a server is in flight
        self.retired = False  # set by `close` and `erase`: a delivery in flight must stop

    @property
    def progress(self) -> tuple[int, int]:
        """The work that is done and the work in all, in bytes, of the pass that is under way."""
        running = self._pass
        return (running.done, running.total) if running else (0, 0)

    def take_notices(self) -> list[str]:
        """Return what the user should be told, once."""
        notices, self._notices = self._notices, []
        return notices

    def close(self) -> None:
        self.retired = True
        self._db.close()

    def catch_up(
        self, environment: Mapping[str, str] | None = None, asked_at: float | None = None
    ) -> None:
        """Read all that is new, also where this environment's runtimes write.

        Nothing is done if a pass with the same environment began after `asked_at`, which is a time
        of the monotonic clock.
        """
        last_began, last_environment = self._last_pass
        if asked_at is not None and asked_at < last_began and environment == last_environment:
            return
        began, started, problems = time.monotonic(), self.now(), self.survey.problems
        self._check_embedded()
        self._follow([environment] if environment else [])
        self._take_spool()
        self._read_logs()
        self._take_statusline_limits()
        if self.recorder.projects.history_is_stale:
            with self.transaction():
                pass  # closing the transaction renames the stored calls
        self.expire()
        self._deliver()
        self.version += problems != self.survey.problems
        self.caught_up_at, self._last_pass = started, (began, environment)

    def ingest(self, events: "list[tuple[int, Event]]") -> "EventBatch":
        """Count a batch of events: all of them, or none."""
        self._check_embedded()
        self._take_spool()
        batch = self._take_events(events, strict=True)
        self._deliver()
        return batch

    def record_misses(self, examined: Mapping[int, Verdicts]) -> None:
        """Store the cache misses that were found in some sessions' timelines."""
        self._check_embedded()
        with self.transaction() as recorder:
            for session, verdicts in examined.items():
                mark_misses(recorder, session, verdicts)
        self.state.observations.note_examined(list(examined))  # after a kill, they are done again
        self._deliver()

    def forget(self, folder: str, environment: Mapping[str, str]) -> Forgotten:
        """Stop following an absolute folder, and take back the usage that only its logs hold."""
        self.catch_up()
        before = token_totals(self.recorder)
        with self.transaction() as recorder:
            folders, sessions = forget_folder(recorder, self.sources, folder, environment)
        self._read_logs(quietly=True)
        self._deliver()
        after = token_totals(self.recorder)
        return Forgotten(folders, sessions, before[0] - after[0], before[1] - after[1])

    def observations_of(self, session: int) -> list[Observation]:
        """A session's observations, in no order. Those with an UNCOUNTED flag are among them."""
        return self.state.observations.saved_in(session)

    def logs_of(self, session: int) -> list[tuple[str, str]]:
        """The runtime and path of each log that held a session at the last pass."""
        return self.sources.logs_of(session)

    def session_stamp(self, session: int) -> int:
        """A number that changes whenever a session's observations change. It is not stored."""
        return self.state.observations.stamp(session)

    def project_folders(self) -> dict[str, str]:
        """Return the folder of each project, for local reports only."""
        ctx, files = self.decode_context(), self.survey.files
        logs = ((runtime, path) for (runtime, _), paths in files.items() for path in paths)
        return self.recorder.projects.folders(logs, lambda job: worker.read(job, ctx))

    def decode_context(self) -> DecodeContext:
        """A context whose hashes are those of this state."""
        return DecodeContext(self._salt, Key.load(self._folder), self.now())

    def run_of_launch(self, launch_id: str) -> str:
        """The label of a launch's Run, from the id that its events give."""
        return f"{launch_key(self.decode_context(), launch_id):016x}"

    def is_active(self, run: str) -> bool | None:
        launch = self.state.launches.by_key.get(int(run, 16))
        return launch.is_active() if launch else None

    def expire(self) -> None:
        """Delete what has passed its retention, at most once in each bucket of time."""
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
        return retention.totals_horizon(self.settings.retention.totals_days, self.now())

    def erase(self, *, totals: bool) -> None:
        """Delete all detail, and with `totals` this host's totals too."""
        families: list[Family] = ["detail", "totals"] if totals else ["detail"]
        hosts = [self.host, *destination.former_hosts(self.state.notes, self.destination)]
        with self.sending:
            self.retired = True
        self._delete(END_OF_TIME, None)
        try:
            for family in families:
                erase_from(self.tsdb, family, hosts)
        except UnreachableError as error:
            raise UnreachableError(
                f"detail is erased on this machine only, as {error}. Erase again later"
            ) from None
        if totals:
            Ceded(self._db).delete(END_OF_TIME)
            self._delete(END_OF_TIME, END_OF_TIME)

    def take_over(self, stored: Iterable[list[Point]]) -> None:
        """Compare the TSDB's totals for this host with the state's. Nothing is sent before that.

        `stored` has batches of whole buckets, with all the writers' signatures in the first.
        """
        if not self.has_taken_over:
            with self.transaction() as recorder:
                destination.begin_writing(recorder, self.destination, self.epoch, stored)
            self.state.observations.release_index()
            self.version += 1
            self.has_taken_over = True

    def enqueue_detail(self) -> None:
        """Queue every point of detail to be sent again."""
        with self.transaction() as recorder:
            self.outbox.enqueue(read_points(recorder.points, FAMILIES["detail"], None))

    @contextmanager
    def transaction(self) -> Iterator[CallRecorder]:
        """Open a transaction, in which cursors, ids and points are saved together or not at all."""
        recorder, inherited = self.recorder, dict(self.state.inherited)
        recorder.begin(self.decode_context(), Switch.read(self._folder))
        try:
            with transaction(self._db):
                yield recorder
                settle_forks(recorder)
                settle_remainders(recorder)
                self._save()
                if taken_over := self.state.inherited.items() - inherited.items():
                    settle_remainders(recorder, [bucket for bucket, _ in taken_over])
                    self._save()
        except BaseException:
            self._load()
            raise

    def _save(self) -> None:
        has_launches = bool(self.state.launches.changed)
        points = self.recorder.close()
        enqueue(self._db, self.state.points, points)
        self.version += has_launches or bool(points)

    def _load(self) -> None:
        """Build every cache of the state, at the start and after a rollback."""
        self.state = State(self._db)
        self.sources = Sources(self.state, self.settings)
        self.outbox = Outbox(self._db, self.state.points)
        self._open_recorder()
        self.has_taken_over = self.state.notes.get(DESTINATION) == self.destination
        tsdb = self.tsdb
        self._embedded = EmbeddedDelivery(self, tsdb) if isinstance(tsdb, Embedded) else None

    def _open_recorder(self) -> None:
        self.recorder = CallRecorder(self.state, self.settings, self.epoch, self.decode_context())

    def _follow(self, environments: list[Mapping[str, str]]) -> None:
        for environment in environments:
            self._notices += self.sources.followed.learn(environment)

    def _take_events(self, events: "list[tuple[int, Event]]", *, strict: bool) -> "EventBatch":
        from .launches.ingest import EventBatch

        with self.transaction() as recorder:
            batch = EventBatch(recorder, strict=strict)
            batch.take(events)
            self._follow(batch.environments)
        return batch

    def _take_spool(self) -> None:
        if not (files := sorted(Path(spool.spool_folder(self._folder)).glob(f"*{spool.SUFFIX}"))):
            return
        from .launches.spooled import read_spooled

        events, unreadable = read_spooled(files)
        self.dropped_events += unreadable + self._take_events(events, strict=False).dropped
        for file in files:
            file.unlink(missing_ok=True)

    def _take_statusline_limits(self) -> None:
        readings = list(statusline_readings(self._folder, self.now()))
        if unstored_readings(self.state.points, readings):
            with self.transaction() as recorder:
                recorder.readings += readings

    def _read_logs(self, *, quietly: bool = False) -> None:
        ctx = self.decode_context()
        detail_from = detail_horizon(ctx.now) if Switch.read(self._folder).on else None
        running = self._pass = LogPass(
            self.recorder, self.sources, self.transaction, self._deliver_early
        )
        try:
            self.survey = running.run(ctx, detail_from)
        finally:
            self._pass = None
        self.state.observations.release_index()
        if running.outdated and not quietly:
            self._notices.append(
                f"This release reads logs differently, so {running.outdated:,} of them were read "
                "again. Past totals and project names may have been corrected."
            )

    def _delete(self, detail_before: int, totals_before: int | None) -> None:
        with self.transaction() as recorder:
            deleted = retention.delete_before(recorder, self.sources, detail_before, totals_before)
        if deleted:
            scrub(self._db, shrink=detail_before >= END_OF_TIME)
            self._open_recorder()
            self.version += 1

    def _deliver(self) -> None:
        if self._embedded:
            self._embedded.deliver()

    def _deliver_early(self) -> None:
        if self._embedded and self._embedded.can_deliver_early():
            self._embedded.deliver()

    def _check_embedded(self) -> None:
        if self._embedded:
            self._embedded.check()
