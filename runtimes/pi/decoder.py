"""Turns the entries of a pi session into observations."""

import os
import re
from collections.abc import Iterable
from typing import ClassVar

import msgspec

from agentteam.core.decoding import decode_json
from agentteam.core.model import quality
from agentteam.core.model.observation import COPY, Kind, Observation, Origin
from agentteam.runtimes.logs.context import ContextState
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.decoder import LogDecoder, LogState
from agentteam.runtimes.logs.fields import nano_usd
from agentteam.runtimes.logs.jobs import Job
from agentteam.runtimes.logs.project import UNKNOWN_AGENT, project_of

from .context import PiContext, blocks_used_in
from .records import Entry, Message, SubagentDetails, SubagentResult, Usage
from .spec import SPEC

RUNTIME = "pi"
_SPLIT_TURN = b"**Turn Context (split turn):**"  # joins the summaries of two calls
_NO_HISTORY = b'"No prior history.'
_HAS_MESSAGES = re.compile(rb'"messages"\s*:\s*\[')
_HAS_USAGE = re.compile(rb'"usage"\s*:\s*\{')
_subagent_details = msgspec.json.Decoder(SubagentDetails, strict=False)


class _State(LogState, kw_only=True):
    session_id: str = ""
    forked_at: int = 0
    selected: str = ""  # the model that the user chose, which may be a router
    answering: tuple[str, str] = ("", "")  # the provider and model that `selected` proved to be
    context: ContextState | None = None


