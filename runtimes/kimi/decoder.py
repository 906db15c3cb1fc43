"""Kimi's wire lines, as observations."""

import hashlib
import json
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

import msgspec

from agentteam.core.decoding import decode_json
from agentteam.core.model import quality
from agentteam.core.model.observation import COPY, Detail, Kind, Observation, Origin
from agentteam.runtimes.logs.adapter import DecodeContext, Job
from agentteam.runtimes.logs.agent_name import UNKNOWN_AGENT, agent_of
from agentteam.runtimes.logs.context import ContextState
from agentteam.runtimes.logs.jsonl import LogDecoder, LogState

from .context import KimiContext
from .records import Line, LoopEvent, OlderMessage, OlderUsage, SessionFile, Usage

RUNTIME = "kimi"
_session_file = msgspec.json.Decoder(SessionFile)
_older_message = msgspec.json.Decoder(OlderMessage)


class _State(LogState, kw_only=True):
    forked_at: int = 0
    turn: str = ""
    step: int = 0  # the key of the latest step's call
    step_recorded: bool = False
    step_model: str = ""
    requested: str = ""  # the model of a request that has no record yet
    reported: int = 0  # the latest step that had numbers
    compaction: int = 0  # the key of one that is under way
    records: int = 0
    alias: str = ""
    models: dict[str, str] = {}  # what each alias has meant in this turn
    context: ContextState | None = None


