"""Reads one Gemini CLI agent's log as a call timeline."""

import re
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, glob
from itertools import islice
from pathlib import Path
from typing import Any

from agentteam.core.model import blocks
from agentteam.core.model.observation import Observation
from agentteam.core.model.timeline import AGENT, MODEL_TEXT, MODEL_THINKING, SUMMARY, Conversation
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.fields import ODD_RECORD, unpack
from agentteam.runtimes.logs.jobs import Job
from agentteam.runtimes.logs.parts import (
    Part,
    count_attachments,
    parts_of,
    result_text,
    visible_text,
)
from agentteam.runtimes.logs.parts_timeline import PartsBuilder
from agentteam.runtimes.logs.prompt_pieces import items_of
from agentteam.runtimes.logs.timeline import one_line
from agentteam.runtimes.logs.timeline_reader import JsonlTimelineReader, LogFollower

from .adapter import read_with
from .context import SESSION_CONTEXT, block_used_by, result_of, split_instructions
from .decoder import GeminiDecoder
from .folders import own_id_of, parent_session_of
from .records import Line
from .spec import CONTEXT_SIZE

SHARED_SOURCES = False

_DISCOVERED = "--- Newly Discovered Project Context ---"  # instructions, at the end of a result
_LOADED, _LOADED_END = "<loaded_context>", "</loaded_context>"  # before a sub-agent's task
_MASKED = "<tool_output_masked>"
_SESSION_ID = re.compile(rb'"sessionId"\s*:\s*"([^"\\]+)"')


class _GeminiTimeline(LogFollower[Line]):
    decoder_type = GeminiDecoder
    records = GeminiDecoder.decoder

    def __init__(self, job: Job, ctx: DecodeContext) -> None:
        super().__init__(job, ctx)
        # A resume copies a `.json` log into a `.jsonl` one, which then goes on.
        is_copy = job.path.endswith(".json")
        self._builder = PartsBuilder(Conversation(runtime="gemini", session_id="", is_copy=is_copy))
        self._summary = ""  # the id of the latest compaction's summary
        self._context_id = ""  # of the message that opens the session
        self._called: set[str] = set()
        self._finished: set[str] = set()

    def conversations(self) -> list[Conversation]:
        conversation = self._builder.conversation
        if conversation.subagent_id and not conversation.subagent_type:
            conversation.subagent_type = _type_of_subagent(self.job.path, conversation.subagent_id)
        return [conversation]

    def note_broken(self) -> None:
        self._builder.upcoming.broken = True

    def follow(self, line: Line, calls: list[Observation]) -> None:
        builder, conversation = self._builder, self._builder.conversation
        if not conversation.session_id:
            path = self.job.path
            conversation.session_id = parent_session_of(path) or own_id_of(path, line.session_id)
            conversation.subagent_id = self.decoder.state.subagent
        if (title := (line.changes or line).summary) and not conversation.subagent_id:
            conversation.title = one_line(unpack(title) or conversation.title)
        for call in calls:
            conversation.context_size = CONTEXT_SIZE if call.model.startswith("gemini-") else 0
            if builder.add_call(call) == len(conversation.steps) - 1 and not builder.latest.reply:
                self._reply(line)
        if line.changes is not None:
            self._history(line.changes.messages or [])
        elif line.type in ("user", "gemini") and self.decoder.state.copying:
            self._compacted(line)
        elif line.type == "user":
            self._user(line)
        elif line.tool_calls:
            for tool_call in unpack(line.tool_calls):
                self._tool(tool_call)
        elif line.rewind_to:
            builder.rewind(line.rewind_to)
        elif line.patch:
            self._patch(unpack(line.patch))

    def _reply(self, line: Line) -> None:
        builder = self._builder
        if line.tokens is not None and line.tokens.thoughts:  # logged only as a summary
            builder.add_reply(builder.latest, MODEL_THINKING, "", least=line.tokens.thoughts)
        builder.add_reply(builder.latest, MODEL_TEXT, visible_text(parts_of(unpack(line.content))))

    def _user(self, line: Line) -> None:
        parts = parts_of(unpack(line.content))
        if (text := visible_text(parts)).startswith(SESSION_CONTEXT):
            self._context_id = line.id
            self._builder.set_system(items_of(split_instructions(text), self._builder))
        elif results := [part["functionResponse"] for part in parts if "functionResponse" in part]:
            # `toolCalls` has given these already, but they outlast a compaction that came between.
            self._builder.upcoming.kept += tuple(result.get("id", "") for result in results)
        else:
            self._builder.note_place(line.id)
            if self._builder.conversation.subagent_id and text.lstrip().startswith(_LOADED):
                loaded, _, text = text.partition(_LOADED_END)
                self._add_instructions(loaded)
            self._builder.add_prompt(text, count_attachments(parts))

    def _tool(self, call: dict[str, Any]) -> None:
        """Add a tool's call and then its result, each from the first line that has it."""
        builder, call_id = self._builder, call["id"]
        if call_id not in self._called:
            self._called.add(call_id)
            builder.add_tool_call(builder.latest, call_id, call["name"], call.get("args"))
            if call["name"] == "invoke_agent":
                builder.conversation.used.add(AGENT + call["args"]["agent_name"])
        if call_id in self._finished or (result := result_of(call)) is None:
            return
        self._finished.add(call_id)
        if used := block_used_by(call):
            builder.conversation.used.add(used)
        text, _, discovered = result_text(result).partition(_DISCOVERED)
        builder.add_result({**result, "id": call_id}, used * used.startswith(blocks.SKILL), text)
        self._add_instructions(discovered)

    def _add_instructions(self, text: str) -> None:
        for piece in split_instructions(text) if text else ():
            self._builder.add(piece.block, piece.text, piece.name)

    def _compacted(self, line: Line) -> None:
        """Add a compaction's summary, or one of the copies that follow it."""
        parts = parts_of(unpack(line.content))
        if self._summary != self.decoder.state.summary:
            self._summary = self.decoder.state.summary
            self._builder.compact()
            self._builder.add_kept(parts, SUMMARY)
        else:
            self._builder.add_kept(parts, blocks.TASK if line.type == "user" else MODEL_TEXT)

    def _history(self, messages: list[Line]) -> None:
        """Follow a `$set` line that repeats every message, if it shows a compaction."""
        summary, ids = self.decoder.state.summary, [message.id for message in messages]
        if summary != self._summary and summary in ids:
            for message in messages[ids.index(summary) :]:
                self._compacted(message)

    def _patch(self, patch: dict[str, Any]) -> None:
        builder = self._builder
        if self._context_id in patch.get("removeIds", ()):
            builder.set_system([builder.preamble_item(blocks.SYSTEM_NOTES, "")])
        for update in patch.get("updates", ()):
            parts = parts_of(update.get("content"))
            if update["id"] == self._context_id:
                builder.set_system(items_of(split_instructions(visible_text(parts)), builder))
            if masked := tuple(_masked_results(parts)):
                builder.upcoming.dropped += masked
                builder.upcoming.change = "history_changed"


