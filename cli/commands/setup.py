"""Record every launch of a runtime through its own hooks or plugin, with no wrapper.

With `--statusline`, it adds a line to Claude Code's status bar instead, below any that you have.
The change is shown first. At a terminal, it is made only once you agree.
"""

import os
import sys
from contextlib import suppress
from typing import Annotated

from typer import Argument, Context, Option

from agentteam.cli import options
from agentteam.cli.console import console_of
from agentteam.core.errors import InputError
from agentteam.core.home.paths import state_folder
from agentteam.runtimes.launch.setup.changes import plan_removal, plan_setup
from agentteam.runtimes.launch.setup.target import targets
from agentteam.runtimes.launch.start import say
from agentteam.runtimes.launch.waking import uninstalled_mark

from .run import ask_for_detail

EXAMPLE = """\
agentteam token setup claude
agentteam token setup claude --statusline"""
_TARGETS = targets()
_NAMES = ", ".join(_TARGETS)

DryRun = Annotated[bool, Option("--dry-run", help="only show the change")]


def command(
    ctx: Context,
    runtime: Annotated[
        str, Argument(metavar="RUNTIME", help=_NAMES, autocompletion=lambda: list(_TARGETS))
    ],
    statusline: Annotated[
        bool, Option("--statusline", help="only the status line, for claude")
    ] = False,
    remove: Annotated[bool, Option("--remove", help="undo it")] = False,
    dry_run: DryRun = False,
    yes: options.Yes = False,
) -> int:
    if not (target := _TARGETS.get(runtime)):
        raise InputError(f"{runtime!r} cannot be set up. Choose one of {_NAMES}")
    if statusline and not target.status_line:
        raise InputError(f"{target.spec.title} has no status line that a command can fill")
    folder, only = state_folder(), target.status_line if statusline else None
    if remove:
        change = plan_removal(target, folder, target.path(os.environ), only)
    else:
        change = plan_setup(target, folder, os.environ, only)
    if change.is_needed:
        print(change.difference(), flush=True)
        if dry_run:
            return 0
        if not yes and not is_agreed(ctx):
            return 1
        change.apply()
        effect = "no longer recorded" if remove else "recorded from now on"
        outcome = f"New launches of {runtime} are {effect}."
        if statusline:
            outcome = f"The status line is {'removed' if remove else 'added'}."
        say(f"changed {change.path}. {outcome}")
    else:
        subject = "the status line" if statusline else runtime
        say(f"{subject} is {'not' if remove else 'already'} set up; nothing to change.")
    if not remove and not dry_run:
        with suppress(OSError):
            os.unlink(uninstalled_mark(folder))
        if not statusline:
            for note in target.notes(os.environ):
                say(note)
            ask_for_detail(folder)
    return 0


def is_agreed(ctx: Context) -> bool:
    """Ask whether to make the change that was shown, if there is a terminal to ask at."""
    if sys.stdin.isatty() and not console_of(ctx).confirm("Make this change?"):
        say("nothing was changed.")
        return False
    return True
