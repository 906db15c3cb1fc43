"""Turns the lines of a Gemini CLI log into observations.

The edits in a log are never applied: a message that was rewound or compacted was still paid for.
"""

import re
from collections.abc import Iterable
from typing import ClassVar

import msgspec

from agentteam.core.model import quality
from agentteam.core.model.observation import COPY, Detail, Observation, Origin
from agentteam.runtimes.logs.context import ContextState
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.decoder import LogDecoder, LogState
from agentteam.runtimes.logs.fields import unpack
from agentteam.runtimes.logs.jobs import Job
from agentteam.runtimes.logs.project import UNKNOWN_AGENT

from .context import GeminiContext, block_used_by
from .folders import own_id_of, parent_session_of, project_of_log
from .records import Line, Tokens

RUNTIME = "gemini"
# These are searched for in undecoded content. A quote within a text would be escaped.
TOOL_RESULT = re.compile(rb'"functionResponse"\s*:')
SUMMARY = re.compile(rb"<state_snapshot>")
_THOUGHT = re.compile(rb'"thought"\s*:')
_CANCELLED = re.compile(rb"\[Operation Cancelled\]")
_HEAD = 512  # bytes of a tool result that say what it is


class _State(LogState, kw_only=True):
    started_at: int = 0
    subagent: str = ""  # its own id
    call: str = ""  # the id of the latest call's message
    call_at: int = 0
    finished_tools: list[str] = []  # of that message
    request: str = ""  # the id of a user message that has no answer yet
    after_tool: bool = False  # that message is a tool result, which a call always follows
    reopened: bool = False  # the session was just resumed, or is being compacted
    summary: str = ""  # the id of the latest compaction's summary
    copying: bool = False  # the messages are copies of those that a compaction kept
    context: ContextState | None = None


