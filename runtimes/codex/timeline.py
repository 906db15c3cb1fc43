"""Reads a Codex rollout as a call timeline."""

import re
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Raw

from agentteam.core.decoding import decode_json
from agentteam.core.model import blocks
from agentteam.core.model.observation import Observation
from agentteam.core.model.offers import BUILT_IN_SERVERS
from agentteam.core.model.timeline import (
    AGENT,
    MODEL_TEXT,
    MODEL_THINKING,
    SUMMARY,
    Conversation,
)
from agentteam.runtimes.logs.context import text_of
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.fields import ABSENT, unpack
from agentteam.runtimes.logs.jobs import Job
from agentteam.runtimes.logs.timeline import (
    ConversationBuilder,
    json_text,
    listing_entries,
    one_line,
    text_and_attachments,
)
from agentteam.runtimes.logs.timeline_reader import JsonlTimelineReader, LogFollower

from . import records
from .context import (
    built_in_skills,
    deferred_namespaces,
    labelled_parts,
    selected_skill,
    split_instructions,
    tool_name,
)
from .decoder import CodexDecoder, thread_in_name

SHARED_SOURCES = False

_SCRIPTED_COMMAND = re.compile(
    r"""cmd(?<=\bcmd)["']?\s*:\s*(["'`])((?:\\.|(?!\1).){1,200})""", re.DOTALL
)


class _Payload(records.Payload, gc=False):
    arguments: Raw = ABSENT
    input: Raw = ABSENT
    action: Raw = ABSENT
    summary: Raw = ABSENT
    message: Raw = ABSENT
    git: Raw = ABSENT
    agent_role: Raw = ABSENT
    thread_name: Raw = ABSENT


class _Line(records.Line, gc=False):
    payload: _Payload | None = None


_history = msgspec.json.Decoder(list[_Payload], strict=False)


