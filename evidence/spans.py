"""Spans of time as users write them: `90m`, `24h`, `7d` or `1d12h`."""

import re

from .clock import DAY, HOUR, MINUTE

_UNITS = {"m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}


def milliseconds_in(span: str) -> int | None:
    """None for anything that is not a span, or is empty."""
    span = span.strip().lower()
    if not re.fullmatch(r"(?:[0-9]{1,5}[mhdw])+", span):
        return None
    parts = re.findall(r"([0-9]+)(.)", span)
    return sum(int(number) * _UNITS[unit] for number, unit in parts) or None
