"""`doctor`'s checks of the hooks that `setup` installed. A broken hook is silent by design."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agentteam.core.errors import ProductError
from agentteam.runtimes.launch.hook_command import MODULE

from .changes import read_settings
from .receipts import known_files
from .target import Environment, Target, targets


def problems(state_folder: str, environment: Environment) -> list[str]:
    """Return a message for each settings file whose hooks record nothing in this state folder."""
    found: list[str] = []
    for target in targets().values():
        for path in known_files(target, state_folder, environment):
            with suppress(ProductError):  # an unreadable file is the runtime's to report
                found += _problems_of(target, path, state_folder, environment)
    return list(dict.fromkeys(found))


def _problems_of(
    target: Target, path: Path, state_folder: str, environment: Environment
) -> Iterator[str]:
    text, setup = read_settings(path) or "", f"agentteam token setup {target.spec.name}"
    for line in target.status_line.commands(text) if target.status_line else ():
        is_ours = os.path.realpath("".join(line[3:4])) == os.path.realpath(state_folder)
        if not (is_ours and _has_product(line[0])):
            yield (
                f"{target.spec.title}'s status line in {path} names another state folder, or an "
                f"installation that is gone. `{setup} --statusline` repairs it."
            )
    if not (commands := [found for added in target.additions for found in added.commands(text)]):
        return
    hooks = f"{target.spec.title}'s hooks in {path}"
    for interpreter in dict.fromkeys(command[0] for command in commands):
        if not _has_product(interpreter):
            yield (
                f"{hooks} name an installation that is gone ({interpreter}), so its launches "
                f"are not recorded. `{setup}` repairs them."
            )
    for command in commands:
        match command:
            case [_, _, module, _, folder, *_] if module == MODULE:
                if os.path.realpath(folder) != os.path.realpath(state_folder):
                    yield f"{hooks} record launches in {folder}. `{setup}` points them here."
    is_callers = os.path.realpath(path) == os.path.realpath(target.path(environment))
    if is_callers and (reason := target.obstacle(environment)):
        yield f"{hooks} do not work: {reason}. `{setup} --remove` removes them."


def _has_product(interpreter: str) -> bool:
    """Return whether an interpreter exists and can import the hook, as it cannot once removed."""
    if interpreter == sys.executable:
        return os.path.exists(interpreter)
    command = [interpreter, "-EPc", f"import {MODULE}"]
    try:
        done = subprocess.run(command, input=b"", capture_output=True, timeout=5)
    except subprocess.TimeoutExpired:
        return True
    except OSError:
        return False
    return done.returncode == 0
