"""Turns the lines of a Codex rollout into observations."""

import re
import zlib
from collections.abc import Iterable
from typing import ClassVar

import msgspec

from agentteam.core.model import quality
from agentteam.core.model.limit_reading import RECENT_READINGS
from agentteam.core.model.observation import COPY, OWN, VOID, Kind, Observation, Origin
from agentteam.runtimes.logs.context import ContextState
from agentteam.runtimes.logs.cumulative import CumulativeCounter, TokenCounts
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.decoder import LogDecoder, LogState
from agentteam.runtimes.logs.fields import unpack
from agentteam.runtimes.logs.jobs import Job
from agentteam.runtimes.logs.project import UNKNOWN_AGENT, Project, project_of
from agentteam.runtimes.logs.sessions import Lineage

from .context import CodexContext, blocks_used_in
from .rate_limits import readings_in
from .records import DECODER, Info, Line, Payload, Usage

RUNTIME = "codex"
_TIERS = {"priority": "fast", "fast": "fast", "flex": "flex", "ultrafast": "ultrafast"}
_UUID_V7 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")
_THREAD_IN_NAME = re.compile(r"rollout-(?:\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-)?(.+?)\.jsonl")
_AWAITED = 8
_REPLAY_MS = 2000  # a fork has copied its parent's lines, under new times, within this long
_TEN_MINUTES = len("2027-01-02T12:3")
_LIMIT_NAME_BYTES = 64  # `rate_limits` starts with the limit's id and name


class _State(LogState, kw_only=True):
    thread: str = ""
    origin: Origin = "root"
    root_session: int = 0
    forked_at: int = 0
    inherits_total: bool = False  # a fork whose counter starts at its parent's
    own_from_ordinal: int | None = None
    turn: str = ""
    model: str = ""
    own_turn: str = ""  # in a sub-agent, `turn` is its root's
    tier: str = "standard"
    provider: str = ""
    searches: dict[str, int] = {}  # since the last call, by the type of line that showed them
    counter: CumulativeCounter = msgspec.field(default_factory=CumulativeCounter)
    recorded: list[tuple[int, int]] = []  # calls whose `token_count` is still to come
    last_call: Observation | None = None
    context: ContextState | None = None


