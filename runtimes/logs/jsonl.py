"""Tailing a JSON Lines log: only what was appended, in bounded memory, past any broken line."""

import io
import os
import re
import threading
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, ClassVar, Generic, TypeVar

import msgspec

from agentteam.core import limits
from agentteam.core.decoding import decode_json
from agentteam.core.model import quality
from agentteam.core.model.observation import Observation, Origin

from .adapter import ODD_RECORD, Cursor, DecodeContext, Decoded, Job, version_flag
from .agent_name import UNKNOWN_AGENT

_CHUNK = limits.MIB // 4  # fits the processor's cache
_SLICE = 32 * limits.MIB  # a job stops here, so that a large file shows progress
_CHECKED = 512
_CAREFUL_LINES = 1000  # past this many bad lines, a job only tries those that look like usage


class LogState(msgspec.Struct, kw_only=True, omit_defaults=True):
    """What a decoder remembers between reads."""

    agent: str = ""
    session: int = 0
    version: str = ""
    version_flag: int = 0
    at: int = 0  # the last good time


Record = TypeVar("Record")
State = TypeVar("State", bound=LogState)


class LogDecoder(ABC, Generic[Record, State]):
    """Turns one log's records into observations."""

    looks_like_usage: ClassVar[re.Pattern[bytes]]
    highest_major: ClassVar[int]  # of the versions whose records are known
    decoder: msgspec.json.Decoder[Record]
    state_type: type[State]

    def __init__(self, job: Job, ctx: DecodeContext, stored: bytes | None) -> None:
        self.job, self.ctx = job, ctx
        self.decoded = Decoded(Cursor())
        self.skipped = 0
        self._turn_keys = {"": 0}
        if stored:
            self.state = msgspec.msgpack.decode(stored, type=self.state_type)
        else:
            self.state = self.state_type()

    @abstractmethod
    def feed(self, records: Iterable[Record]) -> None: ...

    def stored_state(self) -> bytes:
        """A context takes ids from the log as they come. One of another type costs only that."""
        state: Any = self.state
        if state.context is not None:
            try:
                msgspec.msgpack.decode(msgspec.msgpack.encode(state), type=self.state_type)
            except ODD_RECORD:
                state.context = type(state.context)(doubtful=True)
        return msgspec.msgpack.encode(state)

    def note_version(self, version: str) -> None:
        self.state.version = version
        self.state.version_flag = version_flag(version, self.highest_major)

    def turn_key(self, turn: str) -> int:
        if turn not in self._turn_keys:
            self._turn_keys[turn] = self.ctx.turn(self.job.runtime, turn)
        return self._turn_keys[turn]

    def when(self, stamp: object) -> tuple[int, int]:
        """A record's time and its flag. A bad one takes that of the record before."""
        if at := self.ctx.time(stamp):
            self.state.at = at
            return at, 0
        return self.state.at or self.ctx.modified(self.job), quality.BAD_TIME

    def mark(self, key: int, flags: int, origin: Origin = "root", turn: int = 0) -> None:
        """Note a gap: something that the log shows but has no numbers for."""
        state, runtime = self.state, self.job.runtime
        at, agent = state.at or self.ctx.modified(self.job), state.agent or UNKNOWN_AGENT
        self.decoded.observations.append(
            Observation(key, 0, at, runtime, agent, state.session, turn, origin, "none", flags)
        )

    def emit(self, call: Observation) -> None:
        """A call takes the place of its own gap here, which spares the books a revision."""
        found = self.decoded.observations
        if found and found[-1].kind == "none" and found[-1].key == call.key:
            found[-1] = call
        else:
            found.append(call)

    def skip(self, what: object, flag: int) -> None:
        self.skipped += 1
        if self.skipped <= _CAREFUL_LINES or flag == quality.TOO_LARGE:
            self.mark(self.ctx.hash(f"skipped {self.state.session} {self.state.at} {what}"), flag)

    def take(self, lines: bytes | memoryview) -> None:
        try:
            records = self.decoder.decode_lines(lines)
        except (ValueError, RecursionError):
            text = bytes(lines)
            if self.skipped > _CAREFUL_LINES and not self.looks_like_usage.search(text):
                self.skipped += text.count(b"\n")
                return
            for line in text.split(b"\n"):
                if line and not line.isspace():
                    self._take_one(line)
        else:
            self._feed_each(records)

    def _feed_each(self, records: list[Record]) -> None:
        """A record that the decoder trips over costs that record, never the file."""
        rest = iter(records)
        for _ in records:
            try:
                self.feed(rest)
                return
            except ODD_RECORD:
                self.skip("odd record", quality.UNKNOWN_FORMAT)

    def _take_one(self, line: bytes) -> None:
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


