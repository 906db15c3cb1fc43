"""Turns the lines of a Qwen Code session's log into observations.

Calls come from `api_response` events, which cover sub-agents and compaction too. An `assistant`
line only repeats a root call's numbers, unless that call was cancelled.
"""

import os
import re
from collections.abc import Iterable
from typing import ClassVar

from msgspec.structs import replace

from agentteam.core.model import quality
from agentteam.core.model.observation import COPY, Observation, Origin
from agentteam.runtimes.logs.context import ContextState, mcp_block_of
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.decoder import LogDecoder, LogState
from agentteam.runtimes.logs.fields import unpack
from agentteam.runtimes.logs.jobs import Job
from agentteam.runtimes.logs.project import UNKNOWN_AGENT, project_of

from .context import QwenContext, called_tool, skill_loaded_by
from .records import ERROR, LINES, RESPONSE, TOOL_CALL, Event, Line, Usage

RUNTIME = "qwen"
# Any other `auth_type` names a protocol, which every gateway speaks, and not a provider.
_PROVIDERS = ("qwen-oauth", "vertex-ai")
_OPEN_SUBAGENTS = 64


class _State(LogState, kw_only=True):
    turn: str = ""
    subagent_turns: dict[str, int] = {}  # the turn in which each sub-agent began
    unanswered: Observation | None = None  # a root call whose `assistant` line has not come yet
    failed: int = 0  # the key of a root call that ended in an error
    context: ContextState | None = None


