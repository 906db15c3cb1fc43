"""Turns the lines of a Kimi wire log into observations."""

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
from agentteam.core.model.observation import COPY, Kind, Observation, Origin
from agentteam.runtimes.logs.context import ContextState, blocks_used_by
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.decoder import LogDecoder, LogState
from agentteam.runtimes.logs.fields import unpack
from agentteam.runtimes.logs.jobs import Job
from agentteam.runtimes.logs.project import UNKNOWN_AGENT, Project, project_of

from .context import KimiContext
from .records import Line, LoopEvent, OlderMessage, OlderUsage, SessionFile, Usage
from .spec import SPEC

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
    compaction: int = 0  # the key of a compaction that is under way
    records: int = 0
    alias: str = ""
    models: dict[str, str] = {}  # what each alias has meant in this turn
    providers: dict[str, str] = {}  # by model
    context: ContextState | None = None


class KimiDecoder(LogDecoder[Line, _State]):
    """Decodes one agent's log, in the format of Kimi Code or of the older Python kimi-cli."""

    looks_like_usage: ClassVar = re.compile(rb'"(usage\.record|step\.end|token_usage)"')
    highest_major = 1
    decoder = msgspec.json.Decoder(Line, strict=False)
    state_type = _State
    _call_here: Observation

    def __init__(self, job: Job, ctx: DecodeContext, stored: bytes | None) -> None:
        super().__init__(job, ctx, stored)
        folder = Path(job.path).parent
        session = session_folder_of(folder)
        self._name = "main" if session == folder else folder.name
        self._turn_prefix = SPEC.turn_name(session.name, SPEC.agent_turn(self._name, ""))
        self._turn = self._turn_key()
        self._origin: Origin = "root" if self._name == "main" else "subagent"
        if not stored:
            self._open(session)
        self._record_here: tuple[int, Usage] | None = None  # the latest record in this job
        self._context = None
        if job.detailed and self._origin == "root":
            self.state.context = self.state.context or ContextState()
            self._context = KimiContext(self.state.context, ctx.key)

    def _open(self, session: Path) -> None:
        """Read the session's folder and fork time from the `state.json` beside its logs."""
        state, about = self.state, SessionFile()
        with suppress(OSError, ValueError):
            about = decode_json(_session_file, (session / "state.json").read_bytes())
        state.session = self.ctx.session(RUNTIME, session.name)
        if about.forked_from:
            state.forked_at = self.ctx.time(about.created_at)
        if cwd := about.cwd or about.work_dir or _older_cwd(session):
            self.note_project(project_of(cwd))
        elif named := re.fullmatch(r"wd_(.+)_[0-9a-f]{12}", session.parent.name):
            self.note_project(Project(named[1], located=False))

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
                self.mark(state.compaction, quality.UNFINISHED, "compaction", self._turn)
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
            self._turn = self._turn_key()

    def _turn_key(self) -> int:
        return self.turn_key(self.state.turn and self._turn_prefix + self.state.turn)

    def _loop_event(self, line: Line, event: LoopEvent) -> None:
        state = self.state
        if event.type == "step.begin":
            self.when(line.time)
            self._set_turn(event.turn_id)
            state.step = self.ctx.hash(f"kimi step {event.uuid} {line.time}")
            state.step_recorded, state.step_model, state.compaction = False, "", 0
            self.mark(state.step, quality.UNFINISHED, self._origin, self._turn)
        elif event.type == "tool.call" and self.job.detailed and self._context is None:
            state.used += blocks_used_by(event.name, unpack(event.args))
        elif event.type == "step.end" and event.usage is not None and state.step:
            # This repeats the step's record, and names the model, of which that has only an alias.
            state.step_model = event.model or state.step_model
            if event.provider and state.step_model:
                state.providers[state.step_model] = event.provider
            if state.step_recorded and state.step_model:
                state.models[state.alias] = state.step_model
            if self._record_here == (state.step, event.usage):  # no need to report it twice
                self._call_here.model = state.step_model
                self._call_here.provider = event.provider or ""
                return
            cut = event.finish_reason == "interrupted" and not state.step_recorded
            flags = 0
            if cut:  # some protocols give the input when the stream begins
                used = event.usage
                has_input = used.input_other or used.input_cache_read or used.input_cache_creation
                flags = quality.PARTIAL_OUTPUT if has_input else quality.UNFINISHED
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
        """Report the call in a `StatusUpdate` of the Python kimi-cli."""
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
        if key == state.reported or not self.job.detailed:
            detail = None  # after a call's first line, the context has moved on
        elif self._context is not None and origin == "root":
            detail = self._context.detail_of_call(
                state.version, state.turn, model or state.step_model
            )
        else:
            detail = self.side_detail()
        if key == state.step:
            state.reported = key
        read, write = usage.input_cache_read, usage.input_cache_creation
        # By position, as matching keywords takes as long as the rest of this method.
        call = Observation(
            key,
            0,
            at,
            RUNTIME,
            state.agent or UNKNOWN_AGENT,
            state.session,
            self._turn,
            origin,
            kind,
            flags | bad_time | state.version_flag | (COPY if at < state.forked_at else 0),
            model,
            usage.input_other + (read or 0) + (write or 0),
            read,
            write,
            usage.output,
        )
        call.project, call.detail = state.project, detail
        call.provider = state.providers.get(model, "")
        self.emit(call)


def session_folder_of(folder: Path) -> Path:
    """Return the session's folder, given the folder of one of its agents' logs."""
    return folder.parent.parent if folder.parent.name in ("agents", "subagents") else folder


def _older_cwd(session: Path) -> str | None:
    """Look up a kimi-cli session's folder in `kimi.json`. Its log has only the path's MD5."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        for work_dir in json.loads((session.parents[2] / "kimi.json").read_bytes())["work_dirs"]:
            digest = hashlib.md5(work_dir["path"].encode(), usedforsecurity=False).hexdigest()
            if session.parent.name.endswith(digest):
                return str(work_dir["path"])
    return None
