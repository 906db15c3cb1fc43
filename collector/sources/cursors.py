"""Which logs there are, and how far each has been read."""

import os
import sqlite3
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import msgspec

from agentteam.collector.state.database import read_note, write_note
from agentteam.config.settings import Settings
from agentteam.runtimes.adapters import ADAPTERS
from agentteam.runtimes.logs.adapter import Cursor, DecodeContext, Decoded, Job
from agentteam.runtimes.logs.walk import Walker

_UNREAD = Cursor()


class Problem(NamedTuple):
    """Something that is wrong with a source right now."""

    runtime: str
    path: str
    code: str  # unreadable, unsupported or torn_line
    reason: str
    modified: int | None  # none of its usage is later than this


class Survey(NamedTuple):
    jobs: list[Job]
    files: dict[tuple[str, str], list[str]]  # by runtime and root
    problems: list[Problem]
    skipped_links: list[str]


class Sources:
    def __init__(self, db: sqlite3.Connection, settings: Settings) -> None:
        self._db = db
        decode = msgspec.msgpack.Decoder(Cursor).decode
        # A path names a session, so the state has only its keyed hash.
        self._cursors = {key: decode(blob) for key, blob in db.execute("SELECT * FROM cursors")}
        self._keys: dict[str, int] = {}
        self._configured = [
            (runtime, os.path.abspath(os.path.expanduser(root)))
            for runtime, roots in settings.sources.items()
            for root in roots
        ]
        self._learned = read_note(db, "roots", list[tuple[str, str]]) or []

    @property
    def roots(self) -> list[tuple[str, str]]:
        return list(dict.fromkeys([*self._configured, *self._learned]))

    def learn(self, environments: Iterable[Mapping[str, str]]) -> None:
        """Remember where a caller's or a launch's runtimes write, from now on."""
        wanted = [
            (adapter.runtime, root)
            for environment in environments
            for adapter in ADAPTERS.values()
            for root in adapter.roots(environment)
            if "\0" not in root
        ]
        if set(wanted).difference(self._learned):
            present = [each for each in self._learned if os.path.exists(each[1])]
            self._learned = list(dict.fromkeys([*present, *wanted]))
            write_note(self._db, "roots", self._learned)

    def cursor_of(self, path: str) -> Cursor:
        return self._cursors.get(self._keys[path], _UNREAD)

    def survey(self, ctx: DecodeContext, detail_from: int | None) -> Survey:
        """Look at every log. Those changed since `detail_from` are wanted with their detail."""
        walker, keys, cursors = Walker(), self._keys, self._cursors
        survey = Survey([], {}, [], walker.skipped_links)
        for runtime, root in self.roots:
            paths = survey.files[runtime, root] = []
            for path, signature in ADAPTERS[runtime].discover(root, walker):
                paths.append(path)
                if (key := keys.get(path)) is None:
                    key = keys[path] = ctx.hash(path)
                cursor = cursors.get(key, _UNREAD)
                if 0 < cursor.recheck_at <= ctx.now:
                    cursor = _UNREAD
                changed = signature != cursor.signature
                # A log that was copied or touched has a recent time, but may hold nothing recent.
                latest = signature[2] // 1_000_000 if changed else cursor.latest
                detailed = detail_from is not None and latest >= detail_from
                if changed or (detailed and not cursor.detailed):
                    survey.jobs.append(Job(runtime, path, signature, cursor, detailed))
                elif cursor.torn:
                    survey.problems.append(torn_line(runtime, path, cursor))
            for path, reason in walker.unreadable.items():
                survey.problems.append(Problem(runtime, path, "unreadable", reason, None))
            walker.unreadable.clear()
        return survey

    def advance(self, job: Job, decoded: Decoded) -> None:
        key = self._keys[job.path]
        self._cursors[key] = decoded.cursor
        blob = msgspec.msgpack.encode(decoded.cursor)
        self._db.execute("REPLACE INTO cursors VALUES (?, ?)", (key, blob))

    def expire(self, before: int, present: Iterable[str]) -> bool:
        """Forget the ids and block sizes of logs that have been still since then, or are gone.

        A log that grows after that is read again from its start.
        """
        wanted = {self._keys[path] for path in present}
        changed = False
        for key, cursor in list(self._cursors.items()):
            if cursor.signature[2] >= before * 1_000_000 and key in wanted:
                continue
            if key not in wanted:
                del self._cursors[key]
                self._db.execute("DELETE FROM cursors WHERE source = ?", (key,))
            elif cursor.state is not None:
                cursor.state, cursor.detailed = None, False
                blob = msgspec.msgpack.encode(cursor)
                self._db.execute("REPLACE INTO cursors VALUES (?, ?)", (key, blob))
            else:
                continue
            changed = True
        return changed


def torn_line(runtime: str, path: str, cursor: Cursor) -> Problem:
    reason = "its last line is incomplete"
    return Problem(runtime, path, "torn_line", reason, cursor.signature[2] // 1_000_000)
