"""Windows, date ranges and calendar periods, in the user's time zone."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from agentteam.core.clock import bucket_of, milliseconds_in
from agentteam.core.errors import InputError

_FORMATS: dict[str, Callable[[datetime], str]] = {
    # With its offset, the hour that repeats when daylight saving ends is two rows.
    "hour": lambda moment: moment.replace(minute=0).isoformat(timespec="minutes"),
    "day": lambda moment: moment.date().isoformat(),
    "week": lambda moment: (moment.date() - timedelta(moment.weekday())).isoformat(),
    "month": lambda moment: f"{moment:%Y-%m}",
}
PERIODS = tuple(_FORMATS)


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"timezone: {name!r} is not a zone such as Europe/Berlin or UTC") from None


def span_of(text: str, flag: str) -> int:
    if span := milliseconds_in(text):
        return span
    raise InputError(f"{flag}: {text!r} is not a span such as 90m, 24h or 7d")


def edge_of(text: str, flag: str, zone: ZoneInfo, now: int, *, closing: bool) -> int:
    """A date, a time or a span back from now, on a bucket's edge. A closing date is included."""
    text = text.strip()
    if span := milliseconds_in(text):
        return max(bucket_of(now - span), 0)
    try:
        if len(text) <= len("2027-01-02"):
            day = min(date.fromisoformat(text), date.max - timedelta(1))
            moment = datetime.combine(day + timedelta(closing), time())
        else:
            moment = datetime.fromisoformat(text)
        return max(
            bucket_of(int(moment.replace(tzinfo=moment.tzinfo or zone).timestamp() * 1000)), 0
        )
    except (ValueError, OverflowError):
        raise InputError(
            f"{flag}: {text!r} is not a date (2027-01-31), a time (2027-01-31T09:00) or a span (7d)"
        ) from None


class PeriodLabels(dict[int, str]):
    """The name of the period that each bucket starts in, worked out once."""

    def __init__(self, period: str, zone: ZoneInfo) -> None:
        self._format, self._zone = _FORMATS[period], zone

    def __missing__(self, bucket: int) -> str:
        label = self[bucket] = self._format(datetime.fromtimestamp(bucket // 1000, self._zone))
        return label


period_labels = lru_cache(maxsize=8)(PeriodLabels)
