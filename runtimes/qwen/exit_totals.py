"""Reads `usage_record.jsonl`, whose totals cover suggestions and other calls that no log lists.

A record is neither a delta nor a running total. It holds all calls of one launch, and also the
listed calls of each conversation that the launch resumed. Those are taken off here, with the help
of the session's log, and the collector takes off the launch's own listed calls.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import ClassVar

import msgspec

from agentteam.core.model import quality
from agentteam.core.model.observation import VOID
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.decoder import LogDecoder, LogState
from agentteam.runtimes.logs.jobs import Cursor, Decoded, Job
from agentteam.runtimes.logs.jsonl import count_in_log, read_log
from agentteam.runtimes.logs.project import project_of
from agentteam.runtimes.logs.sessions import NO_COUNTS, Counts, Snapshot, add_counts

from .decoder import RUNTIME, counts_of, session_id_of
from .records import RESPONSE, TOOL_CALL, Event, ExitRecord, Line, read_lines

FILE = "usage_record.jsonl"
_TOOL_CALL_NAME = f'"{TOOL_CALL}"'.encode()


class _Entry(msgspec.Struct, gc=False):
    """What the check needs of one line of a session's log."""

    at: int
    uuid: str
    parent: str | None
    is_copy: bool
    event: Event | None


class _State(LogState, kw_only=True):
    # By a record's key: the size of its session's log when it was checked, or None once proved.
    checked: dict[int, int | None] = {}


class _Totals(LogDecoder[ExitRecord, _State]):
    """Collects the file's records, and then checks each against its session's log."""

    looks_like_usage: ClassVar = re.compile(rb'"models"')
    highest_major = 1
    decoder = msgspec.json.Decoder(ExitRecord, strict=False)
    state_type = _State

    def __init__(self, job: Job, ctx: DecodeContext) -> None:
        is_current = job.cursor.detailed == job.detailed  # detail needs every snapshot again
        super().__init__(job, ctx, job.cursor.state if is_current else None)
        self.state.session = self.state.at = self.state.project = 0
        self.state.agent = ""
        self._records: dict[str, list[ExitRecord]] = {}  # by session
        self._entries: tuple[str, list[_Entry]] = "", []  # of the log that was decoded last

    def feed(self, records: Iterable[ExitRecord]) -> None:
        for record in records:
            self.when(record.timestamp)
            if record.version > self.highest_major:
                self.skip(record.session_id, quality.UNKNOWN_FORMAT)
            elif self.ctx.time(record.start_time) and self.ctx.time(record.timestamp):
                self._records.setdefault(record.session_id, []).append(record)

    def check_all(self) -> None:
        """Report each record that is new, or unproved and whose log has changed since."""
        state = self.state
        for session, records in self._records.items():
            for record in records:
                key = self.ctx.hash(f"qwen exit {session} {record.start_time} {record.timestamp}")
                if (checked_at := state.checked.get(key, -1)) is None:
                    continue
                path, size = self._log_of(record)
                if size != checked_at:
                    state.checked[key] = None if self._report(record, key, path) else size

    def _report(self, record: ExitRecord, key: int, path: str) -> bool:
        """Report a record's snapshot, or a gap if it cannot be proved. Returns which it was."""
        state = self.state
        self.note_project(project_of(record.project))
        if self.job.projects_only:
            return False
        state.session, state.at = self.ctx.session(RUNTIME, record.session_id), record.timestamp
        counts = None
        with suppress(OSError):
            counts = self._launch_counts(record, path)
        # A log that is deleted later must not raise a gap, so a proved record withdraws its own.
        self.mark(key, quality.UNPROVED_REMAINDER if counts is None else VOID, "unknown")
        if counts:
            start, end = record.start_time, record.timestamp
            snapshot = Snapshot(state.session, start, end, end + 1, state.agent, counts)
            snapshot.project, snapshot.finished_only = state.project, True
            self.decoded.snapshots.append(snapshot)
        return counts is not None

    def _log_of(self, record: ExitRecord) -> tuple[str, int]:
        """Return the path and size of a record's log. The size is 0 if there is none."""
        project = re.sub("[^a-zA-Z0-9]", "-", record.project)
        chats = os.path.join(os.path.dirname(self.job.path), "projects", project, "chats")
        for folder in (chats, f"{chats}/archive"):
            path = f"{folder}/{os.path.basename(record.session_id)}.jsonl"
            with suppress(OSError, ValueError):
                if os.path.isfile(path):
                    return path, os.path.getsize(path)
        return "", 0

    def _launch_counts(self, record: ExitRecord, path: str) -> dict[str, Counts] | None:
        """Return a launch's own totals, none if they add nothing, or None if they are unproved."""
        start, end = record.start_time, record.timestamp
        totals = {model: used.counts() for model, used in record.models.items()}
        if self._resumed_nothing(record, path):
            return totals
        if self._entries[0] != path:
            self._entries = path, [_entry_of(line, self.ctx) for line in read_lines(path)]
        own = [entry for entry in self._entries[1] if start <= entry.at <= end]
        resumed = _last_branch([entry for entry in self._entries[1] if 0 < entry.at < start])
        counts = _less(totals, resumed)
        if not any(map(any, _less(counts, own).values())):
            return {}
        if resumed and resumed[-1].parent:  # a line of what was resumed is lost
            return None
        # `/resume` and `/branch` carry the calls of the session that was left into the total.
        events = [entry.event.name for entry in resumed + own if entry.event]
        if not own or own[0].is_copy or events.count(TOOL_CALL) != record.tools.total_calls:
            return None
        return None if resumed and self._follows_another(path, start, own[0].at) else counts

    def _resumed_nothing(self, record: ExitRecord, path: str) -> bool:
        """Prove the usual case quickly: the launch began this session, and used no other."""
        first = next(read_lines(path), None)
        if first is None or first.forked_from:
            return False
        began_it = record.start_time <= self.ctx.time(first.timestamp) <= record.timestamp
        return began_it and count_in_log(path, _TOOL_CALL_NAME) == record.tools.total_calls

    def _follows_another(self, path: str, start: int, end: int) -> bool:
        """Return whether a session that has no record of its own began nearby in this period."""
        with os.scandir(os.path.dirname(path)) as entries:
            for entry in entries:
                is_log = entry.name.endswith(".jsonl") and entry.is_file()
                if is_log and session_id_of(entry.name) not in self._records:
                    first = next(read_lines(entry.path), None)
                    if first and start <= self.ctx.time(first.timestamp) <= end:
                        return True
        return False


