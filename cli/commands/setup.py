"""Record every launch of a runtime through its own hooks or plugin, with no wrapper.

The change is shown first. At a terminal, it is made only once you agree.
"""

import argparse
import difflib
import sys

from agentteam.core.home.paths import state_folder
from agentteam.runtimes.launch.setup import Change, plan
from agentteam.runtimes.launch.start import RUNTIMES, say
from agentteam.runtimes.opencode.launch import has_plugin_sdk

from .run import ask_for_detail

EXAMPLE = "agentteam token setup claude"

_CODEX_NOTE = (
    "Codex runs these hooks only once you trust them: start `codex` and review them when it asks. "
    "Its terminal UI normally runs in a shared server, which cannot tell launches apart; start it "
    "as `codex --no-daemon` or with `agentteam token run` to get a Run."
)
_OPENCODE_NOTE = (
    "With any plugin, OpenCode waits at its start until it has fetched its plugin package. "
    "If it cannot reach npm, remove this and use `agentteam token run`."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runtime", choices=RUNTIMES, metavar="RUNTIME", help=", ".join(RUNTIMES))
    parser.add_argument("--remove", action="store_true", help="undo it")
    parser.add_argument("--dry-run", action="store_true", help="only show the change")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")


def run(args: argparse.Namespace) -> int:
    folder = state_folder()
    change = plan(args.runtime, folder, remove=args.remove)
    if change.after == change.before:
        say(f"{args.runtime} is {'not' if args.remove else 'already'} set up; nothing to change.")
    else:
        print(_difference(change), flush=True)
        if args.dry_run:
            return 0
        if not args.yes and sys.stdin.isatty() and not _agreed():
            say("nothing was changed.")
            return 1
        change.apply()
        effect = "no longer recorded" if args.remove else "recorded from now on"
        say(f"changed {change.path}. New launches of {args.runtime} are {effect}.")
    if not args.remove and not args.dry_run:
        if args.runtime == "codex":
            say(_CODEX_NOTE)
        elif args.runtime == "opencode" and not has_plugin_sdk():
            say(_OPENCODE_NOTE)
        ask_for_detail(folder)
    return 0


def _difference(change: Change) -> str:
    before, after = ((text or "").splitlines() for text in (change.before, change.after))
    name = str(change.path)
    # No context lines: the neighbours of a hook may be the user's keys.
    return "\n".join(difflib.unified_diff(before, after, name, name, n=0, lineterm=""))


def _agreed() -> bool:
    print("Make this change? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
