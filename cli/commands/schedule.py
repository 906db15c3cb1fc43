"""List the reports that tsdb.yaml schedules, or write them now."""

import argparse
import json
import sys

from agentteam.cli.output import ask, print_json
from agentteam.core.errors import InputError
from agentteam.core.home.paths import config_file, state_folder
from agentteam.core.text import printable

EXAMPLE = "agentteam token schedule run weekly"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=("list", "run"),
        default="list",
        help="`list` shows each one's last result; `run` writes now and prints the files' paths",
    )
    parser.add_argument("name", nargs="?", metavar="NAME", help="the one to run; all by default")
    parser.add_argument("--json", action="store_true", help="print the results of `run` as JSON")


def run(args: argparse.Namespace) -> int:
    return _run(args) if args.action == "run" else _list(args)


def _list(args: argparse.Namespace) -> int:
    from agentteam.config.settings import load_settings
    from agentteam.daemon.schedules.runner import last_results

    if args.name is not None or args.json:
        raise InputError("NAME and --json go with `schedule run`.")
    folder = state_folder()
    schedules = load_settings(config_file(folder)).schedules
    if not schedules:
        print(f"There are no `schedules` in {config_file(folder)}.", file=sys.stderr)
    for line in last_results(folder, schedules):
        print(line)
    return 0


def _run(args: argparse.Namespace) -> int:
    answer = ask("schedule", {"name": args.name}, args)
    results = json.loads(answer)["results"]
    if args.json:
        print_json(answer)
    else:
        for path in (path for result in results for path in result["files"]):
            print(printable(path))
    failed = [result for result in results if result["error"] is not None]
    for result in failed:
        print(printable(f"{result['name']} failed: {result['error']}"), file=sys.stderr)
    return 1 if failed else 0