def _entry_of(line: Line, ctx: DecodeContext) -> _Entry:
    event = line.system_payload.ui_event if line.system_payload else None
    return _Entry(
        ctx.time(line.timestamp), line.uuid, line.parent_uuid, bool(line.forked_from), event
    )


def _last_branch(entries: list[_Entry]) -> list[_Entry]:
    """Return the last entry and its ancestors, which leaves out whatever was rewound."""
    branch: list[_Entry] = []
    for entry in reversed(entries):
        if not branch or entry.uuid == branch[-1].parent:
            branch.append(entry)
    return branch


def _less(totals: dict[str, Counts], entries: list[_Entry]) -> dict[str, Counts]:
    left = dict(totals)
    for event in (entry.event for entry in entries):
        if event is not None and event.name == RESPONSE:
            model, (input, output, _) = event.model or "", counts_of(event)
            counts = input, event.cached_content_token_count or 0, 0, output, 0
            left[model] = add_counts(left.get(model, NO_COUNTS), counts, -1)
    return left


def read_exit_totals(job: Job, ctx: DecodeContext) -> Decoded:
    """Read the whole file, which is small. Records that were proved before are passed over."""
    totals = _Totals(job, ctx)
    whole = msgspec.structs.replace(job, cursor=Cursor())
    while True:
        decoded = read_log(lambda *_: totals, whole, ctx)
        if not decoded.more:
            break
        whole.cursor, decoded.more = msgspec.structs.replace(decoded.cursor), False
    totals.check_all()
    decoded.projects = list(dict.fromkeys(decoded.projects))
    decoded.cursor.state = totals.stored_state()
    return decoded
