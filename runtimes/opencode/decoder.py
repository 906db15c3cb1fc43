"""Turns OpenCode's sessions into observations, whichever store they come from."""

import zlib
from collections.abc import Iterable
from typing import TypeVar

import msgspec

from agentteam.core.decoding import decode_json
from agentteam.core.model import quality
from agentteam.core.model.observation import COPY, MAY_REPLAY, Detail, Observation, Origin
from agentteam.runtimes.logs.context import ContextState
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.decoder import release_of, version_flag
from agentteam.runtimes.logs.fields import ODD_RECORD, nano_usd, unpack
from agentteam.runtimes.logs.jobs import Cursor, Decoded, Job
from agentteam.runtimes.logs.project import UNKNOWN_AGENT, project_of

from .context import OpenCodeContext, blocks_used_in
from .records import Entry, Message, Part, Session, Step, Tokens

RUNTIME = "opencode"
_HIGHEST_MAJOR = 2
_message = msgspec.json.Decoder(Message, strict=False)
_part = msgspec.json.Decoder(Part, strict=False)

T = TypeVar("T")


class State(msgspec.Struct, array_like=True):
    """What the decoder remembers between reads of one store."""

    sessions: dict[int, int] = {}  # a checksum of each session that has been read
    unfinished: set[int] = set()  # the keys of gaps that a later read may close


def join_states(stored: list[bytes]) -> bytes:
    """Combine the states of reads that took different sessions of one store."""
    whole = State()
    for state in map(msgspec.msgpack.Decoder(State).decode, stored):
        whole.sessions |= state.sessions
        whole.unfinished |= state.unfinished
    return msgspec.msgpack.encode(whole)


class SessionDecoder:
    """Decodes sessions. OpenCode updates records in place, so a changed session is read whole."""

    def __init__(self, job: Job, ctx: DecodeContext) -> None:
        self._job, self._ctx = job, ctx
        stored = job.cursor.state
        self.state = msgspec.msgpack.decode(stored, type=State) if stored else State()
        if job.detailed != job.cursor.detailed:
            self.state.sessions = {}
        skipped = job.cursor.skipped if self.state.sessions else 0
        self.decoded = Decoded(Cursor(version=job.cursor.version, skipped=skipped))

    def finish(self) -> Decoded:
        """Return all that was decoded, with the state for the next read."""
        self.decoded.cursor.state = msgspec.msgpack.encode(self.state)
        return self.decoded

    def note_project(self, cwd: str | None, repository: str) -> tuple[str, int]:
        """Report a folder's project, and return the project's name and key."""
        if not cwd:
            return UNKNOWN_AGENT, 0
        project = project_of(cwd, root="" if repository == "/" else repository)
        if project not in self.decoded.projects:
            self.decoded.projects.append(project)
        return project.name, self._ctx.project(project.folder)

    def decode(self, session: Session, entries: Iterable[Entry], *, detailed: bool) -> None:
        ctx = self._ctx
        self.decoded.cursor.version = session.version or self.decoded.cursor.version
        origin: Origin = "root" if session.root == session.id else "subagent"
        agent, project = self.note_project(session.folder, session.repository)
        # Each observation of the session starts as a copy of this gap.
        self._blank = Observation(
            key=0,
            variant=0,
            at=ctx.time(session.created) or ctx.modified(self._job),
            runtime=RUNTIME,
            agent=agent,
            session=ctx.session(RUNTIME, session.root),
            turn=0,
            origin=origin,
            kind="none",
            project=project,
        )
        self._detailed = detailed
        self._context = None
        if detailed and origin == "root":
            self._context = OpenCodeContext(ContextState(), ctx.key)
        for entry in entries:
            try:
                self._entry(session, entry)
            except ODD_RECORD:
                self._skip(entry.id, quality.UNKNOWN_FORMAT)

    def _entry(self, session: Session, entry: Entry) -> None:
        message = self._parse(_message, entry.message, entry.id) or Message()
        parts = [part for raw in entry.parts if (part := self._parse(_part, raw, entry.id))]
        self._message(session, entry, message, parts)

    def _message(self, session: Session, entry: Entry, message: Message, parts: list[Part]) -> None:
        role = entry.role or message.role
        if role == "assistant" or message.tokens or any(part.tokens for part in parts):
            self._assistant(session, entry, message, parts)
        elif role == "user" and self._context is not None:
            self._context.follow_prompt(parts)

    def _parse(
        self, decoder: msgspec.json.Decoder[T], raw: bytes | None, message_id: str
    ) -> T | None:
        if raw is None:
            self._skip(message_id, quality.TOO_LARGE)
            return None
        try:
            return decode_json(decoder, raw)
        except msgspec.ValidationError:
            if b'"tokens"' in raw:
                self._skip(message_id, quality.UNKNOWN_FORMAT)
        except ValueError:
            self._skip(message_id, quality.BROKEN_LINE)
        return None

    def _skip(self, message_id: str, flag: int) -> None:
        self.decoded.cursor.skipped += 1
        key = self._ctx.hash(f"opencode skipped {message_id}")
        self.decoded.observations.append(msgspec.structs.replace(self._blank, key=key, flags=flag))

    def _assistant(
        self, session: Session, entry: Entry, message: Message, parts: list[Part]
    ) -> None:
        ctx, created = self._ctx, message.time.created or float(entry.created)
        at = ctx.time(created)
        self._blank.at = at or self._blank.at
        # A fork copies a message under a new id, but with its time and numbers.
        copied = 0 < at < session.created
        may_replay = copied or session.forked or not session.created
        compaction = bytes(message.summary) == b"true" or "compaction" in (
            message.agent,
            entry.role,
        )
        blank = msgspec.structs.replace(
            self._blank,
            turn=0 if copied else ctx.turn(RUNTIME, entry.id),
            origin="compaction" if compaction else self._blank.origin,
            flags=COPY * copied | MAY_REPLAY * may_replay | (0 if at else quality.BAD_TIME),
            model=message.model_id or (message.model and message.model.id) or "",
            provider=message.provider or (message.model and message.model.provider) or "",
        )
        if (path := message.path) and path.cwd and not session.repository:
            # The session has no project of its own, or its record is gone.
            cwd, root = session.folder or path.cwd, path.root or ""
            above = cwd.startswith(f"{root}/")
            blank.agent, blank.project = self.note_project(cwd, root if above else "")
        name = f"opencode {created or entry.id} {blank.model}"
        steps = _steps(message, parts)
        calls = 0
        for ordinal, step in enumerate(steps):
            if step is None or self.state.unfinished:
                self._note_progress(blank, ctx.hash(f"{name} step {ordinal}"), step is None)
            if step is not None:
                call, tokens = self._call(blank, session, step), step.tokens
                cache = f"Cache(read={tokens.cache.read}, write={tokens.cache.write})"
                call.key = ctx.hash(f"{name} {calls} {tokens.input} {tokens.output} {cache}")
                call.variant = zlib.crc32(entry.id.encode()) + 1
                self.decoded.observations.append(call)
                calls += 1
        if calls and self._detailed and self._context is None:
            self._note_uses(session, parts)
        if not steps and self.state.unfinished:  # refused before it began
            self._note_progress(blank, ctx.hash(f"{name} step 0"), False)
        if message.tokens is None and not parts and message.time.completed and message.finish:
            self._skip(entry.id, quality.UNKNOWN_FORMAT)
        if self._context is not None:
            self._context.follow_answer(parts, compaction=compaction and calls > 0)

    def _note_uses(self, session: Session, parts: list[Part]) -> None:
        """Note what a sub-agent's answer used, on the answer's last call."""
        call = next(call for call in reversed(self.decoded.observations) if call.kind != "none")
        call.detail = Detail(session.version, used=tuple(blocks_used_in(parts)))

    def _note_progress(self, blank: Observation, key: int, unfinished: bool) -> None:
        """Open a gap for a call that has begun, or close the gap once the call has numbers."""
        if unfinished:
            self.state.unfinished.add(key)
        elif key in self.state.unfinished:
            self.state.unfinished.remove(key)
        else:
            return
        flags = blank.flags & COPY | (quality.UNFINISHED if unfinished else 0)
        self.decoded.observations.append(msgspec.structs.replace(blank, key=key, flags=flags))

    def _call(self, blank: Observation, session: Session, step: Step) -> Observation:
        tokens = step.tokens
        input, output, sure = _whole_counts(tokens, session.version, blank.provider)
        if min(tokens.input, output) < 0:  # the provider's own figures contradict each other
            input, output, sure = input - min(tokens.input, 0), max(output, 0), False
        detail = Detail(session.version) if self._detailed else None
        if self._context is not None and blank.origin == "root":
            detail = self._context.detail_of_call(session.version, "", blank.model)
        return msgspec.structs.replace(
            blank,
            kind="invocation",
            flags=blank.flags
            | version_flag(session.version, _HIGHEST_MAJOR)
            | (0 if sure else quality.UNKNOWN_FORMAT),
            input=input,
            cache_read=tokens.cache.read,
            cache_write=tokens.cache.write,
            output=output,
            detail=detail,
            web_searches=step.web_searches,
            logged_nano_usd=nano_usd(step.cost),
        )


