"""The settings in tsdb.yaml, and the function that loads them."""

import os
import re
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, get_args

from annotated_types import Interval, MaxLen, MinLen

from agentteam.core import limits
from agentteam.core.errors import InputError

from .backend import BackendSettings
from .budgets import Budget
from .schedules import Schedule
from .section import (
    Name,
    OrNull,
    Path,
    RuntimeName,
    Section,
    Validator,
    WholeNumber,
    lower_case,
    matching,
)

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


_MOST_BUDGETS = limits.BUDGETS  # in `Settings`, `limits` is a field
_Positive = Annotated[WholeNumber, Interval(gt=0, le=10**9)]
_Rate = Annotated[float, Interval(ge=0, le=10**6)]
_Host = Annotated[str, matching(r"[\w.-]{1,64}", "takes up to 64 letters, digits and _.-")]


@dataclass(frozen=True, kw_only=True)
class PriceOverride(Section):
    """US dollars per million tokens. A cache rate that is left out equals `input`."""

    input: _Rate
    output: _Rate
    cache_read: OrNull[_Rate] = None
    cache_write: OrNull[_Rate] = None
    cache_write_1h: OrNull[_Rate] = None


@dataclass(frozen=True, kw_only=True)
class Prices(Section):
    """The user's own prices, by model name. An alias prices one model as another."""

    aliases: dict[str, str] = field(default_factory=dict)
    overrides: dict[str, PriceOverride] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Limits(Section):
    """The limits that a user can change. `core.limits` has the fixed ones."""

    agents: _Positive = 2000
    models: _Positive = 500
    query_points: _Positive = 2_000_000


@dataclass(frozen=True, kw_only=True)
class Retention(Section):
    """How long totals are kept. None keeps them forever."""

    totals_days: OrNull[Annotated[WholeNumber, Interval(ge=8, le=36_500)]] = None


def _distinct(entries: list[Schedule | Budget]) -> list[Schedule | Budget]:
    """Refuse a repeated name. A schedule's begins its file names, and some systems ignore case."""
    seen = set()
    for entry in entries:
        if entry.name.casefold() in seen:
            raise ValueError(f"has two entries named {entry.name}")
        seen.add(entry.name.casefold())
    return entries


def _compiled(pattern: object) -> object:
    try:
        return re.compile(pattern) if isinstance(pattern, str) else pattern
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a valid regular expression: {error}") from None


@dataclass(frozen=True, kw_only=True)
class Settings(BackendSettings):
    """The whole of tsdb.yaml. docs/configuration.md describes each key."""

    host: _Host | None = None
    user: Name | None = None
    team: Name | None = None
    port: Annotated[WholeNumber, Interval(ge=0, le=65_535)] = 0
    sources: dict[RuntimeName, list[Path]] = field(default_factory=dict)
    projects: dict[Annotated[str, MinLen(1)], Name] = field(default_factory=dict)
    week_start: Annotated[Weekday, Validator(lower_case, before=True)] = "monday"
    tickets: Annotated[re.Pattern[str], Validator(_compiled, before=True)] | None = None
    prices: Prices = Prices()
    limits: Limits = Limits()
    retention: Retention = Retention()
    schedules: Annotated[list[Schedule], Validator(_distinct)] = field(default_factory=list)
    budgets: Annotated[list[Budget], MaxLen(_MOST_BUDGETS), Validator(_distinct)] = field(
        default_factory=list
    )

    @property
    def first_weekday(self) -> int:
        """`week_start` as `date.weekday` counts days: Monday is 0."""
        return get_args(Weekday).index(self.week_start)

    def ticket_of(self, branch: str) -> str | None:
        """The ticket that a branch names: the first group of `tickets`, or else its whole match."""
        found = self.tickets.search(branch) if self.tickets else None
        return (next(filter(None, found.groups()), found[0]) or None) if found else None


def load_settings(path: str, *, required: bool = False) -> Settings:
    """Read a settings file. A missing file gives the defaults, unless it is `required`.

    Raises InputError, which names the line and the field, and never quotes a value.
    """
    try:
        with open(path, "rb") as file:
            content = file.read(limits.SETTINGS_BYTES + 1)
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not required:
            return Settings()
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > limits.SETTINGS_BYTES:
        raise InputError(f"{path}: larger than {limits.SETTINGS_BYTES >> 20} MiB")

    from .yaml_file import YamlFile  # most users have no file, and need not wait for its readers

    settings = YamlFile(path, content).validated(Settings)
    # Like the file's other paths, these must not depend on the folder that a process is in.
    beside = os.path.dirname(os.path.abspath(path))
    sources = {
        runtime: [os.path.join(beside, os.path.expanduser(folder)) for folder in folders]
        for runtime, folders in settings.sources.items()
    }
    return replace(settings, sources=sources)
