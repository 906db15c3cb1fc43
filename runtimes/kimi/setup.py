"""`setup kimi`: hooks in the user's `config.toml`."""

import re
import shutil
import subprocess

from agentteam.runtimes.launch.setup.target import Environment, Target
from agentteam.runtimes.launch.setup.toml_hooks import TomlHooks

from .spec import SPEC

# Earlier releases reject the event TurnStarted, and with it every hook in the file.
_OLDEST = (0, 32)
_NEEDED = f"Kimi Code {_OLDEST[0]}.{_OLDEST[1]} or later"


def _program(environment: Environment) -> str | None:
    return shutil.which("kimi", path=environment.get("PATH", ""))


def _obstacle(environment: Environment) -> str | None:
    if not (program := _program(environment)):
        return None
    try:
        printed = subprocess.run(
            [program, "--version"], env=environment, input=b"", capture_output=True, timeout=10
        ).stdout.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired):
        printed = ""
    if not (version := re.search(r"(\d+)\.(\d+)\.\d+", printed)):
        return f"`kimi --version` gave no version, and the hooks need {_NEEDED}"
    if (int(version[1]), int(version[2])) < _OLDEST:
        return f"our hooks need {_NEEDED}, and would stop your own in {version[0]}"
    return None


def _notes(environment: Environment) -> list[str]:
    if _program(environment):
        return []
    return [
        f"`kimi` is not on PATH, so its version was not checked. These hooks need {_NEEDED}; "
        "an older one would stop running your own hooks too."
    ]


TARGET = Target(SPEC, "config.toml", (TomlHooks(SPEC),), _obstacle, _notes)
