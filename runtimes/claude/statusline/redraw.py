"""Reads the JSON that Claude Code gives its status line. What is missing or odd is left out."""

import json

from agentteam.core import limits
from agentteam.core.clock import EARLIEST, END_OF_TIME

_WINDOW_MINUTES = {"five_hour": 300, "seven_day": 10_080}
_USAGE_KEYS = (
    "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"
)  # fmt: skip
_MOST_PERCENT, _MOST_USD = 1000, 10**7


class Redraw:
    """What Claude Code says about a session at one redraw. Times are in milliseconds."""

    def __init__(self, content: bytes) -> None:
        try:
            given = json.loads(content.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            given = None
        self.session_id = _text(_at(given, "session_id"))
        self.transcript = _text(_at(given, "transcript_path"))
        self.model = _text(_at(given, "model", "id"))
        self.usd = _number(_at(given, "cost", "total_cost_usd"), _MOST_USD)  # its own estimate

        context = _at(given, "context_window")
        self.context_size = _tokens(_at(context, "context_window_size"))
        self.usage = usage_in(_at(context, "current_usage"))  # of the last call
        self.input, self.output = sum(self.usage[:-1]), self.usage[-1]
        self.context_percent = _number(_at(context, "used_percentage"), _MOST_PERCENT)
        if self.context_percent is None and 0 < self.input <= self.context_size:
            self.context_percent = 100 * self.input / self.context_size

        self.cache_expires_at = _time(_at(given, "prompt_cache", "expires_at"))
        self.recache_tokens = _tokens(_at(given, "prompt_cache", "recache_tokens_if_cold"))

        self.limits = []  # each window's minutes, the percentage used, and the reset time or 0
        for name, minutes in _WINDOW_MINUTES.items():
            window = _at(given, "rate_limits", name)
            if (used := _number(_at(window, "used_percentage"), _MOST_PERCENT)) is not None:
                self.limits.append([minutes, used, _time(_at(window, "resets_at")) or 0])


def usage_in(usage: object) -> list[int]:
    """Return a call's uncached input, cache reads, cache writes and output."""
    return [_tokens(_at(usage, key)) for key in _USAGE_KEYS]


def _at(value: object, *path: str) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _number(value: object, most: int) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return abs(value) if 0 <= value <= most else None  # JSON has a zero with a sign


def _tokens(value: object) -> int:
    return int(_number(value, limits.TOKENS_PER_OBSERVATION) or 0)


def _time(seconds: object) -> int | None:
    at = int((_number(seconds, END_OF_TIME // 1000) or 0) * 1000)
    return at if at >= EARLIEST else None
