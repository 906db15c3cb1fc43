"""Recognizing a runtime in a command line or a process, by whole names and never by substring."""

import os

from agentteam.core.processes import Process, describe
from agentteam.runtimes.registry import RUNTIMES
from agentteam.runtimes.spec import RuntimeSpec

_SHELLS = frozenset({"sh", "bash", "dash", "zsh", "fish", "ksh", "ash", "tcsh", "nu", "pwsh"})
_INTERPRETERS = frozenset({"node", "bun"})
_PACKAGE_RUNNERS = frozenset({"npx", "bunx", "pnpx", "pnpm", "npm", "yarn"})
# Programs that stay between `run` and the runtime, and programs that take a command to run.
_WRAPPERS = _SHELLS | _INTERPRETERS | _PACKAGE_RUNNERS | {"timeout", "time"}
_COMMAND_RUNNERS = _PACKAGE_RUNNERS | {"env", "timeout", "nice", "nohup", "time"}


def recognize(command: list[str]) -> tuple[str, int] | None:
    """Return the runtime that a command starts, and the index at which its arguments begin."""
    candidates = command if os.path.basename(command[0]) in _COMMAND_RUNNERS else command[:1]
    for index, word in enumerate(candidates):
        is_option_value = index > 0 and command[index - 1] in ("-p", "--package")
        if is_option_value or "=" in word.partition("/")[0]:
            continue
        program = os.path.basename(word).removesuffix(".exe")
        package = word[:1] + word[1:].partition("@")[0]
        for spec in RUNTIMES.values():
            if program in spec.programs or package in spec.packages:
                return spec.name, index + 1
    return None


def is_runtime(process: Process, spec: RuntimeSpec) -> bool:
    """Return whether a process runs this runtime.

    Packagers decorate a program's name, as in `.name-wrapped` and `name-x86_64-linux`, and
    some install it under a version number, in a folder that the spec names.
    """
    paths = process.command[:1]
    if _program(process) in _INTERPRETERS:  # its script follows any options
        paths += [word for word in process.command[1:] if not word.startswith("-")][:1]
    names = [os.path.basename(path).lower().lstrip(".") for path in (process.name, *paths)]
    prefixes = tuple(program + separator for program in spec.programs for separator in "-. ")
    folders = (*spec.packages, *spec.install_folders)
    return any(name in spec.programs or name.startswith(prefixes) for name in names) or any(
        f"/{folder}/" in path for folder in folders for path in paths
    )


def first_process(process: Process, spec: RuntimeSpec) -> Process:
    """Return the process that a runtime began as. Some start themselves again, as a child.

    Such a child stays in the process group, whereas a command that the runtime runs does not.
    """
    while spec.relaunches and (parent := describe(process.parent)) and is_runtime(parent, spec):
        if os.getpgid(parent.pid) != os.getpgid(process.pid):
            break
        process = parent
    return process


def is_shell(process: Process) -> bool:
    return _program(process) in _SHELLS


def is_wrapper(process: Process) -> bool:
    """Return whether a process, such as npx or a script, only starts another program."""
    return _program(process) in _WRAPPERS


def _program(process: Process) -> str:
    """Return a process's program name. Runtimes on Node.js retitle theirs, so it is not `node`."""
    title: str = process.command[0] if process.command else ""
    return os.path.basename("npm" if title.startswith("npm ") else title).lstrip("-")