class GeminiDecoder(LogDecoder[Line, _State]):
    """Decodes one agent's log. A call's turn is the user message that it answers."""

    looks_like_usage: ClassVar = re.compile(rb'"tokens"\s*:\s*[^n\s]')
    highest_major = 0  # no line names the release
    decoder = msgspec.json.Decoder(Line, strict=False)
    state_type = _State

    def __init__(self, job: Job, ctx: DecodeContext, stored: bytes | None) -> None:
        super().__init__(job, ctx, stored)
        self._context = None
        if job.detailed:
            self.state.context = self.state.context or ContextState()
            self._context = GeminiContext(self.state.context, ctx.key)

    @property
    def _origin(self) -> Origin:
        return "subagent" if self.state.subagent else "root"

    def feed(self, records: Iterable[Line]) -> None:
        state = self.state
        for line in records:
            if not state.session:
                self._open(line)
            if (changes := line.changes) is not None:
                state.reopened, state.copying = changes.session_id is not None, False
                if changes.messages:
                    self._history(changes.messages)
            elif line.type == "gemini":
                self._answer(line)
            elif line.type == "user":
                self._user(line)
            elif line.tokens is not None:
                self.skip(line.id, quality.UNKNOWN_FORMAT)
            elif line.rewind_to and state.request:  # Ctrl-C takes back the turn
                self._lose_call()

    def _open(self, header: Line) -> None:
        """Take the session and its project from the first line that can be read."""
        state, path = self.state, self.job.path
        own_id, parent = own_id_of(path, header.session_id), parent_session_of(path)
        state.session = self.ctx.session(RUNTIME, parent or own_id)
        state.subagent = own_id if parent or header.kind == "subagent" else ""
        state.started_at = state.at = self.ctx.time(header.start_time)
        if project := project_of_log(path, header.project_hash or ""):
            self.note_project(project)

    def _user(self, line: Line) -> None:
        state = self.state
        if state.copying:
            return
        if state.reopened and SUMMARY.search(line.content):
            self._compaction(line)
            return
        is_result = bool(TOOL_RESULT.search(line.content, 0, _HEAD))
        state.request, state.reopened = line.id, False
        state.after_tool = is_result and not _CANCELLED.search(line.content, 0, _HEAD)
        if self._context is not None and not is_result and not state.subagent:
            self._context.follow_user(line)

    def _compaction(self, summary: Line) -> None:
        self.when(summary.timestamp)
        key = self.ctx.hash(f"gemini compaction {summary.id}")
        self.mark(key, quality.UNLOGGED_COMPACTION, "compaction", self._turn())
        self.state.request, self.state.summary, self.state.copying = "", summary.id, True
        if self._context is not None:
            self._context.compact()

    def _history(self, messages: list[Line]) -> None:
        """Read a `$set` line that repeats every message. As a rule, no call in it is new."""
        state = self.state
        for message in messages[:2]:  # a summary is first, or follows the session's context
            if message.type == "user" and SUMMARY.search(message.content):
                if self.ctx.time(message.timestamp) > state.call_at:
                    self._compaction(message)
                state.copying = False
        for message in messages:
            if message.tokens is not None and self.ctx.time(message.timestamp) > state.call_at:
                self._answer(message)

    def _answer(self, line: Line) -> None:
        state = self.state
        if line.tokens is not None:
            if line.id != state.call or not line.id:  # it is written again as its tools progress
                self._report(line, line.tokens)
        elif line.model and not state.copying and line.id != state.call:
            if state.request:  # the provider sent no usage
                self.when(line.timestamp)
                self.mark(self._key(line), quality.UNFINISHED, self._origin, self._turn())
        elif state.request and state.after_tool and not _THOUGHT.search(line.content):
            self._lose_call()  # the runtime made this message up, since no answer had come
        if line.tool_calls and self._context is not None:
            if not state.subagent:
                self._context.follow_tools(line, state.finished_tools)
                return
            with self._context.reading():
                state.used += filter(None, map(block_used_by, unpack(line.tool_calls)))

    def _lose_call(self) -> None:
        """Report that the call for the pending user message began and never ended."""
        key = self.ctx.hash(f"gemini unanswered {self.state.request}")
        self.mark(key, quality.UNFINISHED, self._origin, self._turn())
        self.state.request = ""

    def _key(self, line: Line) -> int:
        return self.ctx.hash(f"gemini {line.id or (line.timestamp, line.tokens)}")

    def _turn(self) -> int:
        return self.ctx.turn(RUNTIME, self.state.subagent or self.state.request)

    def _report(self, line: Line, tokens: Tokens) -> None:
        state = self.state
        at, flags = self.when(line.timestamp)
        input, output = tokens.input + tokens.tool, tokens.output + tokens.thoughts
        if tokens.total != input + output and tokens.total:
            if tokens.total == input + tokens.output:  # a gateway that counts thoughts as output
                output = tokens.output
            else:
                flags |= quality.UNKNOWN_FORMAT
        if (cached := tokens.cached) and cached > input:
            cached, flags = input, flags | quality.UNKNOWN_FORMAT
        if not input and not output:
            self.mark(self._key(line), quality.UNFINISHED, self._origin, self._turn())
            return
        is_repeat = at < state.call_at and not state.request  # an earlier call's tool has ended
        call = Observation(
            key=self._key(line),
            variant=0,
            at=at,
            runtime=RUNTIME,
            agent=state.agent or UNKNOWN_AGENT,
            session=state.session,
            turn=self._turn(),
            origin=self._origin,
            kind="invocation" if line.id else "call",
            flags=flags | (COPY if at < state.started_at else 0),
            model=line.model or "",
            input=input,
            cache_read=cached,
            output=output,
            project=state.project,
        )
        if not is_repeat:
            call.detail = self._detail(call.model)
            state.call, state.call_at, state.request, state.finished_tools = line.id, at, "", []
        self.emit(call)

    def _detail(self, model: str) -> Detail | None:
        if self._context is None:
            return None
        if self.state.subagent:
            return self.side_detail()
        return self._context.detail_of_call("", "", model)
