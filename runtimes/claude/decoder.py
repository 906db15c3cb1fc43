"""Claude Code's lines, as observations."""

import os
import re
import zlib
from collections.abc import Iterable
from typing import ClassVar

import msgspec
from msgspec import Struct

from agentteam.core.model import quality
from agentteam.core.model.observation import COPY, MAY_REPLAY, VOID, Detail, Observation, Origin
from agentteam.runtimes.logs.adapter import (
    NO_COUNTS,
    DecodeContext,
    Job,
    Lineage,
    Snapshot,
    add_counts,
)
from agentteam.runtimes.logs.agent_name import UNKNOWN_AGENT, agent_of
from agentteam.runtimes.logs.jsonl import LogDecoder, LogState, unpack

from .context import ClaudeContext, ClaudeContextState
from .records import Iteration, Line, Message

RUNTIME = "claude"
_REMEMBERED = 16
_SIDE_FILES: dict[str, Origin] = {
    "agent-acompact": "compaction",
    "agent-aprompt_suggestion": "background",
    "agent-": "subagent",
}
# A resume closes an open turn with this. If no snapshot came first, that launch was killed.
_UNANSWERED = b"No response requested."
_REAL_ID = 20  # characters; a gateway's constant id is usually shorter
_TOOL_RESULT = re.compile(rb'"type":\s*"tool_result"')


class _Response(Struct, array_like=True, gc=False):
    """One response, which is logged as a line per content block."""

    request: str
    key: int
    variant: int
    input: int
    output: int
    finished: bool
    flags: int  # those that all its lines share
    prompts: int  # the log's counts when it was last seen
    user_lines: int
    at: int = 0


class _State(LogState, kw_only=True):
    session_id: str = ""
    stamp: str | float | None = None  # the last one, parsed only when needed
    turn: str = ""
    turns: dict[str, str] = {}  # by line: two launches can write to one log at once
    responses: dict[str, _Response] = {}
    has_request_ids: bool = False
    prompts: int = 0
    user_lines: int = 0
    request: int = 0  # the last attempt
    parent: str = ""
    snapshots: list[Snapshot] = []  # that no call has followed yet
    resumed_at: int = 0  # when work went on after the latest snapshot
    omitted: dict[int, int] = {}
    first_call: int = 0
    compactions: list[int] = []  # that no snapshot has covered yet
    context: ClaudeContextState | None = None


