"""Reads a Copilot CLI session as call timelines: its main agent's, and its sub-agents'."""

from typing import Any

import msgspec
from msgspec.structs import replace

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
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.fields import token_count, unpack
from agentteam.runtimes.logs.jobs import Job
from agentteam.runtimes.logs.prompt_pieces import items_of
from agentteam.runtimes.logs.timeline import ConversationBuilder
from agentteam.runtimes.logs.timeline_reader import JsonlTimelineReader, LogFollower

from .decoder import CopilotDecoder
from .paths import DATABASE, session_id_of
from .prompt import split_system_prompt, split_user_message, tool_output
from .records import Event

SHARED_SOURCES = False

_PROMPT = "prompt"
# The other events add nothing to a context, and their data is not decoded.
_FOLLOWED = frozenset({
    "assistant.message", "session.compaction_complete", "session.compaction_start",
    "session.context_changed", "session.context_cleared", "session.info", "session.resume",
    "session.start", "session.truncation", "session.usage_record", "skill.invoked",
    "skill.invoked_ref", "subagent.started", "system.message", "system.notification",
    "tool.execution_complete", "tool.execution_start", "user.message",
})  # fmt: skip


class _Agent(ConversationBuilder):
    """Builds one agent's conversation.

    A compaction runs beside the agent, and keeps what came after it began. So an item's ref is the
    number of compactions that had begun when it entered. The summary also repeats every prompt and
    the latest skill, so those have refs of their own.
    """

    def __init__(self, conversation: Conversation) -> None:
        super().__init__(conversation)
        self._head: int | None = None  # the step of the latest reply
        self._summarized: int | None = None  # the step at which a compaction began
        self._ref = "0"
        self._skills: dict[str, Item] = {}
        self._latest_skill = _PROMPT  # its ref

    def follow(self, kind: str, data: dict[str, Any], call: Observation | None) -> None:
        if call is not None and call.origin == "compaction":
            waiting, self.upcoming = self.upcoming, Step(call)
            self.add_unsized(blocks.SYSTEM_NOTES)  # its instructions
            self.add_call(call, "side")
            self.latest.previous, self.upcoming = self._summarized, waiting
        elif call is not None:
            self._call(call, data.get("usage") or {})
        if kind == "assistant.message":
            self._reply(data)
        elif kind == "tool.execution_start":
            if server := data.get("mcpServerName"):
                self.conversation.used.add(blocks.MCP + server)
        elif kind == "tool.execution_complete":
            images = (data.get("result") or {}).get("binaryResultsForLlm") or ()
            content = [tool_output(data), *({} for _ in images)]
            self.add_tool_result(data["toolCallId"], content, ref=self._ref)
        elif kind == "user.message":
            task, notes = split_user_message(data)
            self.add(blocks.SYSTEM_NOTES, notes, ref=self._ref)
            if task:
                self.add_prompt(task, len(data.get("attachments") or ()), _PROMPT)
        elif kind == "system.message":
            self.set_system(items_of(split_system_prompt(data["content"]), self))
        elif kind == "system.notification":
            self.add(blocks.SYSTEM_NOTES, data["content"], ref=self._ref)
        elif kind.startswith("skill."):
            self._skill(data["name"], data.get("content"))
        elif kind == "subagent.started":
            self.conversation.subagent_type = str(data["agentName"])
            self.conversation.used.add(AGENT + data["agentName"])
        else:
            self._history(kind, data)

    def _call(self, call: Observation, usage: dict[str, Any]) -> None:
        if size := token_count(usage.get("toolTokenCount")):  # the definitions are not logged
            self.set_tools([Item(blocks.SYSTEM_TOOLS, float(size), "with those of MCP servers")])
            self.conversation.start_is_listed = False
        self.note_context_size(usage.get("maxPromptTokens"))
        self.upcoming.sent_at = call.at - int(usage.get("duration") or 0)
        count = len(self.conversation.steps)
        if self.add_call(call) == count:
            self.latest.previous, self._head = self._head, count

    def _reply(self, data: dict[str, Any]) -> None:
        if self._head is None:
            return
        step = self.conversation.steps[self._head]
        if data.get("reasoningText") or data.get("reasoningOpaque"):
            self.add_reply(step, MODEL_THINKING, data.get("reasoningText") or "", self._ref)
        self.add_reply(step, MODEL_TEXT, data.get("content") or "", self._ref)
        for tool in data.get("toolRequests") or ():
            arguments = tool.get("arguments")
            self.add_tool_call(step, tool["toolCallId"], tool["name"], arguments, ref=self._ref)

    def _skill(self, name: str, body: str | None) -> None:
        """Add a skill's body. When a skill is loaded again, the log only refers to the first."""
        if body is not None:
            self._skills[name] = self.preamble_item(blocks.SKILL + name, body, name)
        self.conversation.used.add(blocks.SKILL + name)
        if name in self._skills:
            self._latest_skill = f"{name} {len(self.conversation.steps)}"
            self.enter(replace(self._skills[name], ref=self._latest_skill))

    def _history(self, kind: str, data: dict[str, Any]) -> None:
        """Follow an event that may take messages out of the context."""
        if kind == "session.compaction_start":
            self._summarized, self._ref = self._head, str(int(self._ref) + 1)
        elif kind == "session.compaction_complete" and data.get("success"):
            kept = self._ref, _PROMPT, self._latest_skill
            unsent = [item for item in self.upcoming.entered if item.ref in kept]
            self.compact(kept)
            self.add(SUMMARY, data.get("summaryContent") or "", ref=self._ref)
            self.upcoming.entered += unsent
        elif kind == "session.context_cleared":
            self.compact()
        elif kind == "session.truncation" or data.get("infoType") == "rewind":
            self.upcoming.change = "history_changed"


