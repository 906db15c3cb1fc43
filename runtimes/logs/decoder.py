"""`LogDecoder`: the base of the runtimes' decoders. It gets past any broken record."""

import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, ClassVar, Generic, TypeVar

import msgspec

from agentteam.core.decoding import decode_json
from agentteam.core.model import quality
from agentteam.core.model.observation import Detail, Observation, Origin

from .decode_context import DecodeContext
from .fields import ODD_RECORD
from .jobs import Cursor, Decoded, Job
from .project import UNKNOWN_AGENT, Project

_CAREFUL_LINES = 1000  # past this many bad lines, a job only tries those that look like usage


class LogState(msgspec.Struct, kw_only=True, omit_defaults=True):
    """What a decoder remembers between reads. It is stored, so it holds no text from the log."""

    agent: str = ""
    session: int = 0
    version: str = ""
    version_flag: int = 0
    at: int = 0  # the last good time
    project: int = 0
    used: list[str] = []  # skills and MCP servers that a sub-agent used since its last call


Record = TypeVar("Record")
State = TypeVar("State", bound=LogState)


class LogDecoder(ABC, Generic[Record, State]):
    """Turns one log's records into observations, which it appends to `decoded`.

    A subclass sets the four class attributes and writes `feed`.
    """

    # A line of an unknown shape is flagged only if it matches this; others hold no usage.
    looks_like_usage: ClassVar[re.Pattern[bytes]]
    highest_major: ClassVar[int]  # of the versions whose records are known
    decoder: msgspec.json.Decoder[Record]
    state_type: type[State]

    def __init__(self, job: Job, ctx: DecodeContext, stored: bytes | None) -> None:
        self.job, self.ctx = job, ctx
        self.decoded = Decoded(Cursor())
        self.skipped = 0
        # A timeline reader sets this, to see each record once `feed` has taken it.
        self.watch: Callable[[Iterator[Record]], Iterator[Record]] = iter
        self._turn_keys = {"": 0}
        if stored:
            self.state = msgspec.msgpack.decode(stored, type=self.state_type)
        else:
            self.state = self.state_type()

    @abstractmethod
    def feed(self, records: Iterable[Record]) -> None:
        """Decode the log's next records. An `ODD_RECORD` error skips the current record."""

    def end_read(self) -> None:
        """Report what is still open when a read has taken its last record, if anything can be."""
        return

    def stored_state(self) -> bytes:
        """Encode the state for the next read.

        A context stores ids from the log unchecked. If an id's type would stop the state from
        decoding again, the context is dropped and the usage state is kept.
        """
        state: Any = self.state
        if getattr(state, "context", None) is not None:
            try:
                msgspec.msgpack.decode(msgspec.msgpack.encode(state), type=self.state_type)
            except ODD_RECORD:
                state.context = type(state.context)(doubtful=True)
        return msgspec.msgpack.encode(state)

    def note_version(self, version: str) -> None:
        self.state.version = version
        self.state.version_flag = version_flag(version, self.highest_major)

    def note_project(self, project: Project) -> None:
        """Count this log's calls under a project."""
        self.state.agent, self.state.project = project.name, self.ctx.project(project.folder)
        self.decoded.projects.append(project)

    def turn_key(self, turn: str) -> int:
        """Return the keyed hash by which a launch claims a turn, or 0 for no turn."""
        if turn not in self._turn_keys:
            self._turn_keys[turn] = self.ctx.turn(self.job.runtime, turn)
        return self._turn_keys[turn]

    def when(self, stamp: object) -> tuple[int, int]:
        """Return a record's time and 0, or the last good time and `BAD_TIME`."""
        if at := self.ctx.time(stamp):
            self.state.at = at
            return at, 0
        return self.state.at or self.ctx.modified(self.job), quality.BAD_TIME

    def mark(self, key: int, flags: int, origin: Origin = "root", turn: int = 0) -> None:
        """Report a gap: something that the log shows but has no numbers for."""
        state = self.state
        at, agent = state.at or self.ctx.modified(self.job), state.agent or UNKNOWN_AGENT
        gap = Observation(key, 0, at, self.job.runtime, agent, state.session, turn, origin, "none")
        gap.flags, gap.project = flags, state.project
        self.decoded.observations.append(gap)

    def emit(self, call: Observation) -> None:
        """Report a call. If its own gap was the last report, replace that to save a revision."""
        found = self.decoded.observations
        if found and found[-1].kind == "none" and found[-1].key == call.key:
            found[-1] = call
        else:
            found.append(call)

    def side_detail(self) -> Detail:
        """Return the detail of a call whose context is not followed, such as a sub-agent's."""
        used, self.state.used = tuple(self.state.used), []
        return Detail(self.state.version, used=used)

    def skip(self, what: object, flag: int) -> None:
        """Report a record that cannot be read. `what` tells it apart from others at its time."""
        self.skipped += 1
        if self.skipped <= _CAREFUL_LINES or flag == quality.TOO_LARGE:
            self.mark(self.ctx.hash(f"skipped {self.state.session} {self.state.at} {what}"), flag)

    def take(self, lines: bytes | bytearray | memoryview) -> None:
        """Decode whole lines: all at once, or one by one if any is bad."""
        try:
            records = self.decoder.decode_lines(lines)
        except (ValueError, RecursionError):
            text = bytes(lines)
            if self.skipped > _CAREFUL_LINES and not self.looks_like_usage.search(text):
                self.skipped += text.count(b"\n")
                return
            for line in text.split(b"\n"):
                if line and not line.isspace():
                    self.take_one(line)
        else:
            self._feed_each(records)

    def _feed_each(self, records: list[Record]) -> None:
        """Feed the records, and go on after any record that makes `feed` fail."""
        rest = iter(records)
        for _ in records:
            try:
                self.feed(self.watch(rest))
                return
            except ODD_RECORD:
                self.skip("odd record", quality.UNKNOWN_FORMAT)

    def take_one(self, line: bytes) -> None:
        """Decode one record's JSON, or flag it."""
        if self.skipped > _CAREFUL_LINES and not self.looks_like_usage.search(line):
            self.skipped += 1
            return
        try:
            record = decode_json(self.decoder, line)
        except msgspec.ValidationError:
            if self.looks_like_usage.search(line):
                self.skip(zlib.crc32(line), quality.UNKNOWN_FORMAT)
            elif not is_whole_object(line):
                self.skip(zlib.crc32(line), quality.BROKEN_LINE)
        except ValueError:
            self.skip(zlib.crc32(line), quality.BROKEN_LINE)
        else:
            self._feed_each([record])


# A subclass of `LogDecoder`, or a function that returns a decoder. It is given the stored state.
DecoderFactory = Callable[[Job, DecodeContext, bytes | None], LogDecoder[Any, Any]]


class _AnyObject(msgspec.Struct):
    pass


_any_object = msgspec.json.Decoder(_AnyObject)


def is_whole_object(line: bytes) -> bool:
    """Return whether a line is one complete JSON object."""
    try:
        decode_json(_any_object, line)
    except ValueError:
        return False
    return True


@lru_cache(maxsize=256)
def release_of(version: str) -> tuple[int, ...]:
    """Return a version's first three numbers, for comparing. Empty if it has none."""
    return tuple(int(number) for number in re.findall(r"\d{1,9}", version)[:3])


@lru_cache(maxsize=256)
def version_flag(version: str, highest_major: int) -> int:
    """Return `UNKNOWN_FORMAT` for a major version that is newer than the decoder, else 0."""
    major = version.lstrip("v").partition(".")[0]
    return quality.UNKNOWN_FORMAT if major.isdecimal() and int(major[:9]) > highest_major else 0
