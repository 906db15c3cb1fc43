"""Print the JSON Schema of a portable report, a comparison or an event."""

from typing import Annotated, Literal

from typer import Argument, Context

from agentteam.cli.console import console_of

EXAMPLE = "agentteam token schema events > events.schema.json"


def command(
    ctx: Context,
    name: Annotated[
        Literal["analysis", "comparison", "events"],
        Argument(metavar="FORMAT", help="analysis, comparison or events"),
    ],
) -> None:
    from agentteam.reports.portable.schemas import json_schema

    console_of(ctx).write(json_schema(name))
