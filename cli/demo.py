"""Write sample logs and launches into a scratch home, and run the real pipeline on them.

Your own logs and state are not touched.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from ..evidence import caller
from ..evidence.clock import now
from ..evidence.switch import Switch
from .demo_logs import write_demo
from .main import build_parser

EXAMPLE = "agentteam token demo"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the analysis as JSON")


def run(args: argparse.Namespace) -> int:
    with tempfile.TemporaryDirectory(prefix="agentteam-demo-") as scratch:
        _move_into(Path(scratch))
        if args.json:
            return _command("analyze", "--json")
        _command("analyze")
        print()
        return _command("usage", "--by", "agent,runtime", "--since", "14d")


def _move_into(scratch: Path) -> None:
    home, state = scratch / "home", scratch / "state"
    for name in (*caller.LOG_VARIABLES, "AGENTTEAM_CONFIG"):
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
