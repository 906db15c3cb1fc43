"""Turns the events of a Copilot CLI session into observations.

A call's numbers come from its `session.usage_record`, or else from its row in the database, or
else from the total that its launch wrote at exit.
"""

import re
from collections.abc import Callable, Iterable
from typing import ClassVar, TypeVar

import msgspec

from agentteam.core.decoding import decode_json
from agentteam.core.model import quality
from agentteam.core.model.observation import COPY, VOID, Observation, Origin
from agentteam.runtimes.logs.context import ContextState
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.decoder import LogDecoder, LogState, release_of
from agentteam.runtimes.logs.fields import unpack
from agentteam.runtimes.logs.jobs import Job
from agentteam.runtimes.logs.project import UNKNOWN_AGENT
from agentteam.runtimes.logs.sessions import NO_COUNTS, Snapshot, add_counts

from . import records
from .calls import GITHUB, RUNTIME, call_of, origin_of, project_in
from .context import CopilotContext, blocks_used_in
from .paths import database_beside, session_id_of
from .records import Event, Usage
from .rows import SessionRows
from .spec import SPEC
from .totals import CUMULATIVE_FROM, Launch, Total, counts_of, share_of
from .turns import Turns

_COMPACTION = "compaction"  # stands for an agent, since a compaction runs beside its agent's calls
_Data = TypeVar("_Data")


def _reader(kind: type[_Data]) -> Callable[[Event], _Data]:
    decoder = msgspec.json.Decoder(kind, strict=False)
    return lambda event: decode_json(decoder, bytes(event.data))


_start, _record = _reader(records.Start), _reader(records.UsageRecord)
_message, _hook = _reader(records.Message), _reader(records.Hook)
_compaction, _failure = _reader(records.Compaction), _reader(records.Failure)
_shutdown = _reader(records.Shutdown)


class _Request(msgspec.Struct, array_like=True, gc=False):
    """A call that has begun, and has no answer yet."""

    id: str  # of the event that shows it
    at: int
    origin: Origin
    turn: int


class _State(LogState, kw_only=True):
    session_id: str = ""
    created: int = 0  # a fork's copies are older than this
    has_copies: bool = False
    launch: Launch = msgspec.field(default_factory=Launch)
    total: Total = msgspec.field(default_factory=Total)  # in the latest shutdown
    turns: Turns = msgspec.field(default_factory=Turns)
    requests: dict[str, _Request] = {}  # by agent; the root's id is empty
    last_row: int = -1  # every row up to this one has been paired or passed over
    context: ContextState | None = None


