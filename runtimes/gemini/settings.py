"""What Gemini CLI's settings say about hooks."""

import os
import sys
from collections.abc import Mapping

from agentteam.runtimes.launch.hook_command import MODULE
from agentteam.runtimes.launch.jsonc_edit import read_setting

from .spec import SPEC

FILE = "settings.json"
_ON_MACOS = sys.platform == "darwin"
_SYSTEM = "/Library/Application Support/GeminiCli" if _ON_MACOS else "/etc/gemini-cli"


def hook_ban(environment: Mapping[str, str]) -> str | None:
    """Return why no hook runs, as a clause, or None. The first file that says decides."""
    system = environment.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or f"{_SYSTEM}/{FILE}"
    for path in (system, f".gemini/{FILE}", os.path.join(SPEC.home(environment), FILE)):
        if (enabled := read_setting(path, "hooksConfig", "enabled")) is not None:
            return None if enabled else f"`hooksConfig.enabled` in {path} turns hooks off"
    return None


def is_set_up(environment: Mapping[str, str]) -> bool:
    """Return whether the hook of `setup` is installed, and will run."""
    hooks = read_setting(os.path.join(SPEC.home(environment), FILE), "hooks")
    return MODULE in str(hooks) and not hook_ban(environment)
