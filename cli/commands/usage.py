"""Show totals and cost, by period, project, runtime, model, session, branch and more.

It covers the last 30 days unless you give a range. Sessions, branches, sub-agent types and tickets
are read from the logs; what those no longer hold is one row, `(no log)`. `project` is
another name for `agent`.
"""

from typing import Annotated, Any, get_args

from typer import Context, Option

from agentteam.cli import options
from agentteam.cli.console import console_of
from agentteam.core.errors import InputError
from agentteam.reports.usage.model import Grouping, UsageRequest

EXAMPLE = """\
agentteam token usage --by day,agent --since 7d
agentteam token usage --all --by month,model --csv"""
_GROUPINGS = ", ".join(get_args(Grouping))


def command(
    ctx: Context,
    by: Annotated[str, Option(metavar="KEYS", help=f"any of {_GROUPINGS}")] = "day",
    since: options.Since = None,
    until: options.Until = None,
    all_history: options.AllHistory = False,
    timezone: options.Timezone = None,
    agent: options.Agent = None,
    runtime: options.Runtime = None,
    model: options.Model = None,
    host: Annotated[
        str | None,
        Option(metavar="LABELS", help="other hosts on a shared server, as a,b; or `all`"),
    ] = None,
    as_json: options.Json = False,
    as_csv: options.Csv = False,
) -> None:
    from agentteam.daemon.operations import USAGE
    from agentteam.reports.render.views.usage import usage_document, usage_sheet

    console = console_of(ctx)
    options.at_most_one(json=as_json, csv=as_csv)
    request = UsageRequest(by=_groupings(by), host=host, **options.range_fields(ctx))
    report = console.ask(USAGE, request)
    if as_json:
        console.print_json(report)
    elif as_csv:
        console.print_csv(usage_sheet(report), report.data_quality)
    else:
        console.show(usage_document(report))


def _groupings(text: str) -> list[Any]:
    keys = [key for part in text.split(",") if (key := part.strip().lower())]
    keys = ["agent" if key == "project" else key for key in keys]
    if unknown := [key for key in keys if key not in get_args(Grouping)]:
        raise InputError(f"--by: {unknown[0]!r} is not one of {_GROUPINGS}")
    return keys
