"""Reads the subscription limits that Codex logs with each `token_count` event."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from agentteam.core.model.limit_reading import LimitReading

_MAIN_LIMIT = "codex"
_Seconds = Annotated[float, Meta(ge=0, le=1 << 32)]


class _Window(Struct):
    used_percent: Annotated[float, Meta(ge=0, le=1000)]
    window_minutes: Annotated[int, Meta(gt=0, le=1 << 20)] | None = None
    resets_at: _Seconds | None = None
    resets_in_seconds: _Seconds | None = None  # what early releases log instead


class _RateLimits(Struct):
    limit_id: str | None = None
    primary: _Window | None = None
    secondary: _Window | None = None


_decode = msgspec.json.Decoder(_RateLimits | None, strict=False).decode


def readings_in(rate_limits: bytes, at: int) -> list[LimitReading]:
    """Return a reading for each window. There is none with an API key, or in an unknown shape."""
    try:
        limits = _decode(rate_limits)
    except (ValueError, RecursionError):
        return []
    if limits is None:
        return []
    name = "" if limits.limit_id == _MAIN_LIMIT else limits.limit_id or ""
    return [
        LimitReading(at, "codex", name, minutes, window.used_percent, _reset_of(window, at))
        for window in (limits.primary, limits.secondary)
        if window and (minutes := window.window_minutes)
    ]


def _reset_of(window: _Window, at: int) -> int:
    if window.resets_in_seconds is not None:
        return at + int(window.resets_in_seconds * 1000)
    return int((window.resets_at or 0) * 1000)