class PiDecoder(LogDecoder[Entry, _State]):
    """Decodes every entry of a session, on whichever branch of its tree."""

    looks_like_usage: ClassVar = re.compile(rb'"usage"')
    highest_major = 3
    decoder = msgspec.json.Decoder(Entry, strict=False)
    state_type = _State

    def __init__(self, job: Job, ctx: DecodeContext, stored: bytes | None) -> None:
        super().__init__(job, ctx, stored)
        if not stored:
            self._name_session(session_id_of(job.path))
        self._context = None
        if job.detailed:
            self.state.context = self.state.context or ContextState()
            self._context = PiContext(self.state.context, ctx.key)

    def _name_session(self, session_id: str) -> None:
        self.state.session_id = session_id
        self.state.session = self.ctx.session(RUNTIME, session_id)

    def feed(self, records: Iterable[Entry]) -> None:
        state, context = self.state, self._context
        for entry in records:
            kind, message = entry.type, entry.message
            if kind == "message" and message is not None:
                if message.role == "assistant":
                    self._reply(entry, message)
                elif message.details or message.usage is not None:
                    self._tool_result(entry, message)
            elif kind == "session":
                self._header(entry)
            elif kind == "model_change":
                if entry.model_id != state.selected:
                    state.selected, state.answering = entry.model_id, ("", "")
            elif kind in ("compaction", "branch_summary"):
                self._summary(entry)
            elif entry.usage is not None:
                if kind == "usage":
                    self._side_call(entry, entry.usage, "background", entry.provider, entry.model)
                else:
                    self.skip(entry.timestamp, quality.UNKNOWN_FORMAT)
            if context is not None:
                context.follow(entry)

    def _header(self, header: Entry) -> None:
        if header.id:
            self._name_session(header.id)
        self.note_version(str(header.version))
        if header.cwd:
            self.note_project(project_of(header.cwd))
        at, bad_time = self.when(header.timestamp)
        # Nothing marks where a fork's copy ends, but every copy is older than the header.
        if (header.parent_session or header.branched_from) and not bad_time:
            self.state.forked_at = at

    def _reply(self, entry: Entry, message: Message) -> None:
        if (call := self._answer(entry, message, entry.timestamp, "root")) is None:
            return
        state = self.state
        if message.model == (state.selected or message.model):
            state.answering = message.provider, call.model
        if self._context is not None:
            call.detail = self._context.detail_of_call(state.version, "", call.model)

    def _answer(
        self, entry: Entry, message: Message, stamp: object, origin: Origin
    ) -> Observation | None:
        """Report an assistant message. Returns its call, unless it has no numbers."""
        usage, was_cut = message.usage, message.stop_reason in ("error", "aborted")
        # Opening a session of format 1 gives its entries new ids, so those cannot name a call.
        name = f"{message.timestamp or entry.timestamp} {message.response_id}"
        if usage is None or not (usage.input or usage.output or usage.cache_read):
            has_begun = message.response_id or len(message.content) > len("[]")
            if message.stop_reason != "deferred" and (has_begun or message.stop_reason != "error"):
                self.when(stamp)
                key = self.ctx.hash(f"pi unfinished {name}")
                self.mark(key, quality.UNFINISHED | self._copy_flag(), origin, self._turn(entry))
            return None
        call = self._report(entry, name, stamp, usage, origin, "invocation")
        call.provider, call.model = message.provider, message.response_model or message.model
        if was_cut and not message.raw_stop_reason:
            call.flags |= quality.PARTIAL_OUTPUT
        # Before 0.63, Google's input included the cache read, and so did the logged cost.
        is_inclusive = usage.cache_read and usage.total_tokens == usage.input + usage.output
        if is_inclusive and message.api.startswith("google"):
            call.input, call.logged_nano_usd = max(usage.input, usage.cache_read or 0), None
        return call

    def _tool_result(self, entry: Entry, message: Message) -> None:
        """Report the calls that a tool made itself: as a list where there is one, else its sum."""
        try:
            results = subagent_results(message)
        except ValueError:
            results = []
            if message.usage is None and _HAS_USAGE.search(message.details):
                self.skip(entry.timestamp, quality.UNKNOWN_FORMAT)
        if message.usage is not None and not _is_sum_of(message.usage, results):
            self._side_call(entry, message.usage, "subagent", kind="sum")
            return
        for result in results:
            for reply in result.messages:
                if reply.role != "assistant":
                    continue
                call = self._answer(entry, reply, reply.timestamp or entry.timestamp, "subagent")
                if call is not None and self.job.detailed:
                    self.state.used += blocks_used_in(reply)
                    call.detail = self.side_detail()

    def _summary(self, entry: Entry) -> None:
        """Report a summary's call. pi has the selected model write it, and an extension any."""
        if entry.usage is not None:
            summary = bytes(entry.summary)
            is_sum = _SPLIT_TURN in summary and not summary.startswith(_NO_HISTORY)
            provider, model = ("", "") if entry.from_hook else self.state.answering
            kind: Kind = "sum" if is_sum else "invocation"
            self._side_call(entry, entry.usage, "compaction", provider, model, kind)
        elif not entry.from_hook:  # before 0.81
            self.when(entry.timestamp)
            key = self.ctx.hash(f"pi summary {entry.timestamp}")
            flags = quality.UNLOGGED_COMPACTION | self._copy_flag()
            self.mark(key, flags, "compaction", self._turn(entry))

    def _side_call(
        self,
        entry: Entry,
        usage: Usage,
        origin: Origin,
        provider: str = "",
        model: str = "",
        kind: Kind = "invocation",
    ) -> None:
        name = f"{entry.timestamp} {entry.id}"
        call = self._report(entry, name, entry.timestamp, usage, origin, kind)
        call.provider, call.model = provider, model
        if self.job.detailed:
            call.detail = self.side_detail()

    def _report(
        self, entry: Entry, name: str, stamp: object, usage: Usage, origin: Origin, kind: Kind
    ) -> Observation:
        state = self.state
        at, flags = self.when(stamp)
        read, write = usage.cache_read, usage.cache_write
        input = usage.input + (read or 0) + (write or 0)
        if not input:  # the provider did not report it, or an extension reports only a cost
            read, write, flags = None, None, flags | (quality.UNFINISHED if usage.output else 0)
        call = Observation(
            key=self.ctx.hash(f"pi {name} {input} {usage.output}"),
            variant=0,
            at=at,
            runtime=RUNTIME,
            agent=state.agent or UNKNOWN_AGENT,
            session=state.session,
            turn=self._turn(entry),
            origin=origin,
            kind=kind,
            flags=flags | state.version_flag | self._copy_flag(),
            input=input,
            cache_read=read,
            cache_write=write,
            output=usage.output,
            project=state.project,
        )
        if usage.cache_write_1h:
            call.cache_write_1h = min(usage.cache_write_1h, write or 0)
        if usage.cost is not None:
            call.logged_nano_usd = nano_usd(usage.cost.total)
        self.decoded.observations.append(call)
        return call

    def _copy_flag(self) -> int:
        return COPY if self.state.at < self.state.forked_at else 0

    def _turn(self, entry: Entry) -> int:
        """Return an entry's turn. Each entry is one, as our extension ties entries one by one."""
        return self.ctx.turn(RUNTIME, entry.id and SPEC.turn_name(self.state.session_id, entry.id))


def subagent_results(message: Message) -> list[SubagentResult]:
    """Return the sub-agents' transcripts in a tool's result. They are in no other log."""
    if not _HAS_MESSAGES.search(message.details):
        return []
    return decode_json(_subagent_details, bytes(message.details)).results


def _is_sum_of(total: Usage, results: list[SubagentResult]) -> bool:
    replies = (m for result in results for m in result.messages if m.role == "assistant")
    listed = [reply.usage for reply in replies if reply.usage is not None]
    return (total.input, total.cache_read or 0, total.output) == (
        sum(usage.input for usage in listed),
        sum(usage.cache_read or 0 for usage in listed),
        sum(usage.output for usage in listed),
    )


def session_id_of(path: str) -> str:
    """Return the session id in a log's name, `<time>_<id>.jsonl`."""
    return os.path.basename(path).removesuffix(".jsonl").split("_", 1)[-1]