class _CopilotTimeline(LogFollower[Event]):
    decoder_type = CopilotDecoder
    records = msgspec.json.Decoder(Event)

    def __init__(self, job: Job, ctx: DecodeContext) -> None:
        super().__init__(job, ctx)
        self._agents: dict[str, _Agent] = {}
        self._branch = ""
        self._root = self._agent("")

    def _agent(self, subagent: str) -> _Agent:
        if subagent not in self._agents:
            runtime, session = self.job.runtime, session_id_of(self.job.path)
            named = Conversation(runtime=runtime, session_id=session, subagent_id=subagent)
            self._agents[subagent] = _Agent(named)
        self._agents[subagent].branch = self._branch
        return self._agents[subagent]

    def conversations(self) -> list[Conversation]:
        return [agent.conversation for agent in self._agents.values()]

    def note_broken(self) -> None:
        self._root.upcoming.broken = True

    def follow(self, event: Event, calls: list[Observation]) -> None:
        if event.type not in _FOLLOWED:
            return
        data, call = unpack(event.data), calls[-1] if calls else None
        subagent = event.agent_id or data.get("parentToolCallId") or ""
        if event.type == "subagent.started":  # early releases name a sub-agent by its tool call
            subagent = subagent or data["toolCallId"]
        elif event.type in ("session.start", "session.resume", "session.context_changed"):
            self._branch = str((data.get("context") or data).get("branch") or "")
        if call is not None and call.origin == "background":  # it has a context of its own
            side = self._agent("background")
            side.add_call(call)
            side.latest.previous = None
        else:
            self._agent(str(subagent)).follow(event.type, data, call)


class _Reader(JsonlTimelineReader):
    def read(self, job: Job, ctx: DecodeContext) -> list[Conversation]:
        return [] if job.path.endswith(DATABASE) else super().read(job, ctx)


def open_reader(session_id: str) -> JsonlTimelineReader:
    return _Reader(_CopilotTimeline)


def session_ids(path: str) -> list[str]:
    return [] if path.endswith(DATABASE) else [session_id_of(path)]