def _steps(message: Message, parts: list[Part]) -> list[Step | None]:
    """Return the message's calls in order. None is a call that began and has no numbers."""
    steps: list[Step | None] = []
    running, searches = False, 0
    for part in parts:
        if part.type == "step-start":
            steps.append(None)
            running = True
        elif part.type == "step-finish":
            if running:
                steps.pop()
            steps.append(_counted_step(part, searches))
            running, searches = False, 0
        elif part.metadata and _is_provider_search(part):
            searches += 1
    if not any(steps) and (step := _counted_step(message, searches)):
        return [*steps[:-1], step]  # a store that keeps no parts
    return steps or ([] if message.time.completed else [None])


def _counted_step(record: Part | Message, searches: int) -> Step | None:
    tokens = record.tokens
    if tokens and (tokens.input or tokens.output or tokens.cache.read or tokens.cache.write):
        return Step(tokens, record.cost, searches)
    return None


def _is_provider_search(part: Part) -> bool:
    """Return whether the provider ran this web search. OpenCode's own search has no such fee."""
    if part.tool.replace("_", "").lower() not in ("websearch", "websearchpreview"):
        return False
    metadata = unpack(part.metadata)
    return isinstance(metadata, dict) and metadata.get("providerExecuted") is True


def _whole_counts(tokens: Tokens, version: str, provider: str) -> tuple[int, int, bool]:
    """Return the whole input and output, and whether the record's meaning is certain."""
    read = tokens.cache.read or 0
    input = tokens.input + read + (tokens.cache.write or 0)
    if tokens.total and tokens.total - input in (tokens.output, tokens.output + tokens.reasoning):
        return input, tokens.total - input, True
    release = release_of(version)
    sure = not tokens.total and bool(release or not tokens.reasoning)
    # Until some release after 1.0.61, `input` included cache reads for most providers.
    exclusive = provider in ("anthropic", "amazon-bedrock") or not 0 < read <= tokens.input
    if release and release < (1, 0, 98) and not exclusive:
        input, sure = input - read, sure and release <= (1, 0, 61)
    included = bool(release) and release < (1, 3, 16) and tokens.reasoning <= tokens.output
    return input, tokens.output + (0 if included else tokens.reasoning), sure
