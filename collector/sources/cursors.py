"""Which logs there are, and how far each has been read."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from agentteam.collector.state.state import State
from agentteam.config.settings import Settings
from agentteam.runtimes.adapters import ADAPTERS
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.jobs import Cursor, Decoded, Job
from agentteam.runtimes.logs.walk import Walker

from .roots import Root, Roots

_UNREAD = Cursor()


class Problem(NamedTuple):
    """Something that is wrong with a log right now."""

    runtime: str
    path: str
    code: str  # unreadable, unsupported or torn_line
    reason: str
    modified: int | None  # none of its usage is later than this


class Survey(NamedTuple):
    """The result of looking at every log."""

    jobs: list[Job]  # the logs that need reading
    files: dict[Root, list[str]]
    problems: list[Problem]
    skipped_links: list[str]
    oldest_change: dict[Root, int] = {}  # when the log that has been idle longest was last written


class Sources:
    """Finds the logs under the followed folders, and keeps a cursor for each."""

    def __init__(self, state: State, settings: Settings) -> None:
        self._state, self._cursors = state, state.cursors
        self.followed = Roots(state.notes, settings.sources.items())
        self._keys: dict[str, int] = {}  # by path
        self._logs: dict[int, tuple[Root, str]] = {}  # by key: the logs of the last survey

    @property
    def roots(self) -> list[Root]:
        return self.followed.all()

    def cursor_of(self, path: str) -> Cursor:
        return self._cursors.by_source.get(self._keys[path], (_UNREAD, 0))[0]

    def logs_of(self, session: int) -> list[tuple[str, str]]:
        """The runtime and path of each log that holds a session, and that is still there."""
        keys = self._state.session_sources.of_session(session)
        return sorted((log[0][0], log[1]) for log in map(self._logs.get, keys) if log)

    def append_only_logs(self, keys: Iterable[int]) -> list[str]:
        """The paths of the logs with these keys, except databases and logs that are gone."""
        paths = (log[1] for log in map(self._logs.get, keys) if log)
        return [path for path in paths if self.cursor_of(path).offset]

    def has_shrunk(self, job: Job) -> bool:
        """Whether a log that is only ever appended to is smaller than at its last reading."""
        before = self.cursor_of(job.path)
        return bool(before.offset) and job.signature[1] < before.signature[1]

    def is_outdated(self, job: Job) -> bool:
        """Whether another revision of the adapter last read a log."""
        known = self._cursors.by_source.get(self._keys[job.path])
        return known is not None and known[1] != ADAPTERS[job.runtime].revision

    def survey(self, ctx: DecodeContext, detail_from: int | None) -> Survey:
        """Look at every log. Those changed since `detail_from` are wanted with their detail."""
        walker, keys, cursors = Walker(), self._keys, self._cursors.by_source
        survey = Survey([], {}, [], walker.skipped_links, {})
        logs = self._logs = {}
        for root in self.roots:
            runtime, folder = root
            paths = survey.files[root] = []
            if _is_absent(folder) or runtime not in ADAPTERS:  # then no adapter is imported
                continue
            adapter, changes, keys[folder] = ADAPTERS[runtime], [], ctx.hash(folder)
            for path, signature in adapter.discover(folder, walker):
                paths.append(path)
                changes.append(signature[2])
                if (key := keys.get(path)) is None:
                    key = keys[path] = ctx.hash(path)
                logs[key] = root, path
                cursor, revision = cursors.get(key) or (_UNREAD, 0)
                if revision != adapter.revision or 0 < cursor.recheck_at <= ctx.now:
                    cursor = _UNREAD
                changed = signature != cursor.signature
                # A log that was copied or touched has a recent time, but may hold nothing recent.
                latest = signature[2] // 1_000_000 if changed else cursor.latest
                detailed = detail_from is not None and latest >= detail_from
                if changed or (detailed and not cursor.detailed):
                    survey.jobs.append(Job(runtime, path, signature, cursor, detailed))
                elif cursor.torn:
                    survey.problems.append(torn_line(runtime, path, cursor))
            if changes:
                survey.oldest_change[root] = min(changes) // 1_000_000
            for path, reason in walker.unreadable.items():
                survey.problems.append(Problem(runtime, path, "unreadable", reason, None))
            walker.unreadable.clear()
        return survey

    def advance(self, job: Job, decoded: Decoded, sessions: set[int]) -> None:
        """Save a log's new cursor, and the sessions that the log was found to hold."""
        key = self._keys[job.path]
        (_, folder), _ = self._logs[key]
        self._cursors.set(key, decoded.cursor, ADAPTERS[job.runtime].revision)
        self._state.session_sources.add(key, self._keys[folder], sessions)

    def expire(self, before: int) -> None:
        """Forget the ids and block sizes of logs that have been idle since then, or are gone.

        A log that grows after that is read again from its start.
        """
        for key, (cursor, revision) in list(self._cursors.by_source.items()):
            if key not in self._logs:
                self._cursors.remove(key)
            elif cursor.state is not None and cursor.signature[2] < before * 1_000_000:
                cursor.state, cursor.detailed = None, False
                self._cursors.set(key, cursor, revision)


def torn_line(runtime: str, path: str, cursor: Cursor) -> Problem:
    reason = "its last line is incomplete"
    return Problem(runtime, path, "torn_line", reason, cursor.signature[2] // 1_000_000)


def _is_absent(folder: str) -> bool:
    """Whether a folder does not exist. One that cannot be read is reported by the walk."""
    try:
        os.stat(folder)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
