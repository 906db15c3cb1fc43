"""Stop following a folder of logs, and take its usage out of the totals.

A folder is followed from the first time that a variable such as CLAUDE_CONFIG_DIR names it, and
`doctor` lists them. Calls that other logs hold too are kept, and so are the logs themselves. At a
terminal, it asks first.
"""

import os
import sys
from typing import Annotated

from typer import Argument, Context

from agentteam.cli import options
from agentteam.cli.console import console_of
from agentteam.core.errors import InputError
from agentteam.core.text import counted, printable

EXAMPLE = "agentteam token forget ~/other-claude"


def command(
    ctx: Context,
    folder: Annotated[str, Argument(metavar="FOLDER", help="a followed folder, or one above it")],
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> int:
    from agentteam.daemon.operations import FORGET
    from agentteam.daemon.operations.collection import ForgetRequest

    console = console_of(ctx)
    if not folder:  # as from an unset variable, which must not mean the working folder
        raise InputError("give the folder to forget")
    path = os.path.abspath(os.path.expanduser(folder))
    question = f"Take back all usage from {printable(path)}, also where its logs are gone?"
    if not yes and sys.stdin.isatty() and not console.confirm(question):
        return 1
    taken = console.ask(FORGET, ForgetRequest(path))
    if as_json:
        console.print_json(taken)
    else:
        console.note(
            f"agentteam: forgot {printable(', '.join(taken.folders) or path)}. That took back "
            f"{taken.input:,} input and {taken.output:,} output tokens, from "
            f"{counted(taken.sessions, 'session')}"
        )
    return 0
