"""`DecodeContext`: what decoding needs from the machine."""

import hashlib
from datetime import UTC, datetime, timedelta

from agentteam.core import limits
from agentteam.core.clock import EARLIEST, detail_horizon
from agentteam.core.home.keys import Key

from .jobs import Job

_NAIVE_EPOCH = datetime(1970, 1, 1)  # a time with no zone is in UTC
_EPOCH = _NAIVE_EPOCH.replace(tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_LATEST = 4_102_444_800_000  # 2100


class DecodeContext:
    """Gives decoders the machine's keyed hashes and its clock."""

    def __init__(self, salt: bytes, key: Key, now: int) -> None:
        self._arguments = salt, key, now
        self._hasher = hashlib.blake2s(digest_size=8, key=salt)
        self._projects = {"": 0}
        self.key = key
        self.now = now
        self._latest = now + limits.FUTURE_MS
        self.refused_future: list[int] = []  # tried again later: our own clock may be wrong

    def __reduce__(self) -> tuple[type["DecodeContext"], tuple[bytes, Key, int]]:
        return DecodeContext, self._arguments

    def hash(self, text: str) -> int:
        """Return the keyed hash that stands for a raw id in the state. It fits SQLite's integer."""
        hasher = self._hasher.copy()
        hasher.update(text.encode("utf-8", "surrogatepass"))
        return int.from_bytes(hasher.digest()) >> 1

    def session(self, runtime: str, session: str) -> int:
        return self.hash(f"{runtime} session {session}")

    def turn(self, runtime: str, turn: str) -> int:
        return self.hash(f"{runtime} turn {turn}") if turn else 0

    def project(self, folder: str) -> int:
        if folder not in self._projects:
            self._projects[folder] = self.hash(f"project {folder}")
        return self._projects[folder]

    def time(self, stamp: object) -> int:
        """Parse an ISO time or a number of milliseconds. Returns 0 if missing or impossible."""
        if type(stamp) is str:
            try:
                moment = datetime.fromisoformat(stamp)
                stamp = (moment - (_EPOCH if moment.tzinfo else _NAIVE_EPOCH)) // _MILLISECOND
            except (ValueError, OverflowError):
                return 0
        elif not isinstance(stamp, int | float):
            return 0
        if EARLIEST <= stamp <= self._latest:
            return int(stamp)
        if self._latest < stamp < _LATEST:
            self.refused_future.append(int(stamp))
        return 0

    def is_dormant(self, job: Job) -> bool:
        """Return whether a log is unchanged for seven days.

        No decoder state is kept for such a log. If it changes again, it is read from its start.
        """
        return job.signature[2] // 1_000_000 < detail_horizon(self.now)

    def modified(self, job: Job) -> int:
        """Return when a log was last changed, for records that have no usable time."""
        return self.time(job.signature[2] // 1_000_000) or self.now
