"""Start Claude Code, Codex, OpenCode or Kimi as a recorded launch.

The runtime takes over this process, so its terminal, signals and exit status are its own.
"""

import argparse
from contextlib import suppress

from agentteam.core import limits
from agentteam.core.clock import now
from agentteam.core.errors import InputError
from agentteam.core.home.paths import state_folder
from agentteam.core.home.switch import Switch
from agentteam.runtimes.environment import is_agent
from agentteam.runtimes.launch.start import RUNTIMES, say, start

EXAMPLE = 'agentteam token run --agent reviewer -- claude -p "Review the last commit"'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--agent", metavar="NAME", help="who owns the usage (default: the project's folder)"
    )
    parser.add_argument(
        "--runtime", choices=RUNTIMES, help="the runtime that COMMAND starts, if it is a wrapper"
    )
    parser.add_argument(
        "command_line", nargs=argparse.REMAINDER, metavar="-- COMMAND...", help="what to start"
    )


def run(args: argparse.Namespace) -> int:
    command = args.command_line[1:] if args.command_line[:1] == ["--"] else args.command_line
    if not command or not command[0]:
        raise InputError(f"give the command to start, as in: {EXAMPLE}")
    if args.agent is not None and not (
        args.agent.strip()
        and args.agent.isprintable()
        and len(args.agent) <= limits.LABEL_CHARACTERS
    ):
        raise InputError(f"--agent takes a name of 1 to {limits.LABEL_CHARACTERS} characters")
    folder = state_folder()
    ask_for_detail(folder)
    return start(folder, command, args.runtime, args.agent)


def ask_for_detail(folder: str) -> None:
    """Q7: asking for Runs turns detail on, unless a human turned it off or an agent asks (Q4)."""
    with suppress(OSError):  # a state folder that cannot be used is reported by what follows
        switch = Switch.read(folder)
        if switch.on:
            return
        if switch.explicitly_off or is_agent():
            who = "" if switch.explicitly_off else " and an agent cannot turn it on"
            say(
                f"detailed collection is off{who}, so no Run will be kept; the totals still "
                "count. A person's `agentteam token analyze` turns it on."
            )
            return
        Switch.turn(folder, on=True, now=now())
        say("detailed collection is now on. `agentteam token analyze --stop` turns it off.")
