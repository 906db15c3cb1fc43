"""Reads the timelines of sessions from their logs, and keeps a bounded number in memory."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from sqlite3 import Error as SqliteError
from typing import NamedTuple, cast

import msgspec
from cachetools import LRUCache, RRCache
from msgspec.structs import replace

from agentteam.collector.collector import Collector
from agentteam.collector.sources.pool import scan
from agentteam.core.clock import END_OF_TIME
from agentteam.core.model.timeline import Conversation
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.jobs import Cursor, Job
from agentteam.runtimes.logs.timeline_reader import TimelineModule, TimelineReader
from agentteam.runtimes.registry import RUNTIMES

from .titles import Titles

_CACHED_STEPS = 30_000  # at about 1.2 kB each
_OPEN_READERS = 8  # of the logs that are growing, which are then read only from where they were
_decode = msgspec.msgpack.Decoder(list[Conversation]).decode


class _Log(NamedTuple):
    """One session's share of a source."""

    session: int
    runtime: str
    path: str


class TimelineStore:
    """The caller serializes calls, as for the collector."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._cached: RRCache[_Log, tuple[Hashable, list[Conversation]]]
        self._cached = RRCache(_CACHED_STEPS, getsizeof=_steps_in)
        self._readers: LRUCache[_Log, TimelineReader] = LRUCache(_OPEN_READERS)
        self._titles = Titles(collector)
        self._ids: dict[str, tuple[Hashable, dict[str, int]]] = {}  # by path
        self._failed: set[_Log] = set()  # their last reading failed, so no result of it is kept

    def stamp(self, session: int) -> Hashable:
        """Return a value that changes whenever a session's calls, logs or title do."""
        logs = self._logs_of(session)
        if self._failed and self._failed.intersection(logs):
            return object()  # equal to no other stamp
        stamps = [
            (self._stamp_of(log), self._titles.of(log.runtime, log.path).get(session))
            for log in logs
        ]
        return self._collector.session_stamp(session), *stamps

    def is_cached(self, session: int) -> bool:
        """Return whether a session's timelines can be had without reading a log."""
        logs = self._logs_of(session)
        return all(self._cached.get(log, (None,))[0] == self._stamp_of(log) for log in logs)

    def ids(self) -> dict[str, int]:
        """Return the sessions whose logs are on disk, by the runtime's own id."""
        ctx, found = self._collector.decode_context(), {}
        for (runtime, _), paths in self._collector.survey.files.items():
            for path in paths if _module(runtime) else ():
                found.update(self._ids_in(runtime, path, ctx))
        return found

    def indirect_ids(self) -> dict[str, int]:
        """Return the sessions that only the inside of a log names, such as a sub-agent's parent.

        This reads logs, so it is for when `ids` does not have the session that is wanted.
        """
        ctx, observations = self._collector.decode_context(), self._collector.state.observations
        unnamed = observations.session_spans(0, END_OF_TIME).keys() - self.ids().values()
        return {
            found.session_id: ctx.session(found.runtime, found.session_id)
            for _, conversations in self.read([*unnamed.union(observations.rootless)])
            for found in conversations
            if found.session_id
        }

    def read(self, sessions: Sequence[int]) -> Iterator[tuple[int, list[Conversation]]]:
        """Yield each session's conversations, originals before copies, once its logs are read."""
        ctx = self._collector.decode_context()
        found: dict[int, list[Conversation]] = defaultdict(list)
        unread: dict[int, set[_Log]] = {}
        for session in sessions:
            unread[session] = set()
            for log in self._logs_of(session):
                stamp, conversations = self._cached.get(log, (None, []))
                if stamp == self._stamp_of(log):
                    found[session] += self._titled(log, conversations, ctx)
                else:
                    unread[session].add(log)
            if not unread[session]:
                yield session, _originals_first(found.pop(session, []), session, ctx)
        for log, result in self._read_logs([*set().union(*unread.values())], ctx):
            if result is None:
                self._failed.add(log)
            else:
                self._failed.discard(log)
                self._cached[log] = self._stamp_of(log), result
                found[log.session] += self._titled(log, result, ctx)
            unread[log.session].remove(log)
            if not unread[log.session]:
                yield log.session, _originals_first(found.pop(log.session, []), log.session, ctx)

    def _read_logs(
        self, logs: list[_Log], ctx: DecodeContext
    ) -> Iterator[tuple[_Log, list[Conversation] | None]]:
        """Yield each log with its conversations, or with None if it cannot be read just now."""
        jobs: dict[tuple[str, str], Job] = {}
        wanted: dict[tuple[str, str], list[_Log]] = defaultdict(list)  # a fork holds two sessions
        for log in logs:
            job = self._job_of(log, ctx)
            if len(logs) <= _OPEN_READERS:
                yield log, self._follow(log, job, ctx)
            else:
                jobs[job.path, job.timeline or ""] = job
                wanted[job.path, job.timeline or ""].append(log)
        for batch in scan(list(jobs.values()), ctx):
            for job, decoded in batch:
                for log in wanted[job.path, job.timeline or ""]:
                    yield log, None if decoded.problem else _checked(decoded.conversations)

    def _follow(self, log: _Log, job: Job, ctx: DecodeContext) -> list[Conversation] | None:
        """Read a log with the reader that read it last, if that is still open."""
        module = cast(TimelineModule, _module(log.runtime))
        reader = self._readers.pop(log, None) or module.open_reader(job.timeline or "")
        try:
            conversations = msgspec.msgpack.encode(reader.read(job, ctx))
        except Exception:  # as in a worker, one log that cannot be read must not fail the report
            return None
        self._readers[log] = reader
        return _checked(conversations)

    def _job_of(self, log: _Log, ctx: DecodeContext) -> Job:
        signature, session_id = self._collector.sources.cursor_of(log.path).signature, ""
        if _is_shared(log.runtime):
            ids = self._ids_in(log.runtime, log.path, ctx)
            session_id = next((name for name, key in ids.items() if key == log.session), "")
            signature = signature[0], signature[1] // max(len(ids), 1), signature[2]
        return Job(log.runtime, log.path, signature, Cursor(), False, timeline=session_id)

    def _ids_in(self, runtime: str, path: str, ctx: DecodeContext) -> dict[str, int]:
        stamp = _is_shared(runtime) and self._collector.sources.cursor_of(path).signature
        if (known := self._ids.get(path)) is None or known[0] != stamp:
            names: list[str] = []
            with suppress(OSError, SqliteError):
                names = cast(TimelineModule, _module(runtime)).session_ids(path)
            known = self._ids[path] = stamp, {name: ctx.session(runtime, name) for name in names}
        return known[1]

    def _logs_of(self, session: int) -> list[_Log]:
        logs = self._collector.logs_of(session)
        return [_Log(session, runtime, path) for runtime, path in logs if _module(runtime)]

    def _stamp_of(self, log: _Log) -> Hashable:
        if _is_shared(log.runtime):
            return self._collector.session_stamp(log.session)
        return self._collector.sources.cursor_of(log.path).signature

    def _titled(
        self, log: _Log, conversations: list[Conversation], ctx: DecodeContext
    ) -> list[Conversation]:
        """Give conversations the titles that the runtime keeps outside their log."""
        if not (titles := self._titles.of(log.runtime, log.path)):
            return conversations
        keys = (ctx.session(log.runtime, c.subagent_id or c.session_id) for c in conversations)
        return [
            replace(found, title=titles.get(key) or found.title)
            for found, key in zip(conversations, keys, strict=True)
        ]


