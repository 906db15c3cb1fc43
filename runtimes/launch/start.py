"""Replacing this process with a runtime, as a recorded launch, for `run` and the Python API."""

from __future__ import annotations

import os
import sys
from contextlib import suppress

from agentteam.core.processes import describe
from agentteam.runtimes.environment import UNDER_RUN
from agentteam.runtimes.registry import RUNTIMES

from .controls.record import record_controls
from .identity import RunningLaunch
from .programs import recognize
from .side_process import become, detach
from .waking import uninstalled_mark

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .launcher import Launcher


def start(
    state_folder: str,
    command: list[str],
    runtime: str | None = None,
    agent: str | None = None,
    launch_id: str | None = None,
) -> int:
    """Record a launch and become its command.

    It returns only if the command cannot be started, with the status that a shell would give.
    """
    environment = {**os.environ, UNDER_RUN: "1"}
    recognized, first_argument = recognize(command) or (None, 1)
    runtime = runtime or recognized
    try:
        if not any(os.path.exists(path) for path in _places(command[0])):
            raise FileNotFoundError(0, "command not found")
        if runtime and (process := describe(os.getpid())):
            launch = RunningLaunch(state_folder, runtime, process, launch_id)
            if launch.record(launch.started(agent)):
                environment[UNDER_RUN] = launch.marker()
                if runtime in RUNTIMES:  # an orchestrator reports the usage of any other itself
                    arguments = _instrument(launch, command[first_argument:], environment)
                    command = [*command[:first_argument], *arguments]
            else:
                say(f"cannot write to {state_folder}, so no Run will be kept.")
        else:
            say(
                f"{command[0]} is not a runtime that is known, so it makes no Run. "
                "If it passes its arguments on to one, name that with --runtime."
            )
        become(command, environment)
    except OSError as error:
        say(f"{command[0]}: {error.strerror}")
        return 127 if isinstance(error, FileNotFoundError) else 126
    return 0


def say(message: str) -> None:
    """Write a line to stderr, which may be closed or on a full disk."""
    with suppress(OSError):
        os.write(2, f"agentteam: {message}\n".encode(errors="replace"))


def _places(program: str) -> list[str]:
    folders = [""] if "/" in program else os.get_exec_path()
    return [os.path.join(folder, program) for folder in folders]


def _instrument(
    launch: RunningLaunch, arguments: list[str], environment: dict[str, str]
) -> list[str]:
    """Return the runtime's arguments. Whatever fails here, the runtime still starts (P7)."""
    spec = RUNTIMES[launch.runtime]
    with suppress(OSError):
        os.unlink(uninstalled_mark(launch.state_folder))
    try:
        if not spec.has("launch"):
            say(f"this Run will have no figures: {spec.title}'s calls cannot be tied to a launch.")
            detach(launch.record_exit)
            return arguments
        record_controls(launch, arguments)
        launcher: Launcher = spec.load("launch").LAUNCHER
        if reason := launcher.obstacle(arguments, environment):
            say(f"this Run will have no figures: {reason}.")
        return launcher.prepare(launch, arguments, environment)
    except Exception as error:
        say(f"this Run may lack figures, as {launch.runtime} could not be prepared: {error}")
        return arguments


if __name__ == "__main__":
    _, folder, launched_runtime, launched_id, *launched_command = sys.argv
    sys.exit(start(folder, launched_command, launched_runtime, launch_id=launched_id))