class ClaudeDecoder(LogDecoder[Line, _State]):
    looks_like_usage: ClassVar = re.compile(rb'"type":\s*"(assistant|cost-state)"|"usage":')
    decoder = msgspec.json.Decoder(Line, strict=False)
    state_type = _State
    highest_major = 2

    def __init__(self, job: Job, ctx: DecodeContext, stored: bytes | None) -> None:
        super().__init__(job, ctx, stored)
        state, name = self.state, os.path.basename(job.path)
        self._origin: Origin = next(
            (origin for prefix, origin in _SIDE_FILES.items() if name.startswith(prefix)), "root"
        )
        state.session = state.session or ctx.session(RUNTIME, name.removesuffix(".jsonl"))
        self._context = None
        if job.detailed and self._origin == "root":
            state.context = state.context or ClaudeContextState()
            self._context = ClaudeContext(state.context, ctx.key)

    def feed(self, records: Iterable[Line]) -> None:
        state, context = self.state, self._context
        for line in records:
            if line.session_id != state.session_id or not state.agent:
                self._note_session(line)
            if line.prompt_id or state.turn:
                self._follow_turn(line)
            kind = line.type
            if kind == "assistant":
                self._assistant(line)
            elif kind == "user":
                if not state.has_request_ids:
                    self._count_user_line(line)
            elif kind == "api-request":
                self._request(line)
            elif kind == "cost-state":
                self._cost_state(line)
            elif line.subtype == "api_error" and state.request:
                self.mark(state.request, 0)  # refused, so nothing is missing
            elif line.subtype == "compact_boundary" and line.uuid:
                self._compaction(line)
            elif line.message is not None and line.message.usage is not None:
                self.skip(line.uuid, quality.UNKNOWN_FORMAT)
            if line.timestamp:
                state.stamp = line.timestamp
            if context is not None and not line.is_sidechain:
                context.follow(line, state.turn)
        state.at = self.ctx.time(state.stamp) or state.at

    def _note_session(self, line: Line) -> None:
        state = self.state
        if line.session_id and line.session_id != state.session_id:
            state.session_id = line.session_id
            state.session = self.ctx.session(RUNTIME, line.session_id)
        if not state.agent and isinstance(cwd := unpack(line.cwd), str):
            state.agent = agent_of(cwd)

    def _follow_turn(self, line: Line) -> None:
        state = self.state
        if line.prompt_id and line.prompt_id != state.turn and state.snapshots:
            self._close_snapshots(self.ctx.time(line.timestamp))
        state.turn = line.prompt_id or state.turns.get(line.parent_uuid or "", state.turn)
        if line.uuid:
            state.turns[line.uuid] = state.turn
            if len(state.turns) > 4 * _REMEMBERED:
                del state.turns[next(iter(state.turns))]

    def _count_user_line(self, line: Line) -> None:
        self.state.user_lines += 1
        if line.message is None or not _TOOL_RESULT.search(line.message.content):
            self.state.prompts += 1

    def _origin_of(self, line: Line) -> Origin:
        return "subagent" if line.is_sidechain and self._origin == "root" else self._origin

    def _request(self, line: Line) -> None:
        """An attempt is an unfinished call until its response, under the same key, replaces it."""
        at, _ = self.when(line.timestamp)
        self._close_snapshots(at)
        if line.id:
            self.state.request = self.ctx.hash(f"claude request {line.id}")
            self.mark(
                self.state.request, quality.UNFINISHED, self._origin, self.turn_key(self.state.turn)
            )

    def _compaction(self, line: Line) -> None:
        """A release that logs its requests has this call only in the next snapshot."""
        if not self.state.request or self._origin != "root":
            return
        self.when(line.timestamp)
        key = self.ctx.hash(f"claude compaction {line.uuid}")
        self.state.compactions.append(key)
        self.mark(key, quality.UNFINISHED, "compaction", self.turn_key(self.state.turn))

    def _assistant(self, line: Line) -> None:
        state, message = self.state, line.message
        if line.is_api_error_message:
            return
        if message is not None and message.model == "<synthetic>":
            if not state.snapshots and _UNANSWERED in bytes(message.content):
                state.compactions = []
                if state.resumed_at:
                    state.omitted[state.resumed_at] = self.ctx.time(line.timestamp)
            return
        if message is None or (usage := message.usage) is None:
            self.skip(line.uuid, quality.UNKNOWN_FORMAT)
            return
        input = (
            usage.input_tokens
            + (usage.cache_read_input_tokens or 0)
            + (usage.cache_creation_input_tokens or 0)
        )
        finished, output = _is_finished(message, input), usage.output_tokens
        response = state.responses.get(message.id or "")
        if response is None or not self._continues(response, line, input):
            self._report(line, message, self._begin(line, message, input, response), first=True)
        elif (response.input, response.output, response.finished) != (input, output, finished):
            response.input, response.output, response.finished = input, output, finished
            self._report(line, message, response, first=False)

    def _continues(self, response: _Response, line: Line, input: int) -> bool:
        request = line.request_id or line.request_ref or ""
        if request or response.request:
            return request == response.request
        # A gateway may give every response one id. Tool results, though, can lie between the
        # lines of one response, whose id then looks like a real one.
        state, message = self.state, line.message
        if response.prompts != state.prompts or response.input not in (0, input):
            return False
        if response.user_lines == state.user_lines:
            return True
        unique = message is not None and len(message.id or "") >= _REAL_ID and not response.flags
        return response.input == input and unique

    def _begin(self, line: Line, message: Message, input: int, twin: _Response | None) -> _Response:
        state = self.state
        request = line.request_id or line.request_ref or ""
        if line.request_ref:
            name = f"claude request {line.request_ref}"
        elif request:
            name = f"claude message {message.id or request}"
        elif twin is None and len(message.id or "") >= _REAL_ID:
            name = f"claude message {message.id} {input}"  # a side question's replay has a new time
        else:
            name = f"claude message {message.id} {line.timestamp or line.uuid} {input}"
        state.has_request_ids = bool(request)
        response = _Response(
            request,
            self.ctx.hash(name),
            zlib.crc32(f"{message.id} {request or line.timestamp or line.uuid}".encode()) + 1,
            input,
            message.usage.output_tokens if message.usage else 0,
            _is_finished(message, input),
            quality.REUSED_ID if twin and not request else 0,
            state.prompts,
            state.user_lines,
        )
        state.first_call = state.first_call or response.key
        state.responses[message.id or ""] = response
        if len(state.responses) > _REMEMBERED:
            del state.responses[next(iter(state.responses))]
        return response

    def _report(self, line: Line, message: Message, response: _Response, *, first: bool) -> None:
        state, usage = self.state, message.usage
        assert usage is not None
        at = response.at = response.at or self.ctx.time(line.timestamp)
        flags = response.flags
        if not at:
            self.when(state.stamp)
            at, bad_time = self.when(None)
            flags |= bad_time
        if line.version and line.version != state.version:
            self.note_version(line.version)
        flags |= state.version_flag | (0 if response.finished else quality.UNFINISHED)
        session, origin, turn = state.session, self._origin_of(line), self.turn_key(self.state.turn)
        if origin != "root":
            flags |= MAY_REPLAY  # a side question repeats its parent's responses
        parent = line.request_session_id or (line.forked_from and line.forked_from.session_id)
        if parent and parent != state.session_id:
            flags, session, turn = flags | COPY, self._note_parent(parent), 0
        elif first and state.snapshots and not line.request_ref:
            self._close_snapshots(at)
        detail = None
        if first and self.job.detailed:
            detail = Detail(state.version)
            if self._context is not None and origin == "root":
                detail = self._context.detail_of_call(state.version, state.turn)
        call = Observation(
            response.key,
            response.variant,
            at,
            RUNTIME,
            state.agent or UNKNOWN_AGENT,
            session,
            turn,
            origin,
            "invocation",
            flags,
            message.model or "",
            response.input,
            usage.cache_read_input_tokens,
            usage.cache_creation_input_tokens,
            usage.output_tokens,
            _one_hour_write(usage),
            "fast" if usage.speed == "fast" else "standard",
            detail,
        )
        found = self.decoded.observations
        if (steps := usage.iterations) and (len(steps) > 1 or steps[0].type != "message"):
            found += self._iterations(call, steps)
        elif found and not first and _supersedes(call, last := found[-1]):
            # The usual revision is settled here, which halves the work downstream.
            call.at, call.detail = min(at, last.at), last.detail
            found[-1] = call
        else:
            self.emit(call)

    def _iterations(self, whole: Observation, iterations: list[Iteration]) -> list[Observation]:
        """One response can be several model calls. Its own usage leaves an advisor's out."""
        calls = [
            msgspec.structs.replace(
                whole,
                key=self.ctx.hash(f"{whole.key} iteration {index}"),
                model=each.model or (whole.model if each.type != "advisor_message" else ""),
                origin=_ITERATION_ORIGINS.get(each.type, whole.origin),
                input=each.input_tokens
                + (each.cache_read_input_tokens or 0)
                + (each.cache_creation_input_tokens or 0),
                cache_read=each.cache_read_input_tokens,
                cache_write=each.cache_creation_input_tokens,
                cache_write_1h=_one_hour_write(each),
                output=each.output_tokens,
                tier=whole.tier if each.type == "message" else "standard",
                detail=whole.detail and msgspec.structs.replace(whole.detail, **_NOTHING_NEW),
            )
            for index, each in enumerate(iterations)
        ]
        pairs = list(zip(calls, iterations, strict=True))
        own = [call for call, each in pairs if each.type not in _ITERATION_ORIGINS]
        if (sum(c.input for c in own), sum(c.output for c in own)) != (whole.input, whole.output):
            return [whole, *(call for call, each in pairs if each.type in _ITERATION_ORIGINS)]
        if own:
            own[0].key, own[0].detail = whole.key, whole.detail
        return calls

    def _note_parent(self, parent_id: str) -> int:
        parent = self.ctx.session(RUNTIME, parent_id)
        if parent_id != self.state.parent:
            self.state.parent = parent_id
            self.decoded.lineages.append(Lineage(self.state.session, parent))
        return parent

    def _cost_state(self, line: Line) -> None:
        state = self.state
        at, _ = self.when(state.stamp)
        if line.model_usage is None or line.start_time is None:
            self.skip("cost-state", quality.UNKNOWN_FORMAT)
            return
        counts = [
            (
                model.partition("[")[0],  # `[1m]` names a context size, not another model
                used.input_tokens + used.cache_read_input_tokens + used.cache_creation_input_tokens,
                used.cache_read_input_tokens,
                used.cache_creation_input_tokens,
                used.output_tokens,
                used.cache_creation_ephemeral1h_input_tokens,
            )
            for model, used in line.model_usage.items()
        ]
        agent = state.agent or UNKNOWN_AGENT
        snapshot = Snapshot(state.session, line.start_time, at, None, agent, {})
        snapshot.omitted, snapshot.first_call = dict(state.omitted), state.first_call
        for model, *added in counts:
            snapshot.counts[model] = add_counts(snapshot.counts.get(model, NO_COUNTS), added)
        state.snapshots.append(snapshot)
        self.decoded.snapshots.append(snapshot)
        while state.compactions:
            self.mark(state.compactions.pop(), VOID, "compaction")

    def _close_snapshots(self, at: int) -> None:
        if at and self.state.snapshots:
            self.state.resumed_at = at
            for snapshot in self.state.snapshots:
                self.decoded.snapshots.append(msgspec.structs.replace(snapshot, until=at))
            self.state.snapshots.clear()


_ITERATION_ORIGINS: dict[str, Origin] = {"advisor_message": "subagent", "compaction": "compaction"}
_NOTHING_NEW = {"entered": (), "used": (), "tasks": (), "after_compaction": False}


def _is_finished(message: Message, input: int) -> bool:
    """No call has an input of zero: a gateway that reports no usage leaves that."""
    return message.stop_reason is not None and input > 0


def _supersedes(call: Observation, last: Observation) -> bool:
    same = last.key == call.key and last.variant == call.variant
    return same and bool(last.flags & quality.UNFINISHED) and last.output <= call.output


def _one_hour_write(usage: Iteration) -> int:
    if usage.cache_creation is None or not (size := usage.cache_creation.ephemeral_1h_input_tokens):
        return 0
    return min(size, usage.cache_creation_input_tokens or 0)
