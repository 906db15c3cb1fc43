"""List sessions, dearest first, each with its sub-agents included.

It covers the last 7 days unless you give a range. A session that reaches outside the range is
shown with its calls inside it.
"""

from typing import Annotated, Literal

from typer import Context, Option

from agentteam.cli import options
from agentteam.cli.console import console_of

EXAMPLE = """\
agentteam token sessions --since 2d
agentteam token sessions --all --search "login bug" --csv"""


def command(
    ctx: Context,
    sort: Annotated[Literal["cost", "time"], Option(help="dearest or latest first")] = "cost",
    search: Annotated[
        str | None, Option(metavar="TEXT", help="words of the title, project, branch or id")
    ] = None,
    limit: Annotated[
        int, Option(metavar="N", min=0, help="rows in the table; 0 for all, as JSON and CSV have")
    ] = 20,
    since: options.Since = None,
    until: options.Until = None,
    all_history: options.AllHistory = False,
    timezone: options.Timezone = None,
    agent: options.Agent = None,
    runtime: options.Runtime = None,
    model: options.Model = None,
    branch: options.Branch = None,
    as_json: options.Json = False,
    as_csv: options.Csv = False,
) -> None:
    from agentteam.daemon.operations import SESSIONS
    from agentteam.reports.explain.model import SessionsRequest
    from agentteam.reports.render.views.sessions import sessions_document, sessions_sheet

    console = console_of(ctx)
    options.at_most_one(json=as_json, csv=as_csv)
    request = SessionsRequest(sort=sort, search=search, branch=branch, **options.range_fields(ctx))
    report = console.ask(SESSIONS, request)
    if as_json:
        console.print_json(report)
    elif as_csv:
        console.print_csv(sessions_sheet(report), report.data_quality)
    else:
        console.show(sessions_document(report, limit or None))
