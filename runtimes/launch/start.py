"""Becoming a runtime, as a recorded launch. `run` and the Python API both end here."""

import os
import sys
from contextlib import suppress
from importlib import import_module

from agentteam.core.processes import describe
from agentteam.runtimes.environment import UNDER_RUN

from .identity import RunningLaunch
from .side_process import become

RUNTIMES = ("claude", "codex", "opencode", "kimi")
_ACP_RUNTIMES = ("opencode", "kimi")
_PACKAGES = {
    "@anthropic-ai/claude-code": "claude",
    "@openai/codex": "codex",
    "opencode-ai": "opencode",
    "@moonshot-ai/kimi-code": "kimi",
}
_RUNNERS = ("npx", "bunx", "pnpx", "pnpm", "npm", "yarn", "env", "timeout", "nice", "nohup", "time")


def recognize(command: list[str]) -> tuple[str, int] | None:
    """The runtime that a command starts, and the index at which its own arguments begin."""
    candidates = command if os.path.basename(command[0]) in _RUNNERS else command[:1]
    for index, word in enumerate(candidates):
        program = os.path.basename(word).removesuffix(".exe")
        package = word[:1] + word[1:].partition("@")[0]
        is_option_value = index > 0 and command[index - 1] in ("-p", "--package")
        runtime = program if program in RUNTIMES else _PACKAGES.get(package)
        if runtime and not is_option_value and "=" not in word.partition("/")[0]:
            return runtime, index + 1
    return None


def start(
    state_folder: str,
    command: list[str],
    runtime: str | None = None,
    agent: str | None = None,
    launch_id: str | None = None,
) -> int:
    """Returns only if the command cannot be started, with the status that a shell would give."""
    environment = {**os.environ, UNDER_RUN: "1"}
    recognized, first_argument = recognize(command) or (None, 1)
    runtime = runtime or recognized
    try:
        if not any(os.path.exists(path) for path in _places(command[0])):
            raise FileNotFoundError(0, "command not found")
        if runtime and (process := describe(os.getpid())):
            launch = RunningLaunch(state_folder, runtime, process, launch_id)
            if not launch.record(launch.started(agent)):
                say(f"cannot write to {state_folder}, so no Run will be kept.")
            elif runtime in RUNTIMES:  # an orchestrator reports the usage of any other itself
                arguments = _instrument(launch, command[first_argument:], environment)
                command = [*command[:first_argument], *arguments]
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
    with suppress(OSError):  # stderr may be closed, or a file on the full disk
        os.write(2, f"agentteam: {message}\n".encode(errors="replace"))


def _places(program: str) -> list[str]:
    folders = [""] if "/" in program else os.get_exec_path()
    return [os.path.join(folder, program) for folder in folders]


def _instrument(
    launch: RunningLaunch, arguments: list[str], environment: dict[str, str]
) -> list[str]:
    """The runtime's arguments. Whatever fails here, the runtime still starts (P7)."""
    integration = import_module(f"agentteam.runtimes.{launch.runtime}.launch")
    try:
        environment[UNDER_RUN] = launch.marker()
        if reason := integration.obstacle(arguments, environment):
            say(f"this Run will have no figures: {reason}.")
        if launch.runtime in _ACP_RUNTIMES and "acp" in arguments and not os.isatty(1):
            from .acp import relay_stdout

            relay_stdout(launch)
        prepared: list[str] = integration.prepare(launch, arguments, environment)
    except (OSError, ValueError) as error:
        say(f"this Run may lack figures, as {launch.runtime} could not be prepared: {error}")
        return arguments
    return prepared


if __name__ == "__main__":
    _, folder, launched_runtime, launched_id, *launched_command = sys.argv
    sys.exit(start(folder, launched_command, launched_runtime, launch_id=launched_id))
