"""Flags that several commands share, as annotations for their parameters."""

from typing import Annotated, Any

from typer import Context, Option

from agentteam.core.errors import InputError

from .console import console_of

Json = Annotated[bool, Option("--json", help="print JSON")]
Csv = Annotated[bool, Option("--csv", help="print CSV")]
Since = Annotated[
    str | None, Option(metavar="D", help="a date, a time, or a span such as 7d or 3mo")
]
Until = Annotated[str | None, Option(metavar="D", help="likewise; a date is included")]
AllHistory = Annotated[bool, Option("--all", help="all history")]
Timezone = Annotated[
    str | None, Option(metavar="TZ", help="such as Asia/Kathmandu (default: this machine's)")
]
Agent = Annotated[
    str | None,
    Option("--agent", "--project", metavar="NAME", help="only this project or named Agent"),
]
Runtime = Annotated[str | None, Option(metavar="NAME", help="only this runtime")]
Model = Annotated[str | None, Option(metavar="NAME", help="only this model")]
Branch = Annotated[str | None, Option(metavar="NAME", help="only calls made on this git branch")]
Yes = Annotated[bool, Option("--yes", "-y", help="do not ask first")]


def range_fields(ctx: Context) -> dict[str, Any]:
    """Return the fields of a `RangeRequest`, from the command's range and filter flags."""
    flags = ctx.params
    return {
        **{name: flags[name] for name in ("since", "until", "agent", "runtime", "model")},
        "all": flags["all_history"],
        "timezone": console_of(ctx).zone_name(flags["timezone"]),
    }


def at_most_one(**flags: object) -> None:
    """Refuse flags that exclude each other, as in `at_most_one(json=as_json, csv=as_csv)`."""
    given = [f"--{name.replace('_', '-')}" for name, value in flags.items() if value]
    if len(given) > 1:
        raise InputError(f"{given[0]} cannot be used with {given[1]}")
