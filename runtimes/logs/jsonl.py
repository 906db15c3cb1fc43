"""Tailing a JSON Lines log: only what was appended is read, in bounded memory."""

import io
import os
import threading
import zlib
from collections.abc import Iterator
from functools import lru_cache

from agentteam.core import limits
from agentteam.core.model import quality

from .decode_context import DecodeContext
from .decoder import DecoderFactory, is_whole_object
from .jobs import Cursor, Decoded, Job

_CHUNK = limits.MIB // 4  # fits the processor's cache
_SLICE = 32 * limits.MIB  # a job stops here, so that a large file shows progress
_CHECKED = 512


def open_log(path: str) -> io.BufferedReader:
    """Open a log for reading, and decompress it if its name ends in `.zst`."""
    if not path.endswith(".zst"):
        return io.BufferedReader(io.FileIO(path), 16 * 1024)
    from .zstd import ZstdStream  # slow to import, and seldom needed

    return io.BufferedReader(ZstdStream(path))


def read_log(kind: DecoderFactory, job: Job, ctx: DecodeContext) -> Decoded:
    """Decode what was appended since the job's cursor, or the whole log if it was replaced."""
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
            if job.projects_only and decoded.projects:
                return decoded
            if not compressed and cursor.offset > before.offset + _SLICE:
                decoded.more = True
                break
            if compressed and len(decoded.observations) + log.skipped > limits.EXPANDED_LOG_RECORDS:
                log.skip("the rest", quality.TOO_LARGE)
                break
        log.end_read()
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


def count_in_log(path: str, text: bytes) -> int:
    """Count how often some text, which has no line break, occurs in a log. Nothing is decoded."""
    with open_log(path) as file:
        return sum([bytes(lines).count(text) for lines, _ in _pieces(file) if lines is not None])


def _continues(file: io.BufferedReader, job: Job) -> bool:
    """Return whether this is the file that was read before, changed only by appending."""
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
    """Return a thread's reusable buffer. Allocating one would cost more than a read."""
    return bytearray(size)


def _pieces(file: io.BufferedReader) -> Iterator[tuple[bytearray | memoryview | None, int]]:
    """Yield runs of whole lines, with their length. None stands for a line that is too long."""
    chunk = _buffer(threading.get_ident(), _CHUNK)
    view, held = memoryview(chunk), 0  # the chunk begins with this much of an unfinished line
    while size := held + file.readinto(view[held:]):
        if end := chunk.rfind(b"\n", held, size) + 1:
            yield view[:end], end
        if size < len(chunk):  # a short read is the end of the file
            if end < size:
                yield view[end:size], size - end
            return
        held = size - end
        if end:
            view[:held] = view[end:]
            continue
        line, held = file.readline(limits.LOG_LINE_BYTES), 0
        length = size + len(line)
        if length <= limits.LOG_LINE_BYTES:
            yield chunk + line, length
            continue
        while line and not line.endswith(b"\n"):
            line = file.readline(_CHUNK)
            length += len(line)
        yield None, length
