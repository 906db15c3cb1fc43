"""A zstd log as a stream, which ends early where it is damaged or expands past the limit."""

import io
import os
from typing import Any

import zstandard

from agentteam.core import limits
from agentteam.core.model import quality


class ZstdStream(io.RawIOBase):
    """The decompressed bytes of a file."""

    def __init__(self, path: str) -> None:
        by_ratio = max(limits.LOG_LINE_BYTES, os.path.getsize(path) * limits.EXPANSION_RATIO)
        self._left = min(limits.EXPANDED_LOG_BYTES, by_ratio)
        self._file = io.FileIO(path)
        self._reader = zstandard.ZstdDecompressor().stream_reader(
            self._file, read_across_frames=True
        )
        self.gap = 0  # the quality flag that says why the stream ended early

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self.gap:
            return 0
        try:
            size = self._reader.readinto1(buffer)
        except zstandard.ZstdError:
            self.gap, size = quality.BROKEN_LINE, 0
        self._left -= size
        if self._left < 0:
            self.gap = quality.TOO_LARGE
        return size

    def close(self) -> None:
        if hasattr(self, "_file"):  # `close` is also called when opening failed
            self._file.close()
        super().close()