class _AnyObject(msgspec.Struct):
    pass


_any_object = msgspec.json.Decoder(_AnyObject)
_any_value: msgspec.json.Decoder[Any] = msgspec.json.Decoder()


def is_whole_object(line: bytes) -> bool:
    try:
        decode_json(_any_object, line)
    except ValueError:
        return False
    return True


def unpack(raw: msgspec.Raw) -> Any:
    """A field that was left undecoded, or None if the record lacks it."""
    return decode_json(_any_value, bytes(raw)) if raw else None


def open_log(path: str) -> io.BufferedReader:
    if not path.endswith(".zst"):
        return io.BufferedReader(io.FileIO(path), 16 * 1024)
    from .zstd import Expansion  # a worker seldom needs it

    return io.BufferedReader(Expansion(path))


def read_log(kind: type[LogDecoder[Any, Any]], job: Job, ctx: DecodeContext) -> Decoded:
    compressed = job.path.endswith(".zst")
    with open_log(job.path) as file:
        before = job.cursor if not compressed and _continues(file, job) else Cursor()
        if before.offset:
            file.seek(before.offset)
        log = kind(job, ctx, before.state)
        decoded, cursor = log.decoded, log.decoded.cursor
        cursor.offset = before.offset
        for lines, length in _pieces(file):
            if lines is None:
                log.skip(cursor.offset, quality.TOO_LARGE)
            elif lines[-1] == ord("\n") or bytes(lines).isspace() or is_whole_object(bytes(lines)):
                log.take(lines)
            else:
                cursor.torn = True
                break
            cursor.offset += length
            if not compressed and cursor.offset > before.offset + _SLICE:
                decoded.more = True
                break
            if compressed and len(decoded.observations) + log.skipped > limits.EXPANDED_LOG_RECORDS:
                log.skip("the rest", quality.TOO_LARGE)
                break
        if gap := getattr(file.raw, "gap", 0):
            if gap == quality.BROKEN_LINE and not cursor.offset:
                raise OSError("it is damaged, or not in the zstd format")
            cursor.torn = False
            log.skip("the rest", gap)
        elif compressed:
            cursor.torn |= not cursor.offset
        elif decoded.more or not ctx.is_dormant(job):
            cursor.check = _check(file, cursor.offset)
            cursor.state = log.stored_state()
    cursor.version, cursor.skipped = log.state.version, before.skipped + log.skipped
    return decoded


def _continues(file: io.BufferedReader, job: Job) -> bool:
    """Whether the file is the one that was read, with no change but at its end."""
    cursor = job.cursor
    (inode, size, _), (old_inode, old_size, _) = job.signature, cursor.signature
    grew = cursor.signature == (0, 0, 0) or (inode == old_inode and size > old_size)
    return (
        cursor.state is not None
        and cursor.detailed == job.detailed
        and grew
        and _check(file, cursor.offset) == cursor.check
    )


def _check(file: io.BufferedReader, offset: int) -> int:
    size = min(offset, _CHECKED)
    return zlib.crc32(
        os.pread(file.fileno(), size, 0) + os.pread(file.fileno(), size, offset - size)
    )


@lru_cache(maxsize=4)
def _buffer(thread: int, size: int) -> bytearray:
    """Fresh memory for each read would cost more than the read."""
    return bytearray(size)


def _pieces(file: io.BufferedReader) -> Iterator[tuple[bytes | memoryview | None, int]]:
    """Runs of whole lines, with their length. None stands for one line that is too long."""
    chunk = _buffer(threading.get_ident(), _CHUNK)
    view = memoryview(chunk)
    while size := file.readinto(chunk):
        end = chunk.rfind(b"\n", 0, size) + 1
        if end:
            yield view[:end], end
        if end == size < len(chunk):
            return  # a short read is the end, and among tiny files the next would cost as much
        if end == size:
            continue
        line = bytes(view[end:size]) + file.readline(limits.LOG_LINE_BYTES)
        length = len(line)
        if length <= limits.LOG_LINE_BYTES:
            yield line, length
            continue
        while line and not line.endswith(b"\n"):
            line = file.readline(_CHUNK)
            length += len(line)
        yield None, length
