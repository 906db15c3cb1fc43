"""Reads a Claude Code log as call timelines: its own, and those of sub-agents logged within it."""

import json
import os
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Raw

from agentteam.core.model.observation import Observation
from agentteam.core.model.timeline import AGENT, Change, Conversation
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.fields import ABSENT, ODD_RECORD, unpack
from agentteam.runtimes.logs.jobs import Job
from agentteam.runtimes.logs.timeline import one_line
from agentteam.runtimes.logs.timeline_reader import JsonlTimelineReader, LogFollower

from . import records
from .decoder import ClaudeDecoder
from .folders import origin_of_log
from .timeline_content import ClaudeConversation

SHARED_SOURCES = False

# The provider's own diagnosis of a cache miss.
_DIAGNOSES: dict[str, Change] = {
    "tools_changed": "tools_changed",
    "system_changed": "system_changed",
    "messages_changed": "history_changed",
}
_TITLE_LINES = ("ai-title", "custom-title")  # the later outranks the earlier


class _Message(records.Message, gc=False):
    diagnostics: Any = None


class _Progress(records.Progress, gc=False):
    message: "_Line | str | None" = None


class _Line(records.Line, gc=False):
    message: _Message | None = None
    data: _Progress | None = None
    git_branch: Any = None
    agent_id: Any = None
    parent_tool_use_id: Any = msgspec.field(default=None, name="parentToolUseID")
    compact_metadata: Raw = ABSENT
    microcompact_metadata: Raw = ABSENT
    summary: Any = None
    leaf_uuid: Any = None
    ai_title: Any = None
    custom_title: Any = None


_Place = tuple[ClaudeConversation, int | None]  # a conversation, and its last step before a line


