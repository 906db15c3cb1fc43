"""Windows, date ranges and calendar periods, in the user's time zone."""

import re
from calendar import monthrange
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from agentteam.core.clock import BUCKET, END_OF_TIME, bucket_of, milliseconds_in
from agentteam.core.errors import InputError

PERIODS = ("hour", "day", "week", "month")
Period = tuple[str, ...]  # its name under each of a calendar's groupings


def zone_named(name: str) -> ZoneInfo:
    """Look a time zone up, or refuse the name."""
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"timezone: {name!r} is not a zone such as Europe/Berlin or UTC") from None


def span_of(text: str, flag: str) -> int:
    """Parse a span such as `24h` into milliseconds, or refuse it under the name of its flag."""
    if span := milliseconds_in(text):
        return span
    raise InputError(f"{flag}: {text!r} is not a span such as 90m, 24h or 7d")


def edge_of(text: str, flag: str, zone: ZoneInfo, now: int, *, closing: bool) -> int:
    """Parse a date, a time or a span back from now into the start of a bucket.

    A date that closes a range is included in it, so it gives the start of the next day.
    """
    text = text.strip()
    if span := milliseconds_in(text):
        return max(bucket_of(now - span), 0)
    try:
        if months := re.fullmatch(r"([0-9]{1,3})(?:M|mo)", text):
            moment = _months_before(datetime.fromtimestamp(now // 1000, zone), int(months[1]))
        elif len(text) <= len("2027-01-02"):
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


def _months_before(moment: datetime, months: int) -> datetime:
    year, month = divmod(moment.year * 12 + moment.month - 1 - months, 12)
    return moment.replace(year, month + 1, min(moment.day, monthrange(year, month + 1)[1]))


class Calendar(dict[int, tuple[Period, int]]):
    """Maps a bucket to its period, and to a later time before which the period does not change."""

    def __init__(self, groupings: tuple[str, ...], zone: ZoneInfo, first_weekday: int) -> None:
        """`groupings` are some of PERIODS. `first_weekday` is 0 for Monday, as in `datetime`."""
        self._groupings, self._zone, self._first_weekday = groupings, zone, first_weekday
        self._days: dict[date, tuple[Period, int]] = {}

    def __missing__(self, bucket: int) -> tuple[Period, int]:
        if not self._groupings:
            return (), END_OF_TIME
        moment = datetime.fromtimestamp(bucket // 1000, self._zone)
        if "hour" in self._groupings:
            period, end = self._period_of(moment), 0
        else:
            if (day := moment.date()) not in self._days:
                midnight = datetime.combine(day + timedelta(1), time(), self._zone)
                self._days[day] = self._period_of(moment), int(midnight.timestamp()) * 1000
            period, end = self._days[day]
        self[bucket] = found = period, max(end, bucket + BUCKET)
        return found

    def _period_of(self, moment: datetime) -> Period:
        day = moment.date()
        names = {
            # With its offset, the hour that repeats when daylight saving ends is two rows.
            "hour": moment.replace(minute=0).isoformat(timespec="minutes"),
            "day": day.isoformat(),
            "week": (day - timedelta((day.weekday() - self._first_weekday) % 7)).isoformat(),
            "month": f"{day.year}-{day.month:02}",
        }
        return tuple([names[grouping] for grouping in self._groupings])


calendar_of = lru_cache(maxsize=8)(Calendar)
