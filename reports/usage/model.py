"""What `usage` can be asked for, and its report as `--json` prints it."""

from typing import Literal

from msgspec import Struct, field

from agentteam.core.model.quality import Flag

Grouping = Literal[
    "hour", "day", "week", "month", "agent", "runtime", "model", "origin", "host", "user", "team",
    "session", "branch", "subagent", "ticket",
]  # fmt: skip
# These are read from the logs when asked. Their values may be shown, but never saved (E8).
LOG_GROUPINGS = ("session", "branch", "subagent", "ticket")
# A row has the `by` keys and the keys of UsageTotals. Grouped by Agent, it also has `folder`.
Row = dict[str, str | int | float | list[str] | None]


class RangeRequest(Struct, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """The range and filters that `usage`, `explain` and `sessions` share.

    `since` and `until` are dates (both included), times, or spans back from now such as 7d.
    """

    since: str | None = None
    until: str | None = None
    all: bool = False
    timezone: str = "UTC"
    agent: str | None = None
    runtime: str | None = None
    model: str | None = None


class UsageRequest(RangeRequest, kw_only=True):
    """Asks for the totals of a range, grouped `by` some keys."""

    by: list[Grouping] = field(default_factory=lambda: ["day"])
    host: str | None = None  # host labels, with commas between, or `all`; this machine by default


class UsageMeasures(Struct, kw_only=True, rename="camel"):
    """The figures of a row. None is a missing figure, and a flag says why."""

    input: int | None
    uncached_input: int | None
    cache_read: int | None
    cache_write: int | None
    output: int | None
    total: int | None
    cache_hit_rate: float | None
    calls: int | None  # calls that a log lists one by one, with or without an id
    input_per_call: float | None
    cost_usd: float | None


class UsageTotals(UsageMeasures, kw_only=True):
    """The figures of the whole report, and which of them are inexact."""

    limited: list[str] = []  # each is a lower bound, unless it is also `approximate`
    approximate: list[str] = []  # each may be too high or too low


class HostSummary(Struct, rename="camel"):
    """One machine of a team. A machine that was last seen long ago may have unsent usage."""

    host: str
    user: str | None
    team: str | None
    last_seen_at: str


class UsageReport(Struct, kw_only=True, rename="camel"):
    """Tokens and cost in a range, by the groupings that were asked for."""

    by: list[Grouping]
    timezone: str
    since: str | None
    until: str | None
    rows: list[Row]
    totals: UsageTotals
    data_quality: list[Flag]
    hosts: list[HostSummary] = []  # only in a report that asks for other hosts