class CopilotDecoder(LogDecoder[Event, _State]):
    """Decodes one session's `events.jsonl`, which has its sub-agents' events too."""

    looks_like_usage: ClassVar = re.compile(rb'"(inputTokens|outputTokens|compactionTokensUsed)"')
    highest_major = 1
    decoder = msgspec.json.Decoder(Event)
    state_type = _State

    def __init__(self, job: Job, ctx: DecodeContext, stored: bytes | None) -> None:
        super().__init__(job, ctx, stored)
        state = self.state
        if not stored:
            state.session_id = session_id_of(job.path)
            state.session = ctx.session(RUNTIME, state.session_id)
        self._rows = SessionRows(database_beside(job.path), state.session_id, state.last_row)
        self._context = None
        if job.detailed:
            state.context = state.context or ContextState()
            self._context = CopilotContext(state.context, ctx.key)

    def feed(self, records: Iterable[Event]) -> None:
        # As an attribute, these bound methods would be a reference cycle.
        handlers: dict[str, Callable[[Event], None]] = {
            "assistant.turn_start": self._turn_start,
            "session.usage_record": self._usage_record,
            "assistant.message": self._answer,
            "session.compaction_start": self._compaction_start,
            "session.compaction_complete": self._compaction_complete,
            "session.error": self._error,
            "session.start": self._session_start,
            "session.resume": self._resume,
            "session.shutdown": self._shutdown,
            "hook.start": self._hook_start,
            "user.message": self._prompt,
        }
        context = self._context
        for event in records:
            if handler := handlers.get(event.type):
                handler(event)
            if context is None:
                continue
            if event.agent_id:
                self.state.used += blocks_used_in(event)
            else:
                context.follow(event)

    def end_read(self) -> None:
        """Report what is still open at the end of a read. A later read may take it back."""
        for request in self.state.requests.values():
            self._mark_request(request, quality.UNFINISHED)
        self._report_unlisted()
        self.state.last_row = self._rows.close()

    def _session_start(self, event: Event) -> None:
        state, start = self.state, _start(event)
        self.note_version(start.copilot_version)
        if not state.agent and (project := project_in(start.context)):
            self.note_project(project)
        self._begin_launch(self.when(event.timestamp)[0])
        state.created = state.created or self.ctx.time(start.start_time)

    def _resume(self, event: Event) -> None:
        self._begin_launch(self.when(event.timestamp)[0])
        self.state.turns = Turns(is_shared=bool(_start(event).already_in_use))

    def _begin_launch(self, at: int) -> None:
        """Report what the launch before left open, and start counting another."""
        state = self.state
        while state.requests:
            self._mark_request(state.requests.popitem()[1], quality.UNFINISHED)
        self._report_unlisted()
        state.launch = Launch(at)

    def _hook_start(self, event: Event) -> None:
        if (hook := _hook(event)).hook_type in SPEC.hook_events:
            payload = unpack(hook.input)
            if isinstance(payload, dict) and (turn := SPEC.turn_in_hook(payload)):
                name = SPEC.turn_name(str(payload.get(SPEC.hook_session_field)), turn)
                self.state.turns.note_hook(self.turn_key(name))

    def _prompt(self, event: Event) -> None:
        if self.state.turns.is_shared and (interaction := _message(event).interaction_id):
            self.state.turns.note_prompt(interaction)

    def _turn_start(self, event: Event) -> None:
        turns = self.state.turns
        turn = turns.turn_of(_message(event).interaction_id) if turns.is_shared else turns.latest
        self._begin_request(
            event, event.agent_id or "", "subagent" if event.agent_id else "root", turn
        )

    def _compaction_start(self, event: Event) -> None:
        agent = _COMPACTION + (event.agent_id or "")
        self._begin_request(event, agent, "compaction", self.state.turns.latest)

    def _begin_request(self, event: Event, agent: str, origin: Origin, turn: int) -> None:
        requests = self.state.requests
        if abandoned := requests.pop(agent, None):
            self._mark_request(abandoned, quality.UNFINISHED)
        at, _ = self.when(event.timestamp)
        if at >= self.state.created:  # the original's log answers for a copy
            requests[agent] = _Request(event.id, at, origin, turn)

    def _end_request(self, agent: str) -> _Request | None:
        request = self.state.requests.pop(agent, None)
        if request and request.at <= self.job.cursor.latest:  # an earlier read may have marked it
            self._mark_request(request, VOID)
        return request

    def _mark_request(self, request: _Request, flags: int) -> None:
        key = self.ctx.hash(f"copilot request {request.id} {request.at}")
        self.mark(key, flags, request.origin, request.turn)
        self.decoded.observations[-1].at = request.at

    def _error(self, event: Event) -> None:
        if _failure(event).status_code:  # a request that was rejected is not billed
            self._end_request(event.agent_id or "")

    def _usage_record(self, event: Event) -> None:
        state, usage = self.state, _record(event).usage
        origin = origin_of(usage, in_subagent=bool(event.agent_id))
        agent = event.agent_id or ""
        request = state.requests.get(agent)
        is_answer = request is not None and request.id == event.parent_id
        if is_answer or origin in ("root", "subagent"):
            self._end_request(agent)
        call = self._report(usage, origin, *self.when(event.timestamp))
        if not state.turns.is_shared:
            call.turn = state.turns.latest
        elif request and is_answer:
            call.turn = request.turn
        state.launch.has_records = state.launch.lists_calls = True

    def _answer(self, event: Event) -> None:
        """Count the call that wrote a message, unless it has a record of its own."""
        state, launch = self.state, self.state.launch
        if launch.has_records:
            return
        message, (at, flags) = _message(event), self.when(event.timestamp)
        agent = event.agent_id or message.parent_tool_call_id or ""
        request = self._end_request(agent)
        if at < state.created:
            state.has_copies = True
        if at < state.created or message.chunk_index:
            return
        launch.calls += 1
        launch.output += message.output_tokens or 0
        since = request.at if request else launch.began
        if row := self._rows.take(agent, message.output_tokens, since, at, self.ctx):
            launch.lists_calls, usage = True, row.usage()
            origin = origin_of(usage, in_subagent=bool(agent))
            call = self._report(usage, origin, self.ctx.time(row.created_at), flags)
            call.turn = state.turns.turn_of(message.interaction_id)
        else:
            launch.unlisted += 1

    def _compaction_complete(self, event: Event) -> None:
        state, done = self.state, _compaction(event)
        request = self._end_request(_COMPACTION + (event.agent_id or ""))
        at, flags = self.when(event.timestamp)
        turn = request.turn if request else state.turns.latest
        if (usage := done.compaction_tokens_used) is None:
            if done.success and at >= state.created:
                key = self.ctx.hash(f"copilot compaction {event.id} {at}")
                self.mark(key, quality.UNLOGGED_COMPACTION, "compaction", turn)
            return
        if usage.input_tokens is None:
            usage.input_tokens, usage.output_tokens = usage.input, usage.output
            usage.cache_read_tokens = usage.cached_input
        call = self._report(usage, "compaction", at, flags)
        call.turn = turn
        if at >= state.launch.began and call.kind != "none":
            made = state.launch.compactions
            made[call.model] = add_counts(made.get(call.model, NO_COUNTS), counts_of(usage))

    def _report(self, usage: Usage, origin: Origin, at: int, flags: int) -> Observation:
        state = self.state
        flags |= state.version_flag | (COPY if at < state.created else 0)
        call = call_of(usage, origin, at, flags, state, self.ctx)
        if self._context is not None and origin == "root":
            call.detail = self._context.detail_of_call(state.version, "", call.model)
        elif self._context is not None:
            call.detail = self.side_detail()
        self.decoded.observations.append(call)
        return call

    def _shutdown(self, event: Event) -> None:
        state, shutdown = self.state, _shutdown(event)
        (at, _), total = self.when(event.timestamp), Total.of(shutdown)
        if state.launch.unlisted:
            self._report_total(shutdown, total, at)
        state.total = total
        if at >= state.created:
            self._begin_launch(at + 1)

    def _report_total(self, shutdown: records.Shutdown, total: Total, at: int) -> None:
        """Report a launch's share of a total. The collector subtracts the calls that it has."""
        state, launch = self.state, self.state.launch
        known = release_of(state.version) >= CUMULATIVE_FROM and not state.has_copies
        counts, is_certain = share_of(launch, total, state.total, known_cumulative=known)
        if not any(used[0] for used in counts.values()):
            return
        counts = dict(counts)
        for model, used in launch.compactions.items():
            counts[model] = add_counts(counts.get(model, NO_COUNTS), used)
        snapshot = Snapshot(
            state.session, launch.began, at, at + 1, state.agent or UNKNOWN_AGENT, counts
        )
        snapshot.project = state.project
        for model, billed in shutdown.model_metrics.items():
            if billed.total_nano_aiu or (billed.requests and billed.requests.cost):
                snapshot.routes[model] = GITHUB, ""
        self.decoded.snapshots.append(snapshot)
        self.mark(self._launch_key("unlisted"), VOID)
        if flags := state.version_flag | (0 if is_certain else quality.AMBIGUOUS_COUNTER):
            self.mark(self._launch_key("total"), flags)
        launch.unlisted = 0

    def _report_unlisted(self) -> None:
        """Report the calls that no total covers, as after a kill. Only their output is known."""
        launch = self.state.launch
        if launch.calls and launch.lists_calls:  # an earlier read may have come before the rows
            self.mark(self._launch_key("unlisted"), VOID)
        elif launch.unlisted:
            self.mark(self._launch_key("unlisted"), quality.UNFINISHED)
            known = self.decoded.observations[-1]
            known.at = launch.began or known.at
            if launch.output:
                known.kind, known.origin, known.output = "sum", "unknown", launch.output

    def _launch_key(self, purpose: str) -> int:
        return self.ctx.hash(f"copilot {purpose} {self.state.session} {self.state.launch.began}")
