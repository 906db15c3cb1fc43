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
from .sessions import Session

EXAMPLE = """\
agentteam token demo
agentteam token demo --ui"""


def command(
    ctx: Context,
    as_json: Annotated[bool, Option("--json", help="print `analyze --json` instead")] = False,
    ui: Annotated[bool, Option("--ui", help="open the dashboard, until Ctrl-C")] = False,
    no_browser: Annotated[
        bool, Option("--no-browser", help="with --ui, only print the link")
    ] = False,
) -> int:
    console = console_of(ctx)
    options.at_most_one(json=as_json, ui=ui)
    desktop = None if no_browser else dict(os.environ)  # a browser needs the real home
    with tempfile.TemporaryDirectory(prefix="agentteam-demo-") as scratch:
        sessions = _move_into(Path(scratch))
        if ui:
            serve_here(desktop)
            return 0
        if as_json:
            return _show(console, "analyze", "--json")
        _show(console, "explain")
        console.print()
        longest = max(sessions, key=lambda session: len(session.calls))
        return _show(console, "explain", "--session", longest.id[:8])


def _move_into(scratch: Path) -> list[Session]:
    """Make a scratch folder this process's home and state, and write the sample sessions there."""
    home, state = scratch / "home", scratch / "state"
    for name in (*environment.LOG_VARIABLES, "AGENTTEAM_CONFIG"):
        os.environ.pop(name, None)
    os.environ.update(HOME=str(home), AGENTTEAM_HOME=str(state))
    Switch.turn(str(state), on=True, now=now())
    mark_as_sample(str(state))
    return write_demo(home, state, now())


def _show(console: Console, *arguments: str) -> int:
    console.note(f"On sample data: agentteam token {' '.join(arguments)}\n")
    return app.run(["token", *arguments, "--no-daemon"], console)
