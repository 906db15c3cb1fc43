"""One entry of `budgets:` in tsdb.yaml."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Interval, MinLen

from .section import Name, RuntimeName, Section, Validator, lower_case, matching


def _known_zone(name: str) -> str:
    from zoneinfo import ZoneInfo

    try:
        ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        raise ValueError("is not a known zone such as Europe/Berlin") from None
    return name


def _words(command: object) -> object:
    if isinstance(command, str):
        raise ValueError(
            "should be a list such as [notify-send, Tokens], since no shell splits it into words"
        )
    return command


_Argument = Annotated[str, matching(r"[^\x00]*", "cannot hold a NUL character")]


@dataclass(frozen=True, kw_only=True)
class Budget(Section):
    """An amount that may be spent in each calendar period. Its filters narrow it together."""

    name: Name
    usd: Annotated[float, Interval(ge=0.01, le=10**9)]
    period: Annotated[Literal["day", "week", "month"], Validator(lower_case, before=True)]
    timezone: Annotated[str, Validator(_known_zone)] | None = None  # None is the machine's
    agent: Name | None = None
    runtime: RuntimeName | None = None
    user: Name | None = None
    team: Name | None = None
    host: Name | None = None  # as `usage --host`
    notify: Annotated[tuple[_Argument, ...], Validator(_words, before=True), MinLen(1)] | None = (
        None
    )

    @property
    def hosts(self) -> str | None:
        """The hosts that it covers, as `usage --host` names them. None is this machine."""
        return self.host or ("all" if self.user or self.team else None)
