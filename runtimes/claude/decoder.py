"""Turns the lines of a Claude Code log into observations."""

import os
import re
from collections.abc import Iterable
from itertools import islice
from typing import ClassVar, TypeVar

import msgspec

from agentteam.core.clock import MINUTE
from agentteam.core.model import quality
from agentteam.core.model.observation import COPY, MAY_REPLAY, VOID, Detail, Observation, Origin
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.decoder import LogDecoder, LogState, release_of
from agentteam.runtimes.logs.fields import unpack
from agentteam.runtimes.logs.jobs import Job
from agentteam.runtimes.logs.project import UNKNOWN_AGENT
from agentteam.runtimes.logs.sessions import Lineage, Snapshot

from . import billing
from .billing import SEARCH_RESULT, one_hour_write, route_of, whole_input
from .context import ClaudeContext, ClaudeContextState, blocks_used_in
from .cost_state import add_totals, without_context_size
from .folders import origin_of_log, project_of_log, start_folder_name
from .records import Line, Message, Progress
from .responses import Response, begin_response, is_finished

RUNTIME = "claude"
_REMEMBERED = 16
_REMEMBERED_TURNS = 64  # at the least
_LAST_WITH_PLACEHOLDERS = (2, 1, 52)  # logged a response's output as it was when the stream began
# A resume closes an open turn with this. If no snapshot came first, that launch was killed.
_UNANSWERED = b"No response requested."
_TOOL_RESULT = re.compile(rb'"type":\s*"tool_result"')

T = TypeVar("T")


class _State(LogState, kw_only=True):
    session_id: str = ""
    stamp: str | float | None = None  # the last timestamp, parsed only when needed
    turn: str = ""
    turns: dict[str, str] = {}  # by line, because two launches can write to one log at once
    responses: dict[str, Response] = {}  # by message id
    copied_responses: dict[str, Response] = {}  # from `progress` lines, by agent and message id
    has_request_ids: bool = False
    prompts: int = 0
    user_lines: int = 0
    request: int = 0  # the key of the last `api-request` line; 0 in releases that log none
    parent: str = ""
    output_flag: int = quality.PARTIAL_OUTPUT  # for a line of this release with no stop reason
    web_searches: int = 0  # since the last response
    served: dict[str, str] = {}  # the model that answered to a requested name; "" if several did
    snapshots: list[Snapshot] = []  # those that no call has followed yet
    resumed_at: int = 0  # when work went on after the latest snapshot
    omitted: dict[int, int] = {}
    first_call: int = 0
    compactions: list[int] = []  # the keys of gaps that no snapshot has covered yet
    awaits_summary: bool = False  # a compaction's boundary was seen, and its summary line is next
    context: ClaudeContextState | None = None


