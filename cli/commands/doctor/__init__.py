"""Show which logs were found, what was skipped and why, and the state of the collector.

It also shows the calls that each runtime never logs, which entry prices each model, each project's
folder, and hooks that no longer work.
"""

from typer import Context

from agentteam.cli import options
from agentteam.cli.console import console_of

EXAMPLE = "agentteam token doctor"


def command(ctx: Context, as_json: options.Json = False) -> None:
    from agentteam.daemon.operations import DOCTOR
    from agentteam.daemon.operations.operation import Nothing

    from .view import doctor_document

    console = console_of(ctx)
    diagnosis = console.ask(DOCTOR, Nothing())
    if as_json:
        console.print_json(diagnosis)
    else:
        console.show(doctor_document(diagnosis))
