"""The switch for detailed collection: a small file, so that `run` needs no daemon to read it."""

import fcntl
import json
import os

from agentteam.core.clock import DETAIL_RETENTION

from .paths import open_private, write_private

_FOREVER = 1 << 62


class Switch:
    """Off until a human turns it on. Periods in which a human had it off are never read back."""

    def __init__(self, on: bool, off_periods: list[list[int]]) -> None:
        self.on = on
        self._off_periods = off_periods

    @property
    def explicitly_off(self) -> bool:
        return not self.on and bool(self._off_periods)

    def keeps(self, at: int) -> bool:
        """Whether detail may be stored for something that happened at this time."""
        return self.on and not any(start <= at < end for start, end in self._off_periods)

    @classmethod
    def read(cls, folder: str) -> "Switch":
        try:
            with open(os.path.join(folder, "switch.json"), "rb") as file:
                stored = json.load(file)
            return cls(stored["on"] is True, [[int(a), int(b)] for a, b in stored["offPeriods"]])
        except FileNotFoundError:
            return cls(False, [])
        except (ValueError, KeyError, TypeError):
            # The lost file may have named any period, so none may be read back.
            return cls(False, [[0, _FOREVER]])

    @classmethod
    def turn(cls, folder: str, *, on: bool, now: int) -> "Switch":
        """Record a human's choice."""
        with open(os.path.join(folder, "switch.lock"), "ab", opener=open_private) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            before = cls.read(folder)
            if before.on if on else before.explicitly_off:
                return before
            periods = [
                [start, now if end == _FOREVER else end]
                for start, end in before._off_periods
                if end > now - DETAIL_RETENTION
            ]
            if not on:
                periods.append([now, _FOREVER])
            return cls(on, periods)._save(folder)

    @classmethod
    def seal(cls, folder: str) -> None:
        """Turn it off as if it always had been, so that erased detail is never read back."""
        cls(False, [[0, _FOREVER]])._save(folder)

    def _save(self, folder: str) -> "Switch":
        content = json.dumps({"on": self.on, "offPeriods": self._off_periods}).encode()
        write_private(os.path.join(folder, "switch.json"), content)
        return self