class CodexDecoder(LogDecoder[Line, _State]):
    """Decodes one thread's rollout."""

    looks_like_usage: ClassVar = re.compile(
        rb'"(token_count|token_usage_record|session_meta|turn_context|input_tokens)"'
    )
    decoder = DECODER
    state_type = _State
    highest_major = 0

    def __init__(self, job: Job, ctx: DecodeContext, stored: bytes | None) -> None:
        super().__init__(job, ctx, stored)
        # The first line names the thread too, but may be lost.
        self.state.session = self.state.session or ctx.session(RUNTIME, thread_in_name(job.path))
        is_recent = job.signature[2] // 1_000_000 > ctx.now - RECENT_READINGS
        self._wants_limits = is_recent and job.timeline is None
        self._limits: dict[tuple[str, bytes], tuple[object, bytes]] = {}
        self._context = None
        if job.detailed:
            self.state.context = self.state.context or ContextState()
            self._context = CodexContext(self.state.context, ctx.key)

    def feed(self, records: Iterable[Line]) -> None:
        state, context = self.state, self._context
        for line in records:
            kind = line.type
            if (payload := line.payload) is None:
                if kind in ("event_msg", "token_usage_record"):
                    self.skip(line.timestamp, quality.UNKNOWN_FORMAT)
                continue
            if kind == "response_item":
                if payload.type == "web_search_call":
                    self._web_search(payload)
            elif payload.type == "token_count":
                if self._wants_limits and payload.rate_limits:
                    self._note_limits(line, bytes(payload.rate_limits))
                if payload.info:
                    self._token_count(line, payload.info)
                elif payload.info is not None and (payload.usage or not payload.rate_limits):
                    self.skip(line.timestamp, quality.UNKNOWN_FORMAT)
            elif kind == "token_usage_record":
                self._record(line, payload)
            elif kind == "session_meta":
                if not state.thread:
                    self._session(line, payload)
                elif payload.id and payload.forked_from_id and not payload.history_base:
                    self._replayed_fork(payload.id, payload.forked_from_id, payload.timestamp)
            elif kind == "compacted":
                self._compacted(line, payload)
            elif payload.type == "web_search_end":
                self._web_search(payload)
            elif payload.usage or payload.info:
                self.skip(line.timestamp, quality.UNKNOWN_FORMAT)
            else:
                self._settings(kind, payload)
            if context is not None and state.origin == "root":
                context.follow(line, state.turn)
            elif context is not None:
                state.used += blocks_used_in(payload)
        if state.last_call is not None and state.last_call.detail is not None:
            state.last_call = msgspec.structs.replace(state.last_call, detail=None)
        if self._limits:
            self._report_limits()

    def _note_limits(self, line: Line, rate_limits: bytes) -> None:
        """Keep each limit's last reading of every ten minutes, so that few need decoding."""
        if (forked_at := self.state.forked_at) and not self.state.inherits_total:
            side = self._side_of_fork(line)
            if side == COPY or (
                not side and self.ctx.time(line.timestamp) < forked_at + _REPLAY_MS
            ):
                return
        key = str(line.timestamp)[:_TEN_MINUTES], rate_limits[:_LIMIT_NAME_BYTES]
        self._limits[key] = line.timestamp, rate_limits

    def _report_limits(self) -> None:
        for stamp, rate_limits in self._limits.values():
            if (at := self.ctx.time(stamp)) > self.ctx.now - RECENT_READINGS:
                self.decoded.readings += readings_in(rate_limits, at)
        self._limits = {}

    def _session(self, line: Line, meta: Payload) -> None:
        state, ctx = self.state, self.ctx
        at, _ = self.when(meta.timestamp or line.timestamp)
        state.thread = meta.id or self.job.path
        state.provider = meta.model_provider or ""
        if meta.cwd:
            self.note_project(_project(meta.cwd, unpack(meta.git)))
        self.note_version(meta.cli_version or "")
        source = unpack(meta.source)
        helper = source.get("subagent") if isinstance(source, dict) else None
        spawn = helper.get("thread_spawn") if isinstance(helper, dict) else None
        spawner = meta.parent_thread_id or (
            isinstance(spawn, dict) and spawn.get("parent_thread_id")
        )
        if helper or spawner or meta.thread_source == "subagent":
            state.origin = "compaction" if helper == "compact" else "subagent"
        state.session = ctx.session(RUNTIME, meta.id) if meta.id else state.session
        if parent := meta.forked_from_id or spawner:
            state.forked_at = at
            state.inherits_total = meta.history_base is not None
            state.own_from_ordinal = meta.subagent_history_start_ordinal
            replays_by = 0 if state.inherits_total else at
            lineage = Lineage(state.session, ctx.session(RUNTIME, parent), replays_by)
            self.decoded.lineages.append(lineage)
        if state.origin != "root" and (root := meta.session_id or spawner):
            state.root_session = ctx.session(RUNTIME, root)
        if self._context is not None and meta.history_base:
            try:
                self._context.inherit(self.job.path, meta.history_base)
            except OSError:  # in the parent's log, which holds none of the fork's usage
                self._context.state.doubtful = True

    def _replayed_fork(self, thread: str, parent: str, stamp: str | None) -> None:
        """Report that a replayed ancestor was itself a fork, since its own log may be gone."""
        if thread != self.state.thread and (at := self.ctx.time(stamp)):
            fork, original = self.ctx.session(RUNTIME, thread), self.ctx.session(RUNTIME, parent)
            self.decoded.lineages.append(Lineage(fork, original, at))

    def _settings(self, kind: str, payload: Payload) -> None:
        state = self.state
        if kind == "turn_context" or payload.type == "task_started":
            state.turn = payload.root_turn_id or payload.turn_id or state.turn
            state.own_turn = payload.turn_id or state.own_turn
        if kind == "turn_context":
            if payload.cwd and not state.agent:
                self.note_project(project_of(payload.cwd))
            state.model = payload.model or state.model
        elif payload.thread_settings is not None:
            state.tier = _TIERS.get(payload.thread_settings.service_tier or "", "standard")
            state.provider = payload.thread_settings.model_provider_id or state.provider

    def _web_search(self, payload: Payload) -> None:
        """Count a search for the next call. Opening a page, or searching in one, has no fee.

        A release logs a search as an item, as an event, or as both.
        """
        action, searches, shown_by = unpack(payload.action), self.state.searches, payload.type or ""
        if not isinstance(action, dict) or action.get("type") == "search":
            searches[shown_by] = searches.get(shown_by, 0) + 1

    def _record(self, line: Line, record: Payload) -> None:
        """Report the call in a `token_usage_record`, which outranks the call's `token_count`."""
        state, usage = self.state, record.usage
        if usage is None:
            self.skip(line.timestamp, quality.UNKNOWN_FORMAT)
            return
        own, total = _reading(usage), _reading(record.thread_token_usage or usage)
        variant, last = _variant(total, own), state.last_call
        if last is not None and last.kind == "call" and last.variant == variant:
            self.mark(last.key, VOID)  # its `token_count` came first
            state.searches["token_count"] = last.web_searches
        else:
            state.recorded = [*state.recorded[1 - _AWAITED :], (own[0], own[3])]
        name = (
            record.response_id or f"{record.thread_id or state.thread} {record.turn_id} {variant}"
        )
        state.turn = record.root_turn_id or record.turn_id or state.turn
        copied = bool(state.thread) and record.thread_id not in (None, state.thread)
        self._report(
            line,
            self.ctx.hash(f"codex response {name}"),
            variant,
            own,
            "invocation" if record.response_id else "call",
            _sum_check(usage) | (COPY if copied else OWN),
            record.model or state.model,
        )

    def _token_count(self, line: Line, info: Info) -> None:
        """Report the step of the thread's running total, unless a record has that call."""
        state = self.state
        total_usage, last_usage = info.total_token_usage, info.last_token_usage
        if total_usage is None:
            self.skip(line.timestamp, quality.UNKNOWN_FORMAT)
            return
        total = _reading(total_usage)
        if total == state.counter.latest:
            return
        last = None if last_usage is None else _reading(last_usage)
        first = state.counter.latest is None
        step, sure = state.counter.advance(
            total, last, from_zero=last is None and not state.forked_at
        )
        if last and (last[0], last[3]) in state.recorded:
            state.recorded.remove((last[0], last[3]))
            return
        if first and state.inherits_total:
            return
        scope = f"{state.thread or self.job.path} {state.counter.generation}"
        key = self.ctx.hash(f"codex count {scope} {total[0]} {total[3]}")
        flags = 0 if sure or (first and state.forked_at) else quality.AMBIGUOUS_COUNTER
        if step is None:
            if flags:
                self.when(line.timestamp)
                self.mark(self.ctx.hash(f"fall {key}"), flags, state.origin)
            return
        if last_usage is not None:
            flags |= _sum_check(last_usage)
        if state.forked_at:
            flags |= self._side_of_fork(line)
        kind: Kind = "call" if step == last else "sum"
        self._report(line, key, _variant(total, last or step), step, kind, flags, state.model)

    def _side_of_fork(self, line: Line) -> int:
        """Return COPY or OWN if the log shows which side of the fork a line is on, else 0."""
        state = self.state
        if state.own_from_ordinal is not None and line.ordinal is not None:
            return COPY if line.ordinal < state.own_from_ordinal else OWN
        if 0 < self.ctx.time(line.timestamp) < state.forked_at:
            return COPY
        if _UUID_V7.match(state.own_turn) and _UUID_V7.match(state.thread):
            # These ids start with their time, and a replayed turn keeps its id.
            return COPY if state.own_turn[:13] < state.thread[:13] else OWN
        return 0

    def _report(
        self,
        line: Line,
        key: int,
        variant: int,
        used: TokenCounts,
        kind: Kind,
        flags: int,
        model: str,
    ) -> None:
        state = self.state
        at, bad_time = self.when(line.timestamp)
        input, cache_read, cache_write, output = used
        if (cache_read or 0) + (cache_write or 0) > input:
            flags, cache_read, cache_write = flags | quality.UNKNOWN_FORMAT, None, None
        detail = None
        if self._context is not None:
            if state.origin == "root":
                detail = self._context.detail_of_call(state.version, state.turn, model)
            else:
                detail = self.side_detail()
                detail.root_session = state.root_session
        call = state.last_call = Observation(
            key=key,
            variant=variant,
            at=at,
            runtime=RUNTIME,
            agent=state.agent or UNKNOWN_AGENT,
            session=state.session,
            turn=0 if flags & COPY else self.turn_key(state.turn),
            origin=state.origin,
            kind=kind,
            flags=flags | bad_time | state.version_flag,
            model=model,
            input=input,
            cache_read=cache_read,
            cache_write=cache_write,
            output=output,
        )
        # Python passes more than 15 keywords through a dict, which takes six times as long.
        call.tier, call.provider = state.tier, state.provider
        call.project, call.detail = state.project, detail
        if state.searches:
            call.web_searches, state.searches = max(state.searches.values()), {}
        self.decoded.observations.append(call)

    def _compacted(self, line: Line, compacted: Payload) -> None:
        """Relabel the last call as a compaction, or report a gap if that call has no record."""
        state, response, last = self.state, compacted.compaction_response_id, self.state.last_call
        self.when(line.timestamp)
        unnamed = f"{state.thread} {line.timestamp}"
        key = self.ctx.hash(f"codex response {response or unnamed}")
        if last is None or last.key != key:
            self.mark(key, quality.UNLOGGED_COMPACTION, "compaction", self.turn_key(state.turn))
            return
        # On a change of model the old one compacts, though the record names the new one.
        model = state.model or last.model
        revised = msgspec.structs.replace(last, origin="compaction", model=model, detail=None)
        self.decoded.observations.append(revised)


def thread_in_name(path: str) -> str:
    """Return the thread's id that a rollout's file name holds, or else that whole name."""
    name = path.rpartition("/")[2]
    return found[1] if (found := _THREAD_IN_NAME.search(name)) else name


def _project(cwd: str, git: object) -> Project:
    about = git if isinstance(git, dict) else {}
    url, branch = (str(about.get(key) or "") for key in ("repository_url", "branch"))
    return project_of(cwd, url, branch=branch)


def _reading(usage: Usage) -> TokenCounts:
    return (
        usage.input_tokens,
        usage.cached_input_tokens,
        usage.cache_write_input_tokens,
        usage.output_tokens,
    )


def _variant(total: TokenCounts, step: TokenCounts) -> int:
    """Return a checksum of a call's place in its thread's counter, which a replay repeats."""
    return zlib.crc32(b"%d %d %d %d" % (total[0], total[3], step[0], step[3])) + 1


def _sum_check(usage: Usage) -> int:
    fits = usage.total_tokens in (None, 0, usage.input_tokens + usage.output_tokens)
    return 0 if fits else quality.UNKNOWN_FORMAT
