"""Time, as whole milliseconds since the epoch."""

import re
import time

MINUTE = 60_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR
BUCKET = 15 * MINUTE  # every time zone's offset is a multiple of this
DETAIL_RETENTION = 7 * DAY
EARLIEST = 1_577_836_800_000  # 2020, before any runtime: nothing earlier is ever counted
END_OF_TIME = 1 << 42
_SPAN_UNITS = {"m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}


def now() -> int:
    return time.time_ns() // 1_000_000


def bucket_of(at: int) -> int:
    return at - at % BUCKET


def detail_horizon(at: int) -> int:
    """The start of the oldest bucket in which nothing is more than seven days old."""
    return bucket_of(at - DETAIL_RETENTION + BUCKET - 1)


def iso(at: int) -> str:
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(at // 1000))}.{at % 1000:03}Z"


def milliseconds_in(span: str) -> int | None:
    """Parse a span such as `90m`, `24h` or `1d12h`. Returns None if it is invalid or zero."""
    if "M" in span:  # it could mean months or minutes
        return None
    span = span.strip().lower()
    if not re.fullmatch(r"(?:[0-9]{1,5}[mhdw])+", span):
        return None
    parts = re.findall(r"([0-9]+)(.)", span)
    return sum(int(number) * _SPAN_UNITS[unit] for number, unit in parts) or None