class KimiDecoder(LogDecoder[Line, _State]):
    looks_like_usage: ClassVar = re.compile(rb'"(usage\.record|step\.end|token_usage)"')
    highest_major = 1
    decoder = msgspec.json.Decoder(Line, strict=False)
    state_type = _State
    _call_here: Observation

    def __init__(self, job: Job, ctx: DecodeContext, stored: bytes | None) -> None:
        super().__init__(job, ctx, stored)
        folder = Path(job.path).parent
        nested = folder.parent.name in ("agents", "subagents")
        session = folder.parent.parent if nested else folder
        self._name = folder.name if nested else "main"
        self._turn_prefix = f"{session.name}/{self._name}/"
        self._origin: Origin = "root" if self._name == "main" else "subagent"
        if not stored:
            self._open(session)
        self._record_here: tuple[int, Usage] | None = None  # the latest in this job
        self._context = None
        if job.detailed and self._origin == "root":
            self.state.context = self.state.context or ContextState()
            self._context = KimiContext(self.state.context, ctx.key)

    def _open(self, session: Path) -> None:
        state, about = self.state, SessionFile()
        with suppress(OSError, ValueError):
            about = decode_json(_session_file, (session / "state.json").read_bytes())
        state.session = self.ctx.session(RUNTIME, session.name)
        if about.forked_from:
            state.forked_at = self.ctx.time(about.created_at)
        if cwd := about.cwd or about.work_dir or _older_cwd(session):
            state.agent = agent_of(cwd)
        elif named := re.fullmatch(r"wd_(.+)_[0-9a-f]{12}", session.parent.name):
            state.agent = named[1]

    def feed(self, records: Iterable[Line]) -> None:
        state = self.state
        for line in records:
            kind = line.type
            if line.event is not None:
                self._loop_event(line, line.event)
            elif kind == "usage.record":
                self._record(line)
            elif kind == "turn.prompt":
                self._set_turn(line.turn_id)
            elif kind == "turn.ended":
                self._set_turn(None)
            elif kind == "llm.request":
                state.step_model = state.requested = line.model or ""
            elif kind == "full_compaction.begin":
                self.when(line.time)
                state.requested = ""
                state.compaction = self.ctx.hash(f"kimi compaction {self._name} {line.time}")
                self.mark(state.compaction, quality.UNFINISHED, "compaction", self._turn())
            elif kind.startswith("full_compaction."):
                state.compaction = 0
            elif kind == "metadata":
                self.note_version(line.protocol_version or "")
            elif not kind and b'"token_usage"' in bytes(line.message):
                self._older(line)
            elif line.usage is not None and ("usage" in kind or not kind):
                self.skip(line.time, quality.UNKNOWN_FORMAT)
            if self._context is not None:
                self._context.follow(line, state.turn)

    def _set_turn(self, turn_id: str | int | None) -> None:
        turn = "" if turn_id is None else str(turn_id)
        if turn != self.state.turn:
            self.state.turn, self.state.models = turn, {}

    def _turn(self) -> int:
        return self.turn_key(self.state.turn and self._turn_prefix + self.state.turn)

    def _loop_event(self, line: Line, event: LoopEvent) -> None:
        state = self.state
        if event.type == "step.begin":
            self.when(line.time)
            self._set_turn(event.turn_id)
            state.step = self.ctx.hash(f"kimi step {event.uuid} {line.time}")
            state.step_recorded, state.step_model, state.compaction = False, "", 0
            self.mark(state.step, quality.UNFINISHED, self._origin, self._turn())
        elif event.type == "step.end" and event.usage is not None and state.step:
            # It repeats the step's record, and adds the model where that has only an alias.
            state.step_model = event.model or state.step_model
            if state.step_recorded and state.step_model:
                state.models[state.alias] = state.step_model
            if self._record_here == (state.step, event.usage):  # no need to report it twice
                self._call_here.model = state.step_model
                return
            cut = event.finish_reason == "interrupted" and not state.step_recorded
            flags = quality.UNFINISHED if cut else 0
            self._report(line.time, state.step, event.usage, self._origin, state.step_model, flags)

    def _record(self, line: Line) -> None:
        state, origin = self.state, self._origin
        if line.usage is None:
            self.skip(line.time, quality.UNKNOWN_FORMAT)
            return
        state.records += 1
        alias, in_turn = line.model or "", line.usage_scope in (None, "turn")
        if in_turn and state.step and not state.step_recorded:
            key, model = state.step, state.step_model
            state.step_recorded, state.alias = True, alias
        else:
            # A fork copies the whole file, so a line's place in it names the call.
            key = self.ctx.hash(f"kimi {self._name} {state.records} {line.time} {line.usage}")
            model = state.requested or state.models.get(alias, "")
            if line.usage_scope == "prediction":
                origin = "background"
            elif state.compaction:
                key, origin, state.compaction = state.compaction, "compaction", 0
            elif not in_turn:
                origin = "unknown"
        state.requested = ""
        self._report(line.time, key, line.usage, origin, model, 0)
        self._record_here, self._call_here = (key, line.usage), self.decoded.observations[-1]

    def _older(self, line: Line) -> None:
        try:
            payload, origin = decode_json(_older_message, bytes(line.message)).payload, self._origin
        except ValueError:
            self.skip(line.timestamp, quality.UNKNOWN_FORMAT)
            return
        while payload is not None and payload.event is not None:
            payload, origin = payload.event.payload, "subagent"
        if payload is None or (usage := payload.token_usage) is None:
            return
        stamp = line.timestamp * 1000 if isinstance(line.timestamp, float) else line.timestamp
        key = self.ctx.hash(f"kimi-cli {payload.message_id or f'{stamp} {usage}'}")
        kind: Kind = "invocation" if payload.message_id else "call"
        self._report(stamp, key, usage, origin, "", 0, kind)
        # A gateway may give every response one id.
        self.decoded.observations[-1].variant = zlib.crc32(repr(usage).encode()) + 1

    def _report(
        self,
        stamp: object,
        key: int,
        usage: Usage | OlderUsage,
        origin: Origin,
        model: str,
        flags: int,
        kind: Kind = "invocation",
    ) -> None:
        state = self.state
        at, bad_time = self.when(stamp)
        detail = Detail(state.version) if self.job.detailed else None
        if key == state.reported:
            detail = None  # the context has moved on since the call's first line
        elif self._context is not None and origin == "root":
            detail = self._context.detail_of_call(state.version, state.turn)
        if key == state.step:
            state.reported = key
        read, write = usage.input_cache_read, usage.input_cache_creation
        self.emit(
            Observation(
                key,
                0,
                at,
                RUNTIME,
                state.agent or UNKNOWN_AGENT,
                state.session,
                self._turn(),
                origin,
                kind,
                flags | bad_time | state.version_flag | (COPY if at < state.forked_at else 0),
                model,
                usage.input_other + (read or 0) + (write or 0),
                read,
                write,
                usage.output,
                detail=detail,
            )
        )


def _older_cwd(session: Path) -> str | None:
    """kimi-cli names a project's folder by its path's MD5, and lists the paths in `kimi.json`."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        for each in json.loads((session.parents[2] / "kimi.json").read_bytes())["work_dirs"]:
            digest = hashlib.md5(each["path"].encode(), usedforsecurity=False).hexdigest()
            if session.parent.name.endswith(digest):
                return str(each["path"])
    return None
