"""The interface of a runtime's `timeline` module, and its base for JSON Lines logs.

A timeline reader drives the runtime's own decoder, so its calls are those that the totals count.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Generic, Protocol, TypeVar, cast

import msgspec
from msgspec.structs import replace

from agentteam.core.model.observation import Observation
from agentteam.core.model.timeline import Conversation
from agentteam.runtimes.spec import load_part

from .decode_context import DecodeContext
from .decoder import LogDecoder
from .fields import ODD_RECORD
from .jobs import Cursor, Decoded, Job
from .jsonl import read_log
from .timeline import checkout_of

Record = TypeVar("Record")


class TimelineReader(Protocol):
    def read(self, job: Job, ctx: DecodeContext) -> list[Conversation]:
        """Return the source's conversations. A later call may read only what was appended."""


class TimelineModule(Protocol):
    """What `runtimes/<name>/timeline.py` exports."""

    # Whether one source, such as a database, holds many sessions. Its changing then says nothing
    # about any one of them.
    SHARED_SOURCES: bool

    def open_reader(self, session_id: str) -> TimelineReader:
        """Return a reader for one source. Only a shared source is given a `session_id`."""

    def session_ids(self, path: str) -> list[str]:
        """Return the runtime's own ids of the sessions in a source, without reading it all."""


class TitleModule(Protocol):
    """What `runtimes/<name>/titles.py` exports, if the runtime keeps titles outside its logs."""

    def title_file(self, path: str) -> str | None:
        """Return the file that has the titles of a source's sessions. It need not exist yet."""

    def read_titles(self, file: str) -> dict[str, str]:
        """Return the titles in that file, by the runtime's own id of a session or sub-agent."""


class LogFollower(ABC, Generic[Record]):
    """Builds conversations from one log's records, each just after the decoder has taken it."""

    decoder_type: ClassVar[type[LogDecoder[Any, Any]]]
    # Decodes the decoder's own record type, or a subclass with more fields that refuse nothing.
    records: ClassVar[msgspec.json.Decoder[Any]]

    def __init__(self, job: Job, ctx: DecodeContext) -> None:
        self.job, self.ctx = job, ctx
        self.decoder = self.decoder_type(job, ctx, None)
        self.decoder.decoder = self.records
        self.folder = ""  # the checkout that the session ran in
        self._skipped = 0

    @abstractmethod
    def follow(self, record: Record, calls: list[Observation]) -> None:
        """Add a record to its conversation. `calls` are those that it began or revised."""

    @abstractmethod
    def note_broken(self) -> None:
        """Mark the step from which a record was lost."""

    @abstractmethod
    def conversations(self) -> list[Conversation]: ...

    def attach(self) -> LogDecoder[Any, Any]:
        """Return the decoder, whose records are followed from now until `detach`."""
        self.decoder.watch = self._watch
        return self.decoder

    def detach(self) -> None:
        """End the reference cycle with the decoder, which would stay in memory as `gc` is off."""
        self.decoder.watch = iter

    def _watch(self, records: Iterator[Record]) -> Iterator[Record]:
        """Pass the records on to the decoder, and follow each once the decoder has taken it."""
        decoder = self.decoder
        found, projects = decoder.decoded.observations, decoder.decoded.projects
        for record in records:
            if decoder.skipped != self._skipped:
                self._skipped = decoder.skipped
                self.note_broken()
            yield record
            if projects and not self.folder:
                self.folder = checkout_of(projects[0])
            calls = found and [call for call in found if call.kind in ("invocation", "call")]
            try:
                self.follow(record, calls)
            except ODD_RECORD:
                self.note_broken()
            found.clear()


class JsonlTimelineReader:
    """Keeps its follower between reads, so that a log that grew is not read from its start."""

    def __init__(self, follower_type: Callable[[Job, DecodeContext], LogFollower[Any]]) -> None:
        self._follower_type = follower_type
        self._cursor = Cursor()

    def read(self, job: Job, ctx: DecodeContext) -> list[Conversation]:
        while self._cursor.signature != job.signature:
            decoded = read_log(self._decoder_for, replace(job, cursor=self._cursor), ctx)
            self._cursor = decoded.cursor
            self._follower.detach()
            if not decoded.more:
                self._cursor.signature = job.signature
        conversations = self._follower.conversations()
        for conversation in conversations:
            conversation.folder = self._follower.folder
        return conversations

    def _decoder_for(
        self, job: Job, ctx: DecodeContext, stored: bytes | None
    ) -> LogDecoder[Any, Any]:
        if stored is None:
            self._follower = self._follower_type(job, ctx)
        else:
            self._follower.ctx = self._follower.decoder.ctx = ctx
            self._follower.decoder.decoded = Decoded(Cursor())
        return self._follower.attach()


def read_timeline(job: Job, ctx: DecodeContext) -> Decoded:
    """Read the conversations of a job whose `timeline` is set."""
    module = cast(TimelineModule, load_part(job.runtime, "timeline"))
    conversations = module.open_reader(job.timeline or "").read(job, ctx)
    return Decoded(job.cursor, conversations=msgspec.msgpack.encode(conversations))