class _ClaudeTimeline(LogFollower[_Line]):
    decoder_type = ClaudeDecoder
    records = msgspec.json.Decoder(_Line, strict=False)

    def __init__(self, job: Job, ctx: DecodeContext) -> None:
        super().__init__(job, ctx)
        name = os.path.basename(job.path).removesuffix(".jsonl")
        self._all: list[ClaudeConversation] = []
        self._main = self._current = self._new(
            name.removeprefix("agent-") if name.startswith("agent-") else ""
        )
        self._main.conversation.reads_root = origin_of_log(job.path) in ("compaction", "background")
        self._places: dict[str, _Place] = {}  # by the uuid of a line
        self._in_progress: dict[str, ClaudeConversation] = {}  # by the tool call that started it
        self._sessions: set[str] = set()
        self._titles: dict[str, str] = {}
        self._summaries: dict[str, str] = {}  # by the line that each was written for

    def _new(self, subagent_id: str) -> ClaudeConversation:
        conversation = Conversation(
            runtime=self.job.runtime, session_id="", subagent_id=subagent_id
        )
        self._all.append(ClaudeConversation(conversation))
        return self._all[-1]

    def conversations(self) -> list[Conversation]:
        main = self._main.conversation
        if main.subagent_id:
            with suppress(OSError, *ODD_RECORD), open(f"{self.job.path[:-6]}.meta.json") as file:
                about = json.load(file)
                main.subagent_type = str(about.get("agentType") or "")
                main.title = one_line(about.get("description") or main.title)
                main.used.add(AGENT + main.subagent_type)
        # A log also holds the summaries of other sessions, written for lines that it lacks.
        own = [title for leaf, title in self._summaries.items() if leaf in self._places]
        titles = [main.title, *own, *(self._titles.get(kind) for kind in _TITLE_LINES)]
        main.title = next(filter(None, reversed(titles)), "")
        for builder in self._all:
            builder.conversation.session_id = self.decoder.state.session_id
            builder.conversation.named_sessions = self._sessions
        return [builder.conversation for builder in self._all]

    def note_broken(self) -> None:
        self._current.upcoming.broken = True

    def follow(self, line: _Line, calls: list[Observation]) -> None:
        if calls:
            parent = line.request_session_id or (line.forked_from and line.forked_from.session_id)
            self._sessions.add(parent or self.decoder.state.session_id)
        if not line.uuid:
            self._unchained(line, calls)
            return
        place = self._places.get(line.parent_uuid or "") or self._start(line)
        builder, previous = self._places[line.uuid] = place
        self._current = builder
        if line.git_branch:
            builder.branch = str(line.git_branch)
        if line.type == "progress":
            self._progress(line, builder, calls)
        elif (last := self._chained(builder, previous, line, calls)) != previous:
            self._places[line.uuid] = builder, last

    def _start(self, line: _Line) -> _Place:
        """Place a line whose parent is not in the log."""
        builder = self._main
        if line.is_sidechain and not builder.conversation.subagent_id:
            # Early releases wrote sub-agents into their parent's log.
            is_new = not line.parent_uuid or self._current is builder
            builder = self._new(str(line.agent_id or line.uuid)) if is_new else self._current
        elif line.type == "user" and not line.parent_uuid and builder.conversation.steps:
            builder.compact()  # the conversation was cleared
        steps = builder.conversation.steps
        return builder, len(steps) - 1 if steps else None

    def _chained(
        self,
        builder: ClaudeConversation,
        previous: int | None,
        line: _Line,
        calls: list[Observation],
    ) -> int | None:
        """Follow a line of a conversation. Returns the last step up to and with that line."""
        message = line.message
        if line.type == "assistant" and message is not None:
            # An attempt that another model refused is listed last, but was made first.
            if len(calls) > 1:
                calls.sort(key=lambda call: call.model == message.model)
            for call in calls:
                previous = self._add_call(builder, previous, call, message)
            if message.model != "<synthetic>" and not line.is_api_error_message:
                previous = builder.add_answer(
                    message.id or "", message.content, previous, line.uuid
                )
            if line.attribution_skill:
                builder.note_skill(line.attribution_skill)
        elif line.type == "user" and message is not None:
            builder.add_user_line(line, message.content)
            builder.last_input_stamp = line.timestamp
        elif line.type == "attachment":
            builder.add_attachment(unpack(line.attachment), unpack(line.rendered))
        elif line.subtype == "compact_boundary":
            preserved = (unpack(line.compact_metadata) or {}).get("preservedMessages") or {}
            builder.compact(preserved.get("uuids", ()))
        elif line.subtype == "microcompact_boundary":
            builder.upcoming.dropped += tuple(
                unpack(line.microcompact_metadata)["compactedToolIds"]
            )
        return previous

    def _add_call(
        self,
        builder: ClaudeConversation,
        previous: int | None,
        call: Observation,
        message: _Message,
    ) -> int | None:
        if call.origin == "subagent" and not builder.conversation.subagent_id:
            advisor = self._new(f"advisor-{len(self._all)}")
            advisor.conversation.subagent_type, advisor.branch = "advisor", builder.branch
            advisor.add_call(call)
            return previous
        step = builder.upcoming
        step.previous, step.sent_at = previous, self.ctx.time(builder.last_input_stamp)
        index = builder.add_call(call, "side" if call.origin == "compaction" else "reply")
        if builder.upcoming is step:  # it only revised an earlier call
            step.previous = None
        builder.steps_by_message[message.id or ""] = index
        if isinstance(message.diagnostics, dict):
            reason = (message.diagnostics.get("cache_miss_reason") or {}).get("type")
            builder.conversation.steps[index].change = _DIAGNOSES.get(reason or "")
        return index

    def _progress(self, line: _Line, parent: ClaudeConversation, calls: list[Observation]) -> None:
        """Follow a sub-agent's line that its parent's log repeats."""
        if line.data is None or not isinstance(nested := line.data.message, _Line):
            return
        tool_call = str(line.parent_tool_use_id)
        if (builder := self._in_progress.get(tool_call)) is None:
            builder = self._in_progress[tool_call] = self._new(line.data.agent_id or tool_call)
            conversation = builder.conversation
            conversation.is_copy = True
            conversation.subagent_type, conversation.title = parent.subagents.get(
                tool_call, ("", "")
            )
        builder.branch, steps = parent.branch, builder.conversation.steps
        if nested.type == "progress":
            self._progress(nested, builder, calls)
        else:
            self._chained(builder, len(steps) - 1 if steps else None, nested, calls)

    def _unchained(self, line: _Line, calls: list[Observation]) -> None:
        """Follow a line that has no place in the chain of messages."""
        builder = self._current
        if line.type == "api-request-shape":
            builder.add_shape(line.shape_hash or "", unpack(line.shape))
        elif line.type == "api-request":
            builder.use_shape(line.shape_hash or "")
        elif line.type == "summary":
            self._summaries[line.leaf_uuid] = one_line(line.summary)
        elif line.type in _TITLE_LINES:
            self._titles[line.type] = one_line(line.custom_title or line.ai_title)
        elif line.type in ("user", "assistant", "attachment", "system"):
            builder, previous = self._start(msgspec.structs.replace(line, parent_uuid="unknown"))
            self._chained(builder, previous, line, calls)


def open_reader(session_id: str) -> JsonlTimelineReader:
    return JsonlTimelineReader(_ClaudeTimeline)


def session_ids(path: str) -> list[str]:
    name = os.path.basename(path).removesuffix(".jsonl")
    return [] if name.startswith("agent-") else [name]