class ClaudeDecoder(LogDecoder[Line, _State]):
    """Decodes a session's log, or one of its sub-agents' logs."""

    looks_like_usage: ClassVar = re.compile(rb'"type":\s*"(assistant|cost-state)"|"usage":')
    decoder = msgspec.json.Decoder(Line, strict=False)
    state_type = _State
    highest_major = 2

    def __init__(self, job: Job, ctx: DecodeContext, stored: bytes | None) -> None:
        super().__init__(job, ctx, stored)
        state, name = self.state, os.path.basename(job.path)
        self._origin = origin_of_log(job.path)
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
                if line.tool_use_result and SEARCH_RESULT.match(line.tool_use_result):
                    state.web_searches += billing.searches_in_result(line)
                elif line.is_compact_summary:
                    self._compaction(line)
            elif kind == "progress":
                self._progress(line, line.data)
            elif kind == "api-request":
                self._request(line)
            elif kind == "cost-state":
                self._cost_state(line)
            elif line.subtype == "api_error" and state.request:
                self.mark(state.request, 0)  # the request was refused, so nothing is missing
            elif line.subtype == "compact_boundary":
                self._compaction(line)
            elif line.message is not None and line.message.usage is not None:
                self.skip(line.uuid, quality.UNKNOWN_FORMAT)
            if line.timestamp:
                state.stamp = line.timestamp
            if context is not None and not line.is_sidechain:
                context.follow(line, state.turn)
            elif self.job.detailed and line.message is not None:
                state.used += blocks_used_in(line)
        state.at = self.ctx.time(state.stamp) or state.at

    def note_version(self, version: str) -> None:
        super().note_version(version)
        early = () < release_of(version) <= _LAST_WITH_PLACEHOLDERS
        self.state.output_flag = quality.PLACEHOLDER_OUTPUT if early else quality.PARTIAL_OUTPUT

    def _note_session(self, line: Line) -> None:
        state = self.state
        if line.session_id and line.session_id != state.session_id:
            state.session_id = line.session_id
            state.session = self.ctx.session(RUNTIME, line.session_id)
        if not state.agent and isinstance(cwd := unpack(line.cwd), str):
            self.note_project(project_of_log(self.job.path, cwd))

    def _follow_turn(self, line: Line) -> None:
        state = self.state
        if line.prompt_id and line.prompt_id != state.turn and state.snapshots:
            self._close_snapshots(self.ctx.time(line.timestamp))
        turns = state.turns
        state.turn = line.prompt_id or turns.get(line.parent_uuid or "", state.turn)
        if line.uuid:
            turns[line.uuid] = state.turn
            if len(turns) > 2 * _REMEMBERED_TURNS:  # dropping one at a time takes twice as long
                state.turns = dict(islice(turns.items(), _REMEMBERED_TURNS, None))

    def _count_user_line(self, line: Line) -> None:
        self.state.user_lines += 1
        if line.message is None or not _TOOL_RESULT.search(line.message.content):
            self.state.prompts += 1

    def _request(self, line: Line) -> None:
        """Report an attempt as an unfinished call. Its response replaces it, under one key."""
        state = self.state
        at, _ = self.when(line.timestamp)
        if state.snapshots:
            self._close_snapshots(at)
        if line.id:
            state.request = self.ctx.hash(f"claude request {line.id}")
            self.mark(state.request, quality.UNFINISHED, self._origin, self.turn_key(state.turn))

    def _compaction(self, line: Line) -> None:
        """Report a compaction as a gap, until a snapshot or a log of its own shows its usage.

        The first releases wrote only the summary's line. Later ones write a boundary before it.
        """
        state, is_boundary = self.state, line.type != "user"
        reported, state.awaits_summary = state.awaits_summary and not is_boundary, is_boundary
        if reported or self._origin in ("compaction", "background"):
            return  # such logs repeat the history of their session
        if state.request and (self._origin != "root" or not is_boundary):
            return  # a sub-agent's log has no snapshot; its session's snapshot covers the call
        at, _ = self.when(line.timestamp)
        if state.request:
            key = self.ctx.hash(f"claude compaction {line.uuid}")
        else:
            key = self._compaction_key(at)
        state.compactions.append(key)
        self.mark(key, quality.UNLOGGED_COMPACTION, "compaction", self.turn_key(state.turn))

    def _compaction_key(self, at: int) -> int:
        """Name a compaction by its folder and minute: no id links its own log to its boundary."""
        return self.ctx.hash(f"claude compaction {start_folder_name(self.job.path)} {at // MINUTE}")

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
        input = whole_input(usage)
        response = state.responses.get(message.id or "")
        if response is None or not response.is_continued_by(
            line, input, state.prompts, state.user_lines
        ):
            self._report(line, message, self._begin(line, message, input, response), first=True)
            return
        counts = input, usage.output_tokens, is_finished(message, input)
        # A later block can show that an earlier attempt was billed.
        if counts != (response.input, response.output, response.finished) or (
            usage.iterations and len(usage.iterations) > 1
        ):
            response.input, response.output, response.finished = counts
            self._report(line, message, response, first=False)

    def _begin(self, line: Line, message: Message, input: int, twin: Response | None) -> Response:
        state = self.state
        response = begin_response(line, message, input, twin is not None, self.ctx)
        response.prompts, response.user_lines = state.prompts, state.user_lines
        if state.web_searches:
            response.web_searches, state.web_searches = state.web_searches, 0
        state.has_request_ids = bool(response.request)
        state.first_call = state.first_call or response.key
        _remember(state.responses, message.id or "", response)
        return response

    def _progress(self, line: Line, progress: Progress | None) -> None:
        """Report a sub-agent's call from its copy in the parent's log, which may be all we have."""
        if progress is None or not isinstance(copy := progress.message, Line):
            return
        if copy.type == "progress":  # from a sub-agent of the sub-agent
            self._progress(line, copy.data)
        message, state = copy.message, self.state
        if copy.type != "assistant" or message is None or message.usage is None:
            return
        if message.model == "<synthetic>" or copy.is_api_error_message:
            return
        if state.request and not copy.request_ref:
            return  # the call's own line has another key, and `cost-state` covers the call anyway
        name, input = f"{progress.agent_id} {message.id}", whole_input(message.usage)
        response = state.copied_responses.get(name)
        if response is None or not response.is_continued_by(copy, input, 0, 0):
            response = begin_response(copy, message, input, response is not None, self.ctx)
            _remember(state.copied_responses, name, response)
        response.input, response.finished = input, is_finished(message, input)
        copy.timestamp, copy.version = copy.timestamp or line.timestamp, line.version
        copy.request_session_id, copy.forked_from = line.request_session_id, line.forked_from
        call = self._call(copy, message, response, "subagent")
        call.flags |= COPY
        if self.job.detailed:
            call.detail = Detail(state.version, used=tuple(blocks_used_in(copy)))
        self.decoded.observations += self._split(call, message)

    def _report(self, line: Line, message: Message, response: Response, *, first: bool) -> None:
        state = self.state
        origin = "subagent" if line.is_sidechain and self._origin == "root" else self._origin
        call = self._call(line, message, response, origin)
        if first:
            if state.snapshots and not line.request_ref and not call.flags & COPY:
                self._close_snapshots(call.at)
            if self._context is not None and origin == "root":
                call.detail = self._context.detail_of_call(state.version, state.turn, call.model)
            elif self.job.detailed:
                call.detail = self.side_detail()
            if origin == "compaction":  # its boundary follows within seconds
                self.mark(self._compaction_key(call.at), VOID, origin)
                self.mark(self._compaction_key(call.at + MINUTE), VOID, origin)
        found = self.decoded.observations
        steps = message.usage and message.usage.iterations
        if steps and (len(steps) > 1 or steps[0].type != "message"):
            found += self._split(call, message)
            return
        if (requested := line.requested_model) and requested != call.model:
            self._note_served(without_context_size(requested), call.model)
        if found and not first and _supersedes(call, last := found[-1]):
            # The usual revision is settled here, which halves the collector's work.
            call.at, call.detail = min(call.at, last.at), last.detail
            found[-1] = call
        else:
            self.emit(call)

    def _call(
        self, line: Line, message: Message, response: Response, origin: Origin
    ) -> Observation:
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
        flags |= state.version_flag
        if not response.finished:
            flags |= state.output_flag if response.input else quality.UNFINISHED
        session, turn = state.session, self.turn_key(state.turn) if state.turn else 0
        if origin != "root":
            flags |= MAY_REPLAY  # a side question repeats its parent's responses
        parent = line.request_session_id or (line.forked_from and line.forked_from.session_id)
        if parent and parent != state.session_id:
            flags, session, turn = flags | COPY, self._note_parent(parent), 0
        # By position, as matching keywords takes as long as the rest of this method.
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
        )
        call.project, call.web_searches = state.project, response.web_searches
        requested = line.requested_model or message.model
        call.provider, call.region = route_of(requested, usage.inference_geo)
        if usage.cache_creation is not None:
            call.cache_write_1h = one_hour_write(usage)
        if usage.server_tool_use is not None:
            call.web_searches += usage.server_tool_use.web_search_requests or 0
        if usage.speed == "fast":
            call.tier = "fast"
        if not usage.output_tokens and billing.is_free_refusal(message):
            call.tier = "unbilled"
        return call

    def _split(self, call: Observation, message: Message) -> list[Observation]:
        steps = message.usage and message.usage.iterations
        return billing.calls_of_response(call, message, steps, self.ctx) if steps else [call]

    def _note_served(self, requested: str, model: str) -> None:
        served = self.state.served
        if served.get(requested) != model:
            _remember(served, requested, "" if requested in served else model)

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
        snapshot = Snapshot(
            session=state.session,
            generation=line.start_time,
            at=at,
            until=None,
            agent=state.agent or UNKNOWN_AGENT,
            counts={},
            omitted=dict(state.omitted),
            first_call=state.first_call,
            project=state.project,
        )
        add_totals(snapshot, line.model_usage, state.served)
        state.snapshots.append(snapshot)
        self.decoded.snapshots.append(snapshot)
        while state.compactions:
            self.mark(state.compactions.pop(), VOID, "compaction")

    def _close_snapshots(self, at: int) -> None:
        """Note that work went on at this time, so the snapshots so far do not cover it."""
        if at and self.state.snapshots:
            self.state.resumed_at = at
            for snapshot in self.state.snapshots:
                self.decoded.snapshots.append(msgspec.structs.replace(snapshot, until=at))
            self.state.snapshots.clear()


def _remember(recent: dict[str, T], name: str, value: T) -> None:
    recent[name] = value
    if len(recent) > _REMEMBERED:
        del recent[next(iter(recent))]


def _supersedes(call: Observation, last: Observation) -> bool:
    """Return whether `call` is a fuller report of the same call as `last`."""
    same = last.key == call.key and last.variant == call.variant
    return same and bool(last.flags & quality.NOT_FINAL) and last.output <= call.output
