"""Delete the stored detail, or everything, from the state and from the TSDB.

`detail` deletes Runs, sessions and ledgers, and turns detailed collection off; the totals stay.
`all` also deletes this host's totals, the key and the state. It keeps tsdb.yaml, saved reports
and the runtimes' own logs, which the next command reads again.
"""

import argparse
import shutil
import sys
from contextlib import nullcontext
from pathlib import Path

from agentteam.cli.output import ask
from agentteam.core.errors import InputError
from agentteam.core.home.paths import state_folder
from agentteam.daemon.client import address, calls

EXAMPLE = "agentteam token erase detail --yes"
# Named one by one: the state folder may be one in which the user keeps other things.
_DETAIL = ("names", "*.sqlite.damaged-*")
_EVERYTHING = (
    *_DETAIL,
    *("state.sqlite*", "tsdb.sqlite*", "key", "switch.json", "spool", "schedules"),
    *("daemon.json", "daemon.log", "daemon.token", "metrics.token"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", choices=("detail", "all"))
    parser.add_argument("--yes", action="store_true", help="do not ask first")


def run(args: argparse.Namespace) -> int:
    folder, everything = state_folder(), args.what == "all"
    lost = "all totals, also those whose logs are gone," if everything else "every Run"
    if not args.yes:
        if not sys.stdin.isatty():
            raise InputError(f"this deletes {lost} for good; add --yes to confirm")
        print(f"Delete {lost} for good? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            return 1
    ask("erase", {"totals": everything}, args)
    if everything:
        with address.lock(folder, "start", wait=True) or nullcontext():
            if running := address.find(folder):
                calls.stop(running)
            with address.lock(folder, "state", wait=True) or nullcontext():
                _remove(folder, _EVERYTHING)
    else:
        _remove(folder, _DETAIL)
    print("agentteam: erased", file=sys.stderr)
    return 0


def _remove(folder: str, patterns: tuple[str, ...]) -> None:
    for path in [path for pattern in patterns for path in Path(folder).glob(pattern)]:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
