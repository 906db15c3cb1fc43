"""Reads a Qwen Code session as call timelines: the root's, and one for each sub-agent.

The session's log has every call, but a sub-agent's messages are in a log of its own.
"""

from contextlib import suppress
from pathlib import Path

from agentteam.core.model import blocks
from agentteam.core.model.observation import Observation
from agentteam.core.model.timeline import (
    AGENT,
    MODEL_TEXT,
    MODEL_THINKING,
    SUMMARY,
    Conversation,
    Item,
)
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.fields import ODD_RECORD, unpack
from agentteam.runtimes.logs.jobs import Job
from agentteam.runtimes.logs.parts import count_attachments, parts_of, visible_text
from agentteam.runtimes.logs.parts_timeline import PartsBuilder
from agentteam.runtimes.logs.timeline import one_line
from agentteam.runtimes.logs.timeline_reader import JsonlTimelineReader, LogFollower

from .context import called_tool, is_prompt, message_parts, skill_loaded_by
from .decoder import QwenDecoder, session_id_of, subagent_of
from .records import TOOL_CALL, Event, Line, read_lines

SHARED_SOURCES = False

_CHARACTERS_PER_TOKEN = 3.5  # for a result of which only the length is logged


class _Messages(PartsBuilder):
    """Adds the messages of either kind of log."""

    def __init__(self, conversation: Conversation) -> None:
        super().__init__(conversation)
        self._skills: dict[str, str] = {}  # by the id of the call that loads each

    def add_message(self, line: Line) -> None:
        parts = message_parts(line)
        if is_prompt(line):
            self.add_prompt(visible_text(parts), count_attachments(parts))
        elif line.type == "user":
            self.add(blocks.SYSTEM_NOTES, visible_text(parts))
        for part in parts:
            if call := part.get("functionCall"):
                self.add_use(call.get("id", ""), call.get("name", ""), call.get("args"))
            elif result := part.get("functionResponse"):
                self.add_result(result, self._skills.pop(result.get("id", ""), ""))
            elif line.type == "assistant":
                kind = MODEL_THINKING if part.get("thought") else MODEL_TEXT
                self.add_reply(self.latest, kind, part.get("text") or "")

    def add_use(self, call_id: str, name: str, arguments: object) -> str:
        """Add a tool call to the latest step. Returns the part of its result."""
        tool, arguments = called_tool(name, arguments)
        self.add_tool_call(self.latest, call_id, tool, arguments)
        if skill := skill_loaded_by(tool, arguments):
            self._skills[call_id] = skill
            self.conversation.used.add(skill)
        return skill or blocks.TOOL + tool


class _QwenTimeline(LogFollower[Line]):
    decoder_type = QwenDecoder
    records = QwenDecoder.decoder

    def __init__(self, job: Job, ctx: DecodeContext) -> None:
        super().__init__(job, ctx)
        self._session = session_id_of(job.path)
        self._root = self._new_builder("", "")
        self._subagents: dict[str, _Messages] = {}  # as far as the session's own log shows them

    def _new_builder(self, subagent: str, kind: str) -> _Messages:
        conversation = Conversation(runtime="qwen", session_id=self._session, subagent_id=subagent)
        conversation.subagent_type = kind
        if kind:
            conversation.used.add(AGENT + kind)
        return _Messages(conversation)

    def conversations(self) -> list[Conversation]:
        subagents = (self._with_messages(found.conversation) for found in self._subagents.values())
        return [self._root.conversation, *subagents]

    def note_broken(self) -> None:
        self._root.upcoming.broken = True

    def follow(self, line: Line, calls: list[Observation]) -> None:
        root, payload = self._root, line.system_payload
        event = payload.ui_event if payload else None
        if event is not None and (subagent := subagent_of(event)):
            self._subagent_event(subagent, event, calls)
            return
        if calls or line.type == "user":
            root.branch = str(unpack(line.git_branch) or "")
        for call in calls:
            if event is not None and event.duration_ms:
                root.upcoming.sent_at = call.at - int(event.duration_ms)
            index = root.add_call(call)
            if call.origin == "compaction":  # an automatic one is known only from its next line
                root.conversation.steps[index].purpose = "side"
        root.note_context_size(unpack(line.context_window_size))
        if line.message:
            if line.type == "user" and line.subtype is None:
                root.note_place(line.parent_uuid or "")
            root.add_message(line)
        elif line.subtype == "rewind":
            root.rewind(line.parent_uuid or "")
        elif payload is not None and payload.compressed_history:
            root.compact()
            for index, message in enumerate(unpack(payload.compressed_history)):
                # After the summary, the runtime attaches the files that were used last.
                part = blocks.SYSTEM_NOTES if message.get("role") == "user" else MODEL_TEXT
                root.add_kept(parts_of(message.get("parts")), part if index else SUMMARY)
        elif payload is not None and payload.custom_title:
            root.conversation.title = one_line(unpack(payload.custom_title))

    def _subagent_event(self, subagent: str, event: Event, calls: list[Observation]) -> None:
        if subagent not in self._subagents:
            kind = event.subagent_name or subagent.rpartition("-")[0]
            self._subagents[subagent] = self._new_builder(subagent, kind)
        builder = self._subagents[subagent]
        builder.branch = self._root.branch
        for call in calls:
            builder.add_call(call)
        if event.name == TOOL_CALL:
            part = builder.add_use("", event.function_name or "", unpack(event.function_args))
            size = (unpack(event.content_length) or 0) / _CHARACTERS_PER_TOKEN
            builder.latest.results.append(Item(part, size))

    def _with_messages(self, outline: Conversation) -> Conversation:
        """Return a sub-agent's conversation from its own log, if that shows all of its calls."""
        project = Path(self.job.path.rpartition("/chats/")[0])
        name = f"agent-{Path(outline.subagent_id).name}.jsonl"
        path = project / "subagents" / self._session / name
        builder = self._new_builder(outline.subagent_id, outline.subagent_type)
        waiting = outline.steps[::-1]
        with suppress(OSError, *ODD_RECORD):
            for line in read_lines(str(path)) if path.is_file() else ():
                if (usage := line.usage_metadata) is not None:
                    # Calls that come before the matching one were retried, or compacted.
                    while waiting and (step := waiting.pop()):
                        builder.branch = step.branch
                        builder.add_call(step.call)
                        if step.call.input == usage.prompt_token_count:
                            break
                builder.add_message(line)
        return outline if waiting else builder.conversation


def open_reader(session_id: str) -> JsonlTimelineReader:
    return JsonlTimelineReader(_QwenTimeline)


def session_ids(path: str) -> list[str]:
    return [session_id_of(path)] if "/chats/" in path else []
