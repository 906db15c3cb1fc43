"""One entry of `schedules:` in tsdb.yaml."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Annotated, Literal

from annotated_types import Interval, MaxLen, MinLen

from agentteam.core.clock import milliseconds_in
from agentteam.core.errors import FieldError
from agentteam.core.zone import local_zone

from .section import Path, Section, WholeNumber, matching

Format = Literal["json", "markdown", "csv", "html"]
ScheduleGrouping = Literal[
    "hour", "day", "week", "month", "agent", "runtime", "model", "origin", "host", "user", "team"
]  # fmt: skip

_NAMELESS = ("hour", "day", "week", "month", "origin")
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@dataclass(frozen=True, kw_only=True)
class Schedule(Section):
    """A report that the daemon writes to files at set times."""

    name: Annotated[
        str,
        MaxLen(48),
        matching(r"\w[\w.-]*", "begins file names, so it takes only letters, digits and _.-"),
    ]
    cron: Annotated[str, MaxLen(500)] | None = None  # None runs only when asked
    timezone: str | None = None  # None is the machine's
    window: str = "24h"
    agent: str | None = None
    host: Annotated[str, MinLen(1)] | None = None  # as `usage --host`; None is this host
    by: Annotated[tuple[ScheduleGrouping, ...], MinLen(1)] | None = None
    formats: Annotated[tuple[Format, ...], MinLen(1)] = ("json", "html")
    folder: Path | None = None
    keep: Annotated[WholeNumber, Interval(ge=1, le=10_000)] = 30
    portable: bool = True

    def __post_init__(self) -> None:
        if milliseconds_in(self.window) is None:
            raise FieldError("window", "is not a span such as 90m, 24h or 7d")
        try:
            self.zone()
        except (LookupError, ValueError, OSError):
            problem = "is not" if self.timezone else "is needed, as this machine's is not"
            raise FieldError("timezone", f"{problem} a known zone such as Europe/Berlin") from None
        if self.cron is not None:
            self._check_cron()
        if self.portable and (names := [key for key in self.by or () if key not in _NAMELESS]):
            raise FieldError("by", f"{names[0]} would show names, so it needs `portable: false`")

    def _check_cron(self) -> None:
        from cronsim import CronSimError

        advice = 'It takes five fields, such as "0 9 * * MON", or a word such as "@daily"'
        if len(self._cron_fields().split()) != 5:
            raise FieldError("cron", f"has the wrong number of fields. {advice}")
        try:
            never = self.next_after(0) is None
        except (CronSimError, TypeError, AssertionError) as error:
            raise FieldError("cron", f"is not valid: {error}. {advice}") from None
        if never:
            raise FieldError("cron", "names a day that never comes")

    def zone(self) -> tzinfo:
        """The time zone of `cron`, and of the report's days."""
        from zoneinfo import ZoneInfo

        if (name := local_zone() if self.timezone is None else self.timezone) is None:
            raise LookupError("this machine's time zone has no name")
        return ZoneInfo(name)

    def next_after(self, at: int) -> int | None:
        """The first time after `at` at which the report is due, or None if it never is."""
        from cronsim import CronSim

        if self.cron is None:
            return None
        times = CronSim(self._cron_fields(), datetime.fromtimestamp(at // 1000, self.zone()))
        # In the hour that repeats as summer time ends, cronsim can answer with the first pass.
        return next((due for time in times if (due := int(time.timestamp()) * 1000) > at), None)

    def _cron_fields(self) -> str:
        cron = (self.cron or "").strip()
        return _NICKNAMES.get(cron.lower(), cron)