def _checked(encoded: bytes) -> list[Conversation] | None:
    """Decode conversations. Returns None if a log has put a value of a wrong type into them."""
    try:
        return _decode(encoded)
    except msgspec.ValidationError:
        return None


@cache
def _module(runtime: str) -> TimelineModule | None:
    spec = RUNTIMES[runtime]
    return cast(TimelineModule, spec.load("timeline")) if spec.has("timeline") else None


@cache
def _is_shared(runtime: str) -> bool:
    return bool((module := _module(runtime)) and module.SHARED_SOURCES)


def _originals_first(
    conversations: list[Conversation], session: int, ctx: DecodeContext
) -> list[Conversation]:
    """Order a session's conversations, and give the session's id to copies in other logs."""

    def own_name(found: Conversation, names: Iterable[str]) -> str | None:
        return next((name for name in names if ctx.session(found.runtime, name) == session), None)

    def rank(found: Conversation) -> tuple[bool, bool, str, str]:
        names = found.session_id, found.subagent_id
        return own_name(found, names) is None, found.is_copy, *names

    def named(found: Conversation) -> Conversation:
        name = own_name(found, found.named_sessions - {found.session_id})
        return replace(found, session_id=name) if name else found

    return list(map(named, sorted(conversations, key=rank)))


def _steps_in(entry: tuple[Hashable, list[Conversation]]) -> int:
    return min(sum([len(found.steps) + 10 for found in entry[1]]) + 1, _CACHED_STEPS)
