"""What Qwen Code's settings and switches say about hooks and logs."""

import os
import sys
from collections.abc import Mapping

from agentteam.runtimes.launch.jsonc_edit import read_setting

from .spec import SPEC

FILE = "settings.json"
DEFAULTS_VARIABLE = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
_SYSTEM = "/Library/Application Support/QwenCode" if sys.platform == "darwin" else "/etc/qwen-code"


def _system_file(environment: Mapping[str, str]) -> str:
    return environment.get("QWEN_CODE_SYSTEM_SETTINGS_PATH") or f"{_SYSTEM}/{FILE}"


def user_file(environment: Mapping[str, str]) -> str:
    return os.path.join(SPEC.home(environment), FILE)


def defaults_file(environment: Mapping[str, str]) -> str:
    """Return the file of system defaults, which every other settings file overrides."""
    usual = os.path.join(os.path.dirname(_system_file(environment)), "system-defaults.json")
    return environment.get(DEFAULTS_VARIABLE) or usual


def setting(environment: Mapping[str, str], *keys: str) -> object:
    """Return the value that is in force, or None if no file sets one."""
    overriding = _system_file(environment), f".qwen/{FILE}", user_file(environment)
    values = (read_setting(file, *keys) for file in (*overriding, defaults_file(environment)))
    return next((value for value in values if value is not None), None)


def hook_ban(environment: Mapping[str, str]) -> str | None:
    """Return why the settings let no hook run, as a clause, or None."""
    return "`disableAllHooks` turns hooks off" if setting(environment, "disableAllHooks") else None
