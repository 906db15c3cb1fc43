"""Reads one Kimi agent's wire log as a call timeline."""

import os
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw

from agentteam.core.model import blocks
from agentteam.core.model.observation import Observation
from agentteam.core.model.timeline import (
    AGENT,
    MODEL_TEXT,
    MODEL_THINKING,
    SUMMARY,
    Conversation,
    Item,
    Step,
)
from agentteam.runtimes.logs.context import text_of
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.fields import ABSENT, unpack
from agentteam.runtimes.logs.jobs import Job
from agentteam.runtimes.logs.timeline import (
    ConversationBuilder,
    listing_entries,
    text_and_attachments,
)
from agentteam.runtimes.logs.timeline_reader import JsonlTimelineReader, LogFollower

from . import records
from .context import skill_sections, split_system_prompt
from .decoder import KimiDecoder
from .decoder import session_folder_of as session_folder_of

SHARED_SOURCES = False

_PROMPT = "prompt"  # the ref of what a compaction keeps


class _LoopEvent(records.LoopEvent, gc=False):
    part: Raw = ABSENT
    args: Raw = ABSENT


class _Line(records.Line, gc=False):
    event: _LoopEvent | None = None
    profile_name: Raw = ABSENT
    summary: Raw = ABSENT
    context_summary: Raw = ABSENT
    kept_user_message_count: Raw = ABSENT


class _KimiTimeline(LogFollower[_Line]):
    decoder_type = KimiDecoder
    records = msgspec.json.Decoder(_Line, strict=False)

    def __init__(self, job: Job, ctx: DecodeContext) -> None:
        super().__init__(job, ctx)
        folder = Path(job.path).parent
        self._session_folder = session = session_folder_of(folder)
        subagent = "" if folder == session or folder.name == "main" else folder.name
        self._builders: dict[str, ConversationBuilder] = {}
        self._builder = self._builder_of(subagent)

    def _builder_of(self, subagent: str) -> ConversationBuilder:
        if subagent not in self._builders:
            conversation = Conversation(
                runtime=self.job.runtime, session_id=self._session_folder.name, subagent_id=subagent
            )
            self._builders[subagent] = ConversationBuilder(conversation)
        return self._builders[subagent]

    def conversations(self) -> list[Conversation]:
        return [builder.conversation for builder in self._builders.values()]

    def note_broken(self) -> None:
        self._builder.upcoming.broken = True

    def follow(self, line: _Line, calls: list[Observation]) -> None:
        builder = self._builder
        if not line.type:
            self._older(unpack(line.message), calls)
            return
        for call in calls:
            if call.origin in ("root", "subagent", "compaction"):
                builder.add_call(call, "side" if call.origin == "compaction" else "reply")
            else:  # a prediction, which no later call continues
                side = self._builder_of(call.origin)
                side.conversation.reads_root = not builder.conversation.subagent_id
                side.add_call(call)
        if line.event is not None:
            self._loop_event(line, line.event)
        elif line.system_prompt:
            self._system(unpack(line.system_prompt))
            if builder.conversation.subagent_id:
                builder.conversation.subagent_type = kind = unpack(line.profile_name) or ""
                builder.conversation.used.add(AGENT + kind)
        elif line.type == "llm.tools_snapshot":
            builder.set_tools(builder.tool_definitions(unpack(line.tools)))
        elif line.type == "context.append_message":
            self._message(unpack(line.message))
        elif line.type == "context.apply_compaction":
            builder.compact([_PROMPT] if unpack(line.kept_user_message_count) else [])
            builder.add(SUMMARY, text_of(unpack(line.context_summary or line.summary)))
        elif line.type == "context.clear":
            builder.compact()
        elif line.type == "context.undo":
            builder.upcoming.change = "history_changed"

    def _loop_event(self, line: _Line, event: _LoopEvent) -> None:
        builder = self._builder
        if event.type == "step.begin":
            builder.upcoming.sent_at = self.ctx.time(line.time)
        elif event.type == "content.part":
            _add_part(builder, builder.latest, unpack(event.part))
        elif event.type == "tool.call":
            builder.add_tool_call(
                builder.latest, event.tool_call_id, event.name, unpack(event.args)
            )
        elif event.type == "tool.result":
            builder.add_tool_result(event.tool_call_id, unpack(event.result).get("output"))

    def _system(self, prompt: str) -> None:
        rest, files, listing = split_system_prompt(prompt)
        items: list[Item] = [self._builder.preamble_item(blocks.SYSTEM_PROMPT, rest)]
        for path, text, personal in files:
            part = blocks.USER_INSTRUCTIONS if personal else blocks.PROJECT_INSTRUCTIONS
            items.append(self._builder.preamble_item(part, text, path))
        for section, is_own in skill_sections(listing):
            for name, entry in listing_entries(section):
                offers = blocks.SKILL + name if name and is_own else ""
                items.append(
                    self._builder.preamble_item(blocks.SKILLS_LISTING, entry, name, offers)
                )
        self._builder.set_system(items)

    def _message(self, message: dict[str, Any]) -> None:
        origin = message.get("origin") or {}
        text, attachments = text_and_attachments(message["content"])
        if origin.get("kind") == "user" or origin.get("name") == "subagent":
            self._builder.add_prompt(text, attachments, _PROMPT)
        elif origin.get("kind") == "skill_activation":
            self._builder.add_skill(origin["skillName"], text)
        else:
            self._builder.add(blocks.SYSTEM_NOTES, text)

    def _older(self, message: dict[str, Any] | None, calls: list[Observation]) -> None:
        """Follow a line of kimi-cli, which logs a reply before its usage."""
        builder = self._builder
        while message and "event" in (payload := message.get("payload") or {}):
            call_id = payload.get("task_tool_call_id") or payload.get("parent_tool_call_id")
            builder, message = self._builder_of(str(call_id)), payload["event"]
        kind, payload = (message or {}).get("type"), (message or {}).get("payload") or {}
        for call in calls:
            builder.add_call(call)
        if kind == "TurnBegin":
            builder.abandon_reply()
            builder.add_prompt(*text_and_attachments(payload.get("user_input")))
        elif kind == "ContentPart":
            _add_part(builder, builder.upcoming, payload)
        elif kind == "ToolCall":
            name, arguments = payload["function"]["name"], payload["function"].get("arguments")
            builder.add_tool_call(builder.upcoming, payload["id"], name, arguments or "")
        elif kind == "ToolResult":
            builder.add_tool_result(payload["tool_call_id"], payload["return_value"].get("output"))
        elif kind == "CompactionEnd":
            builder.compact()
            builder.add_unsized(SUMMARY)


def _add_part(builder: ConversationBuilder, step: Step, part: dict[str, Any]) -> None:
    if part.get("type") == "think":
        builder.add_reply(step, MODEL_THINKING, part["think"])
    else:
        builder.add_reply(step, MODEL_TEXT, text_of(part))


def open_reader(session_id: str) -> JsonlTimelineReader:
    return JsonlTimelineReader(_KimiTimeline)


def session_ids(path: str) -> list[str]:
    return [session_folder_of(Path(os.path.dirname(path))).name]
