"""Show where the money went, and what to change. Plain `agentteam token` runs this.

It reads the logs that are still on disk, and stores nothing from them. It covers the last 7 days
unless you give a range; a session or a Run is covered whole.
"""

from typing import Annotated

from typer import Context, Option

from agentteam.cli import options
from agentteam.cli.console import console_of

EXAMPLE = """\
agentteam token explain --since 30d --agent shop
agentteam token explain --session last"""


def command(
    ctx: Context,
    session: Annotated[
        str | None,
        Option(metavar="ID", help="one session: its id or a prefix, `last` or `current`"),
    ] = None,
    run: Annotated[
        str | None, Option(metavar="REF", help="one Run: its ref, `last` or `current`")
    ] = None,
    since: options.Since = None,
    until: options.Until = None,
    all_history: options.AllHistory = False,
    timezone: options.Timezone = None,
    agent: options.Agent = None,
    runtime: options.Runtime = None,
    model: options.Model = None,
    branch: options.Branch = None,
    findings: Annotated[
        bool, Option("--findings", help="list every change worth making, with its evidence")
    ] = False,
    as_json: options.Json = False,
    as_markdown: Annotated[
        bool, Option("--markdown", help="print Markdown, with no title, branch, file or command")
    ] = False,
) -> None:
    from agentteam.daemon.operations import EXPLAIN
    from agentteam.reports.explain.model import ExplainRequest
    from agentteam.reports.explain.privacy import without_session_text
    from agentteam.reports.render import markdown
    from agentteam.reports.render.views.explain import explain_document

    console = console_of(ctx)
    options.at_most_one(json=as_json, markdown=as_markdown)
    options.at_most_one(session=session, run=run)
    request = ExplainRequest(session=session, run=run, branch=branch, **options.range_fields(ctx))
    report = console.ask(EXPLAIN, request)
    if as_json:
        console.print_json(report)
    elif as_markdown:
        document = explain_document(without_session_text(report), findings_only=findings)
        console.write(markdown.as_markdown(document).encode())
    else:
        console.show(explain_document(report, findings_only=findings))
