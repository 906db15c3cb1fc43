"""The switch for detailed collection: a small file, so that `run` needs no daemon to read it."""

import json
import os

from agentteam.core.clock import DETAIL_RETENTION

from . import layout
from .locks import lock
from .paths import write_private

_FOREVER = 1 << 62


class Switch:
    """Whether detail is collected. It is off until a person turns it on.

    It remembers the periods in which a person had it off, whose detail is never read from logs.
    """

    def __init__(self, on: bool, off_periods: list[list[int]]) -> None:
        self.on = on
        self._off_periods = off_periods

    @property
    def explicitly_off(self) -> bool:
        return not self.on and bool(self._off_periods)

    def keeps(self, at: int) -> bool:
        """Return whether detail may be stored for something that happened at this time."""
        return self.on and not any(start <= at < end for start, end in self._off_periods)

    @classmethod
    def read(cls, folder: str) -> "Switch":
        try:
            with open(os.path.join(folder, layout.SWITCH), "rb") as file:
                stored = json.load(file)
            return cls(stored["on"] is True, [[int(a), int(b)] for a, b in stored["offPeriods"]])
        except FileNotFoundError:
            return cls(False, [])
        except (ValueError, KeyError, TypeError):
            # The lost file may have named any period, so none may be read back.
            return cls(False, [[0, _FOREVER]])

    @classmethod
    def turn(cls, folder: str, *, on: bool, now: int) -> "Switch":
        """Turn the switch on or off at a person's request, and return its new state."""
        with lock(folder, layout.SWITCH_LOCK):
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
        """Turn the switch off for all past time, so that erased detail is never read again."""
        cls(False, [[0, _FOREVER]])._save(folder)

    def _save(self, folder: str) -> "Switch":
        content = json.dumps({"on": self.on, "offPeriods": self._off_periods}).encode()
        write_private(os.path.join(folder, layout.SWITCH), content)
        return self
