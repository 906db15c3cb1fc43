"""Reads a pi session as call timelines: its own tree of entries, and its sub-agents."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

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
from agentteam.runtimes.logs.fields import ABSENT, ODD_RECORD, unpack
from agentteam.runtimes.logs.jobs import Job
from agentteam.runtimes.logs.prompt_pieces import items_of
from agentteam.runtimes.logs.timeline import ConversationBuilder, one_line, text_and_attachments
from agentteam.runtimes.logs.timeline_reader import JsonlTimelineReader, LogFollower

from . import records
from .context import servers_called_by_script
from .decoder import PiDecoder, session_id_of, subagent_results
from .prompt import changed_sections, changed_tools, shell_text, split_skill_command
from .records import Message

SHARED_SOURCES = False

_HEADER_BYTES = 64 * 1024


class _Entry(records.Entry, gc=False):
    parent_id: Raw = ABSENT
    first_kept_entry_id: Raw = ABSENT
    first_kept_entry_index: Raw = ABSENT  # format 1 names an entry by its line
    target_id: Raw = ABSENT
    kind: Raw = ABSENT
    name: Raw = ABSENT


class _Place(NamedTuple):
    """The context just after an entry, to which the session may return."""

    parent: str | None
    step: int | None  # of the latest call on its branch
    entered: tuple[Item, ...]  # since that call
    kept: tuple[str, ...] | None  # by a compaction since that call


class _Agent(ConversationBuilder):
    """Builds the conversation of the session's own agent, or of a sub-agent."""

    def __init__(self, conversation: Conversation) -> None:
        super().__init__(conversation)
        self.head: int | None = None  # the step that the next reply continues
        self._sections: dict[str, list[Item]] = {}
        self._tools: dict[str, list[Item]] = {}

    def add_message(self, message: Message, call: Observation | None, ref: str = "") -> None:
        role = message.role
        if role == "assistant":
            self._reply(message, call, ref)
        elif role == "toolResult":
            self.add_tool_result(message.tool_call_id, unpack(message.content), ref=ref)
            self.conversation.used.update(servers_called_by_script(message))
        elif role == "user":
            text, attachments = text_and_attachments(unpack(message.content))
            skill, body, task = split_skill_command(text)
            if skill:
                self.add(blocks.SKILL + skill, body, skill, ref=ref)
                self.conversation.used.add(blocks.SKILL + skill)
            self.add_prompt(task, attachments, ref)
        elif role == "system":
            self._system(message)
        elif role == "bashExecution":
            self.add(blocks.TOOL + "bash", shell_text(message), "run by you", ref=ref)
        else:
            self.add(blocks.HOOK_OUTPUT, text_of(unpack(message.content)), ref=ref)

    def add_summary_call(self, call: Observation, left_out: tuple[str, ...]) -> None:
        """Add a call that was sent the context as one transcript, less the entries `left_out`."""
        waiting, self.upcoming = self.upcoming, Step(call, self.head, dropped=left_out)
        self.add_unsized(blocks.SYSTEM_NOTES)  # its instructions
        self.add_call(call, "transcript")
        self.upcoming = waiting

    def _reply(self, message: Message, call: Observation | None, ref: str) -> None:
        if call is not None:
            self.upcoming.sent_at = (
                int(message.timestamp) if type(message.timestamp) is float else 0
            )
            count = len(self.conversation.steps)
            if (index := self.add_call(call)) < count:
                return
            self.latest.previous, self.head = self.head, index
        if self.head is None or message.stop_reason in ("error", "aborted"):  # it is not sent back
            return
        step = self.conversation.steps[self.head]
        for part in unpack(message.content) or ():
            if part["type"] == "toolCall":
                self.add_tool_call(step, part["id"], part["name"], part.get("arguments"), ref=ref)
            elif part["type"] == "thinking":
                self.add_reply(step, MODEL_THINKING, part.get("thinking", ""), ref)
            else:
                self.add_reply(step, MODEL_TEXT, text_of(part), ref)

    def _system(self, message: Message) -> None:
        for name, pieces in changed_sections(message).items():
            self._sections[name] = items_of(pieces, self)
        for name, tools in changed_tools(message).items():
            self._tools[name] = self.tool_definitions(tools)
        if self.conversation.steps and not self.conversation.preambles[-1].system:
            # A session from before 0.86: its earlier calls had another prompt, which is not logged.
            self.conversation.preambles.append(self.conversation.preambles[-1])
        self.set_system(chain.from_iterable(self._sections.values()))
        self.set_tools(chain.from_iterable(self._tools.values()))
        steps = self.conversation.steps
        self.conversation.start_is_listed = not steps or bool(
            self.conversation.preambles[steps[0].preamble].system
        )


