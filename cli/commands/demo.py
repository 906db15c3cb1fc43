"""Write sample logs and launches into a scratch home, and run the real pipeline on them.

Your own logs and state are not touched.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from agentteam.cli.main import build_parser
from agentteam.core.clock import now
from agentteam.core.home.switch import Switch
from agentteam.runtimes import environment

from .demo_logs import write_demo
from .ui import serve_here

EXAMPLE = """\
agentteam token demo
agentteam token demo --ui"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print the analysis as JSON")
    output.add_argument("--ui", action="store_true", help="open the dashboard, until Ctrl-C")
    parser.add_argument("--no-browser", action="store_true", help="with --ui, only print the link")


def run(args: argparse.Namespace) -> int:
    desktop = None if args.no_browser else dict(os.environ)  # a browser needs the real home
    with tempfile.TemporaryDirectory(prefix="agentteam-demo-") as scratch:
        _move_into(Path(scratch))
        if args.ui:
            serve_here(desktop)
            return 0
        if args.json:
            return _command("analyze", "--json")
        _command("analyze")
        print()
        return _command("usage", "--by", "agent,runtime", "--since", "14d")


def _move_into(scratch: Path) -> None:
    home, state = scratch / "home", scratch / "state"
    for name in (*environment.LOG_VARIABLES, "AGENTTEAM_CONFIG"):
        os.environ.pop(name, None)
    os.environ.update(HOME=str(home), AGENTTEAM_HOME=str(state))
    Switch.turn(str(state), on=True, now=now())
    write_demo(home, state, now())


def _command(name: str, *flags: str) -> int:
    print(f"On sample data: agentteam token {' '.join([name, *flags])}\n", file=sys.stderr)
    args = build_parser([name]).parse_args(["token", name, *flags, "--no-daemon"])
    status: int = args.handler(args)
    sys.stdout.flush()
    return status
