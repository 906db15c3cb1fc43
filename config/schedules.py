"""One entry of `schedules:` in tsdb.yaml."""

import re
from datetime import datetime, tzinfo
from typing import Annotated, Literal

from msgspec import Meta, Struct

from agentteam.core.clock import milliseconds_in

Format = Literal["json", "markdown", "csv", "html"]

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


class Schedule(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    name: Annotated[str, Meta(max_length=48)]
    cron: Annotated[str, Meta(max_length=500)] | None = None  # None runs only when asked
    timezone: str | None = None  # None is the machine's
    window: str = "24h"
    agent: str | None = None
    formats: Annotated[tuple[Format, ...], Meta(min_length=1)] = ("json", "html")
    folder: Annotated[str, Meta(pattern=r"^[^\x00]+\Z")] | None = None
    keep: Annotated[int, Meta(ge=1, le=10_000)] = 30
    portable: bool = True

    def __post_init__(self) -> None:
        from cronsim import CronSimError

        if not re.fullmatch(r"\w[\w.-]*", self.name):
            raise ValueError("`name` begins file names, so it takes only letters, digits and _.-")
        if milliseconds_in(self.window) is None:
            raise ValueError("`window` is not a span such as 90m, 24h or 7d")
        try:
            self.zone()
        except (LookupError, ValueError, OSError):
            problem = "is not" if self.timezone else "is needed, as this machine's is not"
            raise ValueError(f"`timezone` {problem} a known zone such as Europe/Berlin") from None
        if self.cron is None:
            return
        advice = 'It takes five fields, such as "0 9 * * MON", or a word such as "@daily"'
        if len(self._fields().split()) != 5:
            raise ValueError(f"`cron` has the wrong number of fields. {advice}")
        try:
            never = self.next_after(0) is None
        except (CronSimError, TypeError, AssertionError) as error:
            raise ValueError(f"`cron` is not valid: {error}. {advice}") from None
        if never:
            raise ValueError("`cron` names a day that never comes")

    def zone(self) -> tzinfo:
        from zoneinfo import ZoneInfo

        if self.timezone is not None:
            return ZoneInfo(self.timezone)
        import tzlocal

        return ZoneInfo(tzlocal.get_localzone_name() or "UTC")

    def next_after(self, at: int) -> int | None:
        """The first time that it is due after this one, if there is any."""
        from cronsim import CronSim

        if self.cron is None:
            return None
        times = CronSim(self._fields(), datetime.fromtimestamp(at // 1000, self.zone()))
        # In the hour that repeats as summer time ends, cronsim can answer with the first pass.
        return next((due for time in times if (due := int(time.timestamp()) * 1000) > at), None)

    def _fields(self) -> str:
        cron = (self.cron or "").strip()
        return _NICKNAMES.get(cron.lower(), cron)


def check_names(schedules: list[Schedule]) -> None:
    """A name is what tells a schedule's files and record from another's, on any file system."""
    seen = set()
    for schedule in schedules:
        if schedule.name.casefold() in seen:
            raise ValueError(f"`schedules` has two entries named {schedule.name}")
        seen.add(schedule.name.casefold())