class _PiTimeline(LogFollower[_Entry]):
    decoder_type = PiDecoder
    records = msgspec.json.Decoder(_Entry, strict=False)

    def __init__(self, job: Job, ctx: DecodeContext) -> None:
        super().__init__(job, ctx)
        self._agents: dict[str, _Agent] = {}
        self._root = self._agent("")
        self._places: dict[str, _Place] = {}
        self._leaf: str | None = None

    def _agent(self, subagent: str) -> _Agent:
        if subagent not in self._agents:
            named = Conversation(runtime=self.job.runtime, session_id="", subagent_id=subagent)
            self._agents[subagent] = _Agent(named)
        return self._agents[subagent]

    def conversations(self) -> list[Conversation]:
        found = [agent.conversation for agent in self._agents.values()]
        for conversation in found:
            conversation.session_id = self.decoder.state.session_id
        return found

    def note_broken(self) -> None:
        self._root.upcoming.broken = True

    def follow(self, entry: _Entry, calls: list[Observation]) -> None:
        if entry.type == "session":
            return
        root, id = self._root, entry.id or str(len(self._places) + 1)
        parent = unpack(entry.parent_id) if entry.parent_id else self._leaf
        if entry.type == "branch_summary" and calls:
            root.add_summary_call(calls[0], tuple(self._branch(parent)))
        if parent != self._leaf and (parent is None or parent in self._places):
            self._return_to(parent)
        try:
            self._add(entry, id, calls)
        finally:
            step = root.upcoming
            kept = step.kept if step.compacted else None
            self._places[id] = _Place(self._leaf, root.head, tuple(step.entered), kept)
            self._leaf = id

    def _add(self, entry: _Entry, id: str, calls: list[Observation]) -> None:
        root, kind, message = self._root, entry.type, entry.message
        if kind == "message" and message is not None:
            is_reply = message.role == "assistant"
            root.add_message(message, calls[0] if calls and is_reply else None, id)
            if calls and not is_reply:
                self._subagents(message, id, calls)
        elif kind == "compaction":
            self._compaction(entry, id, calls)
        elif kind == "branch_summary":
            root.add(SUMMARY, unpack(entry.summary), ref=id)
        elif kind == "custom_message":
            root.add(blocks.HOOK_OUTPUT, text_of(unpack(entry.content)), ref=id)
        elif kind == "context_edit":
            root.upcoming.dropped += (unpack(entry.target_id),)
        elif kind == "session_info":
            root.conversation.title = one_line(unpack(entry.name) or root.conversation.title)
        elif kind == "usage" and calls:
            warms = unpack(entry.kind) == "cache_warm"
            side = self._agent("cache warming" if warms else "extensions")
            side.conversation.reads_root = warms
            side.add_call(calls[0])
            side.latest.previous = None

    def _compaction(self, entry: _Entry, id: str, calls: list[Observation]) -> None:
        root, branch = self._root, list(self._branch(self._leaf))
        first = str(unpack(entry.first_kept_entry_id or entry.first_kept_entry_index))
        kept = tuple(branch[: branch.index(first) + 1]) if first in branch else ()
        if calls:
            root.add_summary_call(calls[0], kept)
        unsent = [item for item in root.upcoming.entered if item.ref in kept]
        root.compact(kept)
        root.add(SUMMARY, unpack(entry.summary), ref=id)
        root.upcoming.entered += unsent

    def _subagents(self, result: Message, id: str, calls: list[Observation]) -> None:
        waiting = calls[::-1]
        for index, child in enumerate(subagent_results(result)):
            agent = self._agent(f"{id}-{index}")
            agent.conversation.subagent_type = child.agent
            agent.conversation.used.add(AGENT + child.agent)
            for message in child.messages:
                usage = message.usage if message.role == "assistant" else None
                is_next = waiting and usage and (usage.input or usage.output or usage.cache_read)
                agent.add_message(message, waiting.pop() if is_next else None)

    def _branch(self, id: str | None) -> Iterator[str]:
        """Yield an entry's id and those of its ancestors. A repeated id could make a loop."""
        for _ in self._places:
            if id is None or id not in self._places:
                return
            yield id
            id = self._places[id].parent

    def _return_to(self, id: str | None) -> None:
        """Go on from an earlier entry, as `/tree` does."""
        place = _Place(None, None, (), None) if id is None else self._places[id]
        self._leaf, self._root.head, step = id, place.step, self._root.upcoming
        step.entered, step.dropped, step.change = list(place.entered), (), "history_changed"
        step.compacted, step.kept = place.kept is not None, place.kept or ()


def open_reader(session_id: str) -> JsonlTimelineReader:
    return JsonlTimelineReader(_PiTimeline)


def session_ids(path: str) -> list[str]:
    with open(path, "rb") as log, suppress(*ODD_RECORD):
        header = _PiTimeline.records.decode(log.readline(_HEADER_BYTES))
        if header.type == "session" and header.id:
            return [header.id]
    return [session_id_of(path)]
