"""Start a coding agent as a recorded launch.

The runtime takes over this process, so its terminal, signals and exit status are its own.
"""

import os
from collections.abc import Callable
from contextlib import suppress

from agentteam.core import limits
from agentteam.core.clock import now
from agentteam.core.errors import InputError
from agentteam.core.home.paths import state_folder
from agentteam.core.home.switch import Switch
from agentteam.runtimes.environment import is_agent
from agentteam.runtimes.launch.start import say, start
from agentteam.runtimes.launch.waking import NO_DAEMON
from agentteam.runtimes.registry import RUNTIMES

EXAMPLE = 'agentteam token run --agent reviewer -- claude -p "Review the last commit"'
CONTEXT_SETTINGS = {"allow_interspersed_args": False}  # flags after COMMAND are the runtime's


def main(arguments: list[str]) -> int | None:
    """Start the runtime without loading typer. Help and mistakes are left to typer."""
    words, values = list(arguments), {}
    while words and words[0].startswith("-") and (word := words.pop(0)) != "--":
        flag, has_value, value = word.partition("=")
        if flag in ("--agent", "--runtime") and (has_value or words):
            values[flag] = value if has_value else words.pop(0)
        elif word == "--no-daemon":
            os.environ[NO_DAEMON] = "1"  # for the launch's hooks
        else:
            return None
    return _launch(words, values.get("--runtime"), values.get("--agent"))


def make_command() -> Callable[..., int]:
    from typing import Annotated

    from typer import Argument, Option

    def command(
        words: Annotated[
            list[str] | None, Argument(metavar="-- COMMAND", help="what to start")
        ] = None,
        agent: Annotated[
            str | None,
            Option(metavar="NAME", help="who owns the usage (default: the project's folder)"),
        ] = None,
        runtime: Annotated[
            str | None,
            Option(
                metavar="|".join(RUNTIMES),
                help="the runtime that COMMAND starts, if it is a wrapper",
                autocompletion=lambda: list(RUNTIMES),
            ),
        ] = None,
    ) -> int:
        return _launch(words or [], runtime, agent)

    return command


def _launch(command: list[str], runtime: str | None, agent: str | None) -> int:
    if not command or not command[0]:
        raise InputError(f"give the command to start, as in: {EXAMPLE}")
    if runtime is not None and runtime not in RUNTIMES:
        raise InputError(f"--runtime: {runtime!r} is not one of {', '.join(RUNTIMES)}")
    if agent is not None and not (
        agent.strip() and agent.isprintable() and len(agent) <= limits.LABEL_CHARACTERS
    ):
        raise InputError(f"--agent takes a name of 1 to {limits.LABEL_CHARACTERS} characters")
    folder = state_folder()
    ask_for_detail(folder)
    return start(folder, command, runtime, agent)


def ask_for_detail(folder: str) -> None:
    """Turn detail on, unless a person turned it off (Q7) or an agent is asking (Q4)."""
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