class _CodexTimeline(LogFollower[_Line]):
    decoder_type = CodexDecoder
    records = msgspec.json.Decoder(_Line, strict=False)

    def __init__(self, job: Job, ctx: DecodeContext) -> None:
        super().__init__(job, ctx)
        self._conversation = Conversation(runtime=job.runtime, session_id=thread_in_name(job.path))
        self._has_heading = False
        self._builder = ConversationBuilder(self._conversation, "gpt")
        self._last_input_stamp: object = None

    def conversations(self) -> list[Conversation]:
        return [self._conversation]

    def note_broken(self) -> None:
        self._builder.upcoming.broken = True

    def follow(self, line: _Line, calls: list[Observation]) -> None:
        builder, payload = self._builder, line.payload
        for call in calls:
            builder.add_call(call)
        if payload is None:
            return
        if line.type == "response_item":
            self._item(payload, line.timestamp)
        elif line.type == "session_meta":
            self._session(payload)
        elif line.type == "compacted":
            self._compacted(payload, was_logged=bool(calls))
        elif line.type == "event_msg":
            self._event(payload)

    def _session(self, meta: _Payload) -> None:
        conversation = self._conversation
        if self._has_heading:  # a fork repeats its parent's heading
            return
        self._has_heading, conversation.session_id = True, meta.id or conversation.session_id
        self._builder.branch = (unpack(meta.git) or {}).get("branch") or ""
        if text := text_of(unpack(meta.base_instructions)):
            self._builder.set_system([self._builder.preamble_item(blocks.SYSTEM_PROMPT, text)])
        if self.decoder.state.origin != "root":
            source = unpack(meta.source)
            helper = source.get("subagent") if isinstance(source, dict) else None
            spawn = helper.get("thread_spawn", {}) if isinstance(helper, dict) else {}
            role = unpack(meta.agent_role) or spawn.get("agent_role")
            parent = meta.session_id or meta.parent_thread_id or spawn.get("parent_thread_id")
            conversation.subagent_id = conversation.session_id
            conversation.subagent_type = role or (helper if isinstance(helper, str) else "")
            conversation.session_id = parent or conversation.session_id
            conversation.used.add(AGENT + conversation.subagent_type)

    def _event(self, event: _Payload) -> None:
        builder = self._builder
        if event.type in ("task_started", "turn_aborted"):
            builder.abandon_reply()
        elif event.info:
            builder.note_context_size(unpack(event.info.model_context_window))
        elif event.type == "thread_rolled_back":
            builder.upcoming.change = "history_changed"
        elif event.type == "thread_name_updated":
            self._conversation.title = one_line(unpack(event.thread_name))
        elif event.type == "mcp_tool_call_end":
            self._note_server(unpack(event.invocation)["server"])
        elif event.type == "item_completed" and b"McpToolCall" in bytes(event.item)[:40]:
            self._note_server(unpack(event.item)["server"])

    def _note_server(self, server: str) -> None:
        self._conversation.used.update(blocks.MCP + s for s in (server, server.replace("-", "_")))

    def _compacted(self, compacted: _Payload, *, was_logged: bool) -> None:
        builder = self._builder
        if was_logged:
            builder.latest.purpose = "side"
        builder.abandon_reply()
        builder.compact()
        if not compacted.replacement_history:
            builder.add(SUMMARY, text_of(unpack(compacted.message)))
            return
        summary = text_of(unpack(compacted.message))
        for item in decode_json(_history, bytes(compacted.replacement_history)):
            if summary and item.type == "message" and summary in text_of(unpack(item.content)):
                builder.add(SUMMARY, text_of(unpack(item.content)))
            else:
                self._item(item, None)
                builder.abandon_reply()

    def _item(self, item: _Payload, stamp: object) -> None:
        builder, kind = self._builder, item.type or ""
        step = builder.upcoming
        if kind.endswith("_output"):
            builder.add_tool_result(unpack(item.call_id) or "", _output_of(item))
            self._last_input_stamp = stamp
        elif kind == "message" and unpack(item.role) != "assistant":
            self._message(item)
            self._last_input_stamp = stamp
        elif kind == "additional_tools":
            builder.add(blocks.SYSTEM_TOOLS, json_text(unpack(item.tools)))
            self._conversation.start_is_listed = not self.decoder.state.inherits_total
        elif kind == "agent_message":  # a task from a parent agent, or a sub-agent's report
            text = text_of(unpack(item.content))
            if self._conversation.subagent_id:
                builder.add_prompt(text)
            else:
                builder.add(blocks.SYSTEM_NOTES, text, "a sub-agent's report")
        elif kind.startswith("compaction"):  # encrypted, so only the growth measures it
            builder.add_unsized(SUMMARY)
        else:
            step.sent_at = step.sent_at or self.ctx.time(self._last_input_stamp)
            if kind == "message":
                builder.add_reply(step, MODEL_TEXT, text_of(unpack(item.content)))
            elif kind == "reasoning":
                builder.add_reply(step, MODEL_THINKING, text_of(unpack(item.summary)))
            elif kind.endswith("_call"):
                self._tool_call(item)

    def _tool_call(self, item: _Payload) -> None:
        arguments = unpack(item.arguments or item.input or item.action)
        subject = ""
        if item.arguments and isinstance(arguments, str):
            with suppress(ValueError):
                arguments = msgspec.json.decode(arguments)
        elif isinstance(arguments, str) and (command := _SCRIPTED_COMMAND.search(arguments)):
            subject = command[2]
        call_id, step = unpack(item.call_id) or "", self._builder.upcoming
        self._builder.add_tool_call(step, call_id, tool_name(item), arguments, subject=subject)

    def _message(self, message: _Payload) -> None:
        prompt = []
        for kind, text, part in labelled_parts(message):
            if kind.startswith("user."):
                prompt.append(part)
            else:
                self._part(kind, text)
        if prompt:
            self._builder.add_prompt(*text_and_attachments(prompt))

    def _part(self, kind: str, text: str) -> None:
        builder = self._builder
        if kind == "model.base_instructions":
            builder.set_system([builder.preamble_item(blocks.SYSTEM_PROMPT, text)])
        elif kind == "agents_md.instructions":
            user, project, skills = split_instructions(text)
            builder.add(blocks.USER_INSTRUCTIONS, user, "~/.codex/AGENTS.md")
            builder.add(blocks.PROJECT_INSTRUCTIONS, project, f"{self.folder}/AGENTS.md")
            self._skills(skills)
        elif kind == "host_skills.instructions":
            self._skills(text)
        elif kind == "skills.selected_skill_instructions":
            builder.add_skill(selected_skill(text), text)
        elif kind == "tools.deferred_namespaces":
            for server, entry in deferred_namespaces(text):
                offers = "" if server in BUILT_IN_SERVERS else server
                builder.add(server or blocks.SYSTEM_TOOLS, entry, offers=offers)
        elif kind == "compaction.summary":
            builder.add(SUMMARY, text)
        elif kind == "model.instructions" or text.startswith("<model_switch>"):
            builder.add(blocks.SYSTEM_PROMPT, text, "the new model's instructions")
        else:
            builder.add(blocks.SYSTEM_NOTES, text)

    def _skills(self, text: str) -> None:
        head, heading, rest = text.partition("### Available skills")
        listing, next_heading, tail = rest.partition("\n### ")
        self._builder.add(blocks.SKILLS_LISTING, head + heading + next_heading + tail)
        built_in = built_in_skills(text)
        for name, entry in listing_entries(listing):
            offers = blocks.SKILL + name if name and name not in built_in else ""
            self._builder.add(blocks.SKILLS_LISTING, entry, name, offers=offers)


def _output_of(item: _Payload) -> Any:
    output = unpack(item.output or item.tools)
    if isinstance(output, dict):
        return output.get("content", "")
    return json_text(output) if item.tools else output


def open_reader(session_id: str) -> JsonlTimelineReader:
    return JsonlTimelineReader(_CodexTimeline)


def session_ids(path: str) -> list[str]:
    return [thread_in_name(path)]
