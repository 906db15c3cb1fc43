"""The `usage` report, as `--json` prints it. None is a missing figure; a flag says why."""

from typing import Literal

from msgspec import Struct

from agentteam.core.model.quality import Flag
from agentteam.reports.analysis.model import *  # noqa: F403

Grouping = Literal[
    "hour", "day", "week", "month", "agent", "runtime", "model", "origin", "host"
]  # fmt: skip


class _Model(Struct, kw_only=True, rename="camel"):
    pass


class UsageMeasures(_Model, kw_only=True):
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


class UsageReport(_Model, kw_only=True):
    by: list[Grouping]
    timezone: str
    since: str | None
    until: str | None
    # Each has the `by` keys, the keys of UsageMeasures, and `limited`: its lower-bound keys.
    rows: list[dict[str, str | int | float | list[str] | None]]
    totals: UsageMeasures
    data_quality: list[Flag]