class QwenDecoder(LogDecoder[Line, _State]):
    """Decodes one session's log, with the calls of its sub-agents."""

    looks_like_usage: ClassVar = re.compile(rb'\.api_response"|"usageMetadata"|_token_count"')
    highest_major = 0
    decoder = LINES
    state_type = _State

    def __init__(self, job: Job, ctx: DecodeContext, stored: bytes | None) -> None:
        super().__init__(job, ctx, stored)
        self.state.session = ctx.session(RUNTIME, session_id_of(job.path))
        self._context = None
        if job.detailed:
            self.state.context = self.state.context or ContextState()
            self._context = QwenContext(self.state.context, ctx.key)

    def feed(self, records: Iterable[Line]) -> None:
        state, context = self.state, self._context
        for line in records:
            if not state.agent and line.cwd:
                self.note_project(project_of(line.cwd))
            if line.version != state.version and line.version:
                self.note_version(line.version)
            if (payload := line.system_payload) is not None and payload.ui_event is not None:
                self._event(line, payload.ui_event)
            elif line.usage_metadata is not None:
                self._assistant(line, line.usage_metadata)
            elif line.subtype == "chat_compression":
                self._compaction()
            elif line.type == "user" and line.subtype is None:
                state.turn, state.unanswered, state.failed = "", None, 0
            if context is not None and line.message:
                context.follow(line)

    def _event(self, line: Line, event: Event) -> None:
        if event.name == TOOL_CALL:
            if self._context is not None and subagent_of(event):
                tool, arguments = called_tool(
                    event.function_name or "", unpack(event.function_args)
                )
                if used := skill_loaded_by(tool, arguments) or mcp_block_of(tool):
                    self.state.used.append(used)
        elif event.name == RESPONSE and event.input_token_count is not None:
            self._response(line, event)
        elif event.name == ERROR:
            if event.response_id and event.status_code in (None, 200):  # its stream had begun
                self._lose_call(line, event)
        elif event.name == RESPONSE or event.input_token_count is not None:
            self.skip(line.uuid, quality.UNKNOWN_FORMAT)

    def _place(self, event: Event) -> tuple[Origin, int]:
        """Return a call's origin and turn."""
        state, prompt = self.state, event.prompt_id or ""
        if prompt == state.turn and not event.subagent_name:
            return "root", self.turn_key(prompt)
        if subagent := subagent_of(event):
            turns = state.subagent_turns
            turn = turns[subagent] = turns.pop(subagent, 0) or self.turn_key(state.turn)
            if len(turns) > _OPEN_SUBAGENTS:
                del turns[next(iter(turns))]
            return "background" if subagent.startswith("managed-") else "subagent", turn
        if prompt.startswith("compress-"):
            return "compaction", 0
        state.turn = prompt
        return "root", self.turn_key(prompt)

    def _lose_call(self, line: Line, event: Event) -> None:
        """Report a call that has no numbers."""
        self.when(line.timestamp)
        origin, turn = self._place(event)
        self.mark(self._key(line), quality.UNFINISHED, origin, turn)
        if origin == "root":
            self.state.unanswered, self.state.failed = None, self._key(line)

    def _response(self, line: Line, event: Event) -> None:
        input, output, flags = counts_of(event)
        if not input and not output:  # the provider sent no usage
            self._lose_call(line, event)
            return
        origin, turn = self._place(event)
        call = self._call(line, event.model, input, event.cached_content_token_count, output)
        call.origin, call.turn, call.flags = origin, turn, call.flags | flags
        if event.auth_type in _PROVIDERS:
            call.provider = event.auth_type
        if origin == "root":
            self.state.unanswered, self.state.failed = call, 0
        elif self.job.detailed:
            call.detail = self.side_detail()
        self.emit(call)

    def _assistant(self, line: Line, usage: Usage) -> None:
        """Give a root call its detail, or report a cancelled call, which has only this line."""
        state, input = self.state, usage.prompt_token_count
        call, failed, state.unanswered, state.failed = state.unanswered, state.failed, None, 0
        if call is None and not input:
            return
        if call is None:
            output = max(usage.total_token_count - input, usage.candidates_token_count)
            call = self._call(line, line.model, input, usage.cached_content_token_count, output)
            call.key, call.turn = failed or call.key, self.turn_key(state.turn)
            call.flags |= quality.PARTIAL_OUTPUT
        elif self._context is None:
            return
        if self._context is not None:
            call = replace(call, detail=self._context.detail_of_call(state.version, "", call.model))
        self._revise(call)

    def _compaction(self) -> None:
        """Relabel the unanswered root call: an automatic compaction looks like one until now."""
        if (call := self.state.unanswered) is not None:
            self.state.unanswered = None
            self._revise(replace(call, origin="compaction"))
        if self._context is not None:
            self._context.compact()

    def _revise(self, call: Observation) -> None:
        """Report a call, in place of its earlier report if that was the last one."""
        found = self.decoded.observations
        if found and found[-1].key == call.key:
            found.pop()
        found.append(call)

    def _key(self, line: Line) -> int:
        return self.ctx.hash(f"qwen {line.uuid or (self.state.session, line.timestamp)}")

    def _call(
        self, line: Line, model: str | None, input: int, cached: int | None, output: int
    ) -> Observation:
        state = self.state
        at, flags = self.when(line.timestamp)
        if cached and cached > input:
            cached, flags = input, flags | quality.UNKNOWN_FORMAT
        return Observation(
            key=self._key(line),
            variant=0,
            at=at,
            runtime=RUNTIME,
            agent=state.agent or UNKNOWN_AGENT,
            session=state.session,
            turn=0,
            origin="root",
            kind="invocation" if line.uuid else "call",
            flags=flags | state.version_flag | (COPY if line.forked_from else 0),
            model=model or "",
            input=input,
            cache_read=cached,
            output=output,
            project=state.project,
        )


def session_id_of(path: str) -> str:
    return os.path.basename(path).removesuffix(".jsonl")


def subagent_of(event: Event) -> str:
    """Return the id of an event's sub-agent, or "" for the main agent.

    A sub-agent's prompt id is `<session>#<sub-agent>#<round>` in every release.
    """
    pieces = (event.prompt_id or "").split("#")
    return pieces[1] if len(pieces) == 3 else event.subagent_name or ""


def counts_of(event: Event) -> tuple[int, int, int]:
    """Return a response's input, its output with thoughts, and a flag if its sums fail."""
    input, output = event.input_token_count or 0, event.output_token_count
    total, thoughts = event.total_token_count, event.thoughts_token_count
    if total - input in (output, output + thoughts):
        return input, total - input, 0
    if event.auth_type in ("gemini", "vertex-ai"):
        output += thoughts
    return input, output, quality.UNKNOWN_FORMAT if total else 0
