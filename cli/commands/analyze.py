"""Show where the input went: many calls or large ones, and which context blocks rode along.

Run by a person, it turns detailed collection on. Detail is kept for seven days.

The flags from --case on declare a Run's controls for `compare`, and need --run. Give both sides
the same. Their text is hashed.
"""

from typing import Annotated

from typer import Context, Option

from agentteam.cli import options
from agentteam.cli.console import console_of

from . import exporting

EXAMPLE = """\
agentteam token analyze --window 7d
agentteam token analyze --run last --export before.json"""


def command(
    ctx: Context,
    window: Annotated[str, Option(metavar="SPAN", help="such as 90m, 24h or 7d")] = "24h",
    agent: options.Agent = None,
    run: Annotated[
        str | None,
        Option(
            metavar="REF", help="only this Run; `last` is the latest, `current` the caller's own"
        ),
    ] = None,
    stop: Annotated[
        bool, Option("--stop", help="turn detailed collection off after the report")
    ] = False,
    as_json: options.Json = False,
    export: exporting.Export = None,
    case: exporting.Case = None,
    changed_variable: exporting.ChangedVariable = None,
    workspace: exporting.Workspace = None,
    tools: exporting.Tools = None,
    cache_state: exporting.CacheState = None,
    outcome: exporting.Outcome = None,
) -> None:
    from agentteam.daemon.operations import ANALYZE
    from agentteam.daemon.operations.reports import AnalyzeAndSwitch
    from agentteam.reports.render.views.analysis import analysis_document

    console = console_of(ctx)
    if export is not None:
        exporting.check_target(export)
    request = AnalyzeAndSwitch(
        window=window,
        agent=agent,
        run=run,
        declarations=exporting.declarations(ctx.params, has_run=bool(run)),
        switch="stop" if stop else "on",
    )
    report = console.ask(ANALYZE, request)
    if export is not None:
        exporting.write_export(console, report, export)
    if as_json:
        console.print_json(report)
    else:
        console.show(analysis_document(report))
