"""Reads the JSON that Claude Code gives its status line. Whatever is missing or odd is None."""

import json

from agentteam.core import limits
from agentteam.core.clock import EARLIEST, END_OF_TIME

_WINDOW_MINUTES = {"five_hour": 300, "seven_day": 10_080}
_USAGE_KEYS = (
    "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"
)  # fmt: skip


class Redraw:
    """What Claude Code says about a session at one redraw. Times are in milliseconds."""

    def __init__(self, content: bytes) -> None:
        try:
            self._given = json.loads(content.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            self._given = None
        self.session_id = self._text("session_id")
        self.transcript = self._text("transcript_path")
        self.model = self._text("model", "id")
        self.usd = self._number(10**7, "cost", "total_cost_usd")  # its own estimate for the session
        self.context_size = self._tokens("context_window", "context_window_size")
        # The last call's uncached input, cache reads, cache writes and output.
        self.usage = [self._tokens("context_window", "current_usage", key) for key in _USAGE_KEYS]
        self.input, self.output = sum(self.usage[:3]), self.usage[3]
        self.context_percent = self._number(1000, "context_window", "used_percentage")
        if self.context_percent is None and 0 < self.input <= self.context_size:
            self.context_percent = 100 * self.input / self.context_size
        self.cache_expires_at = self._time("prompt_cache", "expires_at")
        self.recache_tokens = self._tokens("prompt_cache", "recache_tokens_if_cold")
        # Each window's minutes, the percentage used, and the reset time or 0.
        self.limits = [
            [minutes, used, self._time("rate_limits", name, "resets_at") or 0]
            for name, minutes in _WINDOW_MINUTES.items()
            if (used := self._number(1000, "rate_limits", name, "used_percentage")) is not None
        ]

    def _at(self, *path: str) -> object:
        value = self._given
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def _text(self, *path: str) -> str:
        return value if isinstance(value := self._at(*path), str) else ""

    def _number(self, most: int, *path: str) -> float | None:
        value = self._at(*path)
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        return value if is_number and 0 <= value <= most else None  # type: ignore[operator, return-value]

    def _tokens(self, *path: str) -> int:
        return int(self._number(limits.TOKENS_PER_OBSERVATION, *path) or 0)

    def _time(self, *path: str) -> int | None:
        at = int((self._number(END_OF_TIME // 1000, *path) or 0) * 1000)
        return at if at >= EARLIEST else None