def _masked_results(parts: list[Part]) -> Iterator[str]:
    """Yield the ids of the results that the runtime has replaced by a short note."""
    for part in parts:
        if (result := part.get("functionResponse")) and _MASKED in result_text(result):
            yield result.get("id", "")


def _type_of_subagent(path: str, subagent: str) -> str:
    """Look up a sub-agent's type in its parent's log, which names it once it has finished."""
    chats, needle = escape(str(Path(path).parents[1])), f'"{subagent}"'.encode()
    for parent in glob(f"{chats}/session-*-{escape(parent_session_of(path)[:8])}.jsonl"):
        with suppress(OSError, *ODD_RECORD), open(parent, "rb") as log:
            for text in islice((text for text in log if needle in text), 1):
                for call in unpack(GeminiDecoder.decoder.decode(text).tool_calls):
                    if call.get("agentId") == subagent:
                        return str(call["args"].get("agent_name", call["name"]))
    return ""


class _DocumentReader:
    """Reads a `.json` log, whole each time, and leaves any other to a reader of lines."""

    def __init__(self) -> None:
        self._lines = JsonlTimelineReader(_GeminiTimeline)

    def read(self, job: Job, ctx: DecodeContext) -> list[Conversation]:
        if not job.path.endswith(".json"):
            return self._lines.read(job, ctx)
        follower = _GeminiTimeline(job, ctx)
        read_with(lambda *_: follower.attach(), job, ctx)
        follower.detach()
        (conversation,) = follower.conversations()
        conversation.folder = follower.folder
        return [conversation]


def open_reader(session_id: str) -> _DocumentReader:
    return _DocumentReader()


def session_ids(path: str) -> list[str]:
    if parent := parent_session_of(path):
        return [parent]
    with open(path, "rb") as log:
        found = _SESSION_ID.search(log.read(512))
    # The first line may be too broken to decode, and then the session has the file's name.
    return [own_id_of(path, None), *([found[1].decode(errors="replace")] if found else [])]
