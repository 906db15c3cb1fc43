"""Record every launch of a runtime through its own hooks or plugin, with no wrapper.

The change is shown first. At a terminal, it is made only once you agree.
"""

import difflib
import sys
from typing import Annotated

from typer import Argument, Context, Option

from agentteam.cli import options
from agentteam.cli.console import console_of
from agentteam.core.errors import InputError
from agentteam.core.home.paths import state_folder
from agentteam.runtimes.launch.setup import Change, plan
from agentteam.runtimes.launch.start import say
from agentteam.runtimes.opencode.launch import has_plugin_sdk
from agentteam.runtimes.registry import RUNTIMES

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


def command(
    ctx: Context,
    runtime: Annotated[
        str,
        Argument(
            metavar="RUNTIME", help=", ".join(RUNTIMES), autocompletion=lambda: list(RUNTIMES)
        ),
    ],
    remove: Annotated[bool, Option("--remove", help="undo it")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="only show the change")] = False,
    yes: options.Yes = False,
) -> int:
    if runtime not in RUNTIMES:
        raise InputError(f"{runtime!r} is not one of {', '.join(RUNTIMES)}")
    folder = state_folder()
    change = plan(runtime, folder, remove=remove)
    if change.after == change.before:
        say(f"{runtime} is {'not' if remove else 'already'} set up; nothing to change.")
    else:
        print(_difference(change), flush=True)
        if dry_run:
            return 0
        if not yes and sys.stdin.isatty() and not console_of(ctx).confirm("Make this change?"):
            say("nothing was changed.")
            return 1
        change.apply()
        effect = "no longer recorded" if remove else "recorded from now on"
        say(f"changed {change.path}. New launches of {runtime} are {effect}.")
    if not remove and not dry_run:
        if runtime == "codex":
            say(_CODEX_NOTE)
        elif runtime == "opencode" and not has_plugin_sdk():
            say(_OPENCODE_NOTE)
        ask_for_detail(folder)
    return 0


def _difference(change: Change) -> str:
    before, after = ((text or "").splitlines() for text in (change.before, change.after))
    name = str(change.path)
    # No context lines: the neighbours of a hook may be the user's keys.
    return "\n".join(difflib.unified_diff(before, after, name, name, n=0, lineterm=""))
