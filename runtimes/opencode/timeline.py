"""Reads one OpenCode session, with its sub-agents, as call timelines."""

import os
from collections.abc import Iterable

from agentteam.core.model import blocks
from agentteam.core.model.timeline import (
    AGENT,
    MODEL_TEXT,
    MODEL_THINKING,
    SUMMARY,
    Conversation,
    Step,
)
from agentteam.runtimes.logs.context import text_of
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.fields import unpack
from agentteam.runtimes.logs.jobs import Job
from agentteam.runtimes.logs.project import project_of
from agentteam.runtimes.logs.timeline import ConversationBuilder, checkout_of

from . import database, files
from .decoder import SessionDecoder
from .records import Entry, Message, Part, Session

SHARED_SOURCES = True

_REPLY_PARTS = {"text": MODEL_TEXT, "reasoning": MODEL_THINKING}


class _OpenCodeTimeline(SessionDecoder):
    def __init__(self, job: Job, ctx: DecodeContext) -> None:
        super().__init__(job, ctx)
        self.conversations: list[Conversation] = []

    def decode(self, session: Session, entries: Iterable[Entry], *, detailed: bool) -> None:
        is_subagent = session.id != session.root
        conversation = Conversation(
            runtime=self._job.runtime,
            session_id=session.root,
            subagent_id=session.id if is_subagent else "",
            subagent_type=session.agent if is_subagent else "",
        )
        if session.folder:
            conversation.folder = checkout_of(project_of(session.folder))
        self.conversations.append(conversation)
        self._builder = ConversationBuilder(conversation)
        super().decode(session, entries, detailed=detailed)

    def _skip(self, message_id: str, flag: int) -> None:
        super()._skip(message_id, flag)
        self._builder.upcoming.broken = True

    def _message(self, session: Session, entry: Entry, message: Message, parts: list[Part]) -> None:
        builder, found = self._builder, self.decoded.observations
        found.clear()
        super()._message(session, entry, message, parts)
        conversation = builder.conversation
        builder.model = message.model_id or (message.model and message.model.id) or builder.model
        if conversation.subagent_id and message.agent and not conversation.subagent_type:
            conversation.subagent_type = message.agent
        conversation.used.add(AGENT + conversation.subagent_type)
        if (entry.role or message.role) == "user":
            self._prompt(parts)
            return
        calls = [call for call in found if call.kind != "none"]
        is_summary = bool(calls) and calls[-1].origin == "compaction"
        for part in parts:
            if part.type == "step-finish" and calls and not is_summary:
                builder.add_call(calls.pop(0))
            elif not is_summary:
                self._part(builder.upcoming, part)
        for call in calls:
            builder.add_call(call, "transcript" if is_summary else "reply")
        builder.abandon_reply()
        if is_summary:
            builder.compact()
            builder.add(SUMMARY, "".join(unpack(p.text) for p in parts if p.type == "text"))

    def _prompt(self, parts: list[Part]) -> None:
        texts = [(unpack(part.text), part.synthetic) for part in parts if part.type == "text"]
        typed = "".join(text for text, synthetic in texts if not synthetic)
        attachments = sum(part.type == "file" for part in parts)
        if typed or attachments:
            self._builder.add_prompt(typed, attachments)
        self._builder.add(blocks.SYSTEM_NOTES, "".join(text for text, added in texts if added))

    def _part(self, step: Step, part: Part) -> None:
        builder = self._builder
        if part.type in _REPLY_PARTS:
            builder.add_reply(step, _REPLY_PARTS[part.type], unpack(part.text) or "")
        elif part.type == "tool":
            state = unpack(part.state)
            builder.add_tool_call(step, "", part.tool, state.get("input"))
            output = [text_of(state.get("output") or state.get("error"))]
            output += state.get("attachments") or ()
            skill = ""
            if part.tool == "skill" and state.get("status") == "completed":
                skill = blocks.SKILL + state["input"]["name"]
                builder.conversation.used.add(skill)
            builder.add_tool_result("", output, part=skill)


class _Reader:
    def __init__(self, session_id: str) -> None:
        self._session_id = session_id

    def read(self, job: Job, ctx: DecodeContext) -> list[Conversation]:
        decoder = _OpenCodeTimeline(job, ctx)
        if os.path.isdir(job.path):
            files.decode_folder(job.path, decoder, ctx, detailed=False)
        else:
            database.decode_family(job.path, self._session_id, decoder, ctx)
        return decoder.conversations


def open_reader(session_id: str) -> _Reader:
    return _Reader(session_id)


def session_ids(path: str) -> list[str]:
    return [files.root_of(path)] if os.path.isdir(path) else database.session_ids(path)
