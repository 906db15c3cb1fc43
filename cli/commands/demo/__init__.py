"""Write sample logs and launches into a scratch home, and run the real pipeline on them.

Your own logs and state are not touched.
"""

import os
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from agentteam.cli import app, options
from agentteam.cli.commands.ui import serve_here
from agentteam.cli.console import Console, console_of
from agentteam.core.clock import now
from agentteam.core.home.switch import Switch
from agentteam.daemon.page.sample import mark_as_sample
from agentteam.runtimes import environment

from .logs import write_demo

EXAMPLE = """\
agentteam token demo
agentteam token demo --ui"""


def command(
    ctx: Context,
    as_json: Annotated[bool, Option("--json", help="print the analysis as JSON")] = False,
    ui: Annotated[bool, Option("--ui", help="open the dashboard, until Ctrl-C")] = False,
    no_browser: Annotated[
        bool, Option("--no-browser", help="with --ui, only print the link")
    ] = False,
) -> int:
    console = console_of(ctx)
    options.at_most_one(json=as_json, ui=ui)
    desktop = None if no_browser else dict(os.environ)  # a browser needs the real home
    with tempfile.TemporaryDirectory(prefix="agentteam-demo-") as scratch:
        _move_into(Path(scratch))
        if ui:
            serve_here(desktop)
            return 0
        if as_json:
            return _show(console, "analyze", "--json")
        _show(console, "analyze")
        console.print()
        return _show(console, "usage", "--by", "agent,runtime", "--since", "14d")


def _move_into(scratch: Path) -> None:
    home, state = scratch / "home", scratch / "state"
    for name in (*environment.LOG_VARIABLES, "AGENTTEAM_CONFIG"):
        os.environ.pop(name, None)
    os.environ.update(HOME=str(home), AGENTTEAM_HOME=str(state))
    Switch.turn(str(state), on=True, now=now())
    mark_as_sample(str(state))
    write_demo(home, state, now())


def _show(console: Console, *arguments: str) -> int:
    console.note(f"On sample data: agentteam token {' '.join(arguments)}\n")
    return app.run(["token", *arguments, "--no-daemon"], console)
