"""Time, as whole milliseconds since the epoch."""

import time

MINUTE = 60_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR
BUCKET = 15 * MINUTE  # every time zone's offset is a multiple of this
EVIDENCE_RETENTION = 7 * DAY
EARLIEST = 1_577_836_800_000  # 2020, before any runtime: nothing earlier is ever counted
END_OF_TIME = 1 << 42


def now() -> int:
    return time.time_ns() // 1_000_000


def bucket_of(at: int) -> int:
    return at - at % BUCKET


def evidence_horizon(at: int) -> int:
    """The start of the oldest bucket in which nothing is more than seven days old."""
    return bucket_of(at - EVIDENCE_RETENTION + BUCKET - 1)


def iso(at: int) -> str:
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(at // 1000))}.{at % 1000:03}Z"
