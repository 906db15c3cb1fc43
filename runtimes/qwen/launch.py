"""`run -- qwen`: a copy of the system defaults, for this launch, adds hooks that name each turn."""

from __future__ import annotations

import os
import zlib

from agentteam.core.home.paths import write_private
from agentteam.runtimes.launch import hook_command, jsonc_edit
from agentteam.runtimes.launch.identity import RunningLaunch
from agentteam.runtimes.launch.options import has_flag, is_on, option_values
from agentteam.runtimes.launch.side_process import detach

from . import settings
from .spec import SPEC

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentteam.runtimes.launch.launcher import Launcher


class QwenLauncher:
    def obstacle(self, arguments: list[str], environment: dict[str, str]) -> str | None:
        if not _writes_log(arguments, environment):
            return "it writes no log"
        variables = "QWEN_CODE_SIMPLE", "QWEN_CODE_SAFE_MODE"
        is_bare = any(is_on(environment, name) for name in variables)
        if is_bare or has_flag(arguments, "--bare", "--safe-mode"):
            return "it runs no hooks in bare or safe mode"
        return settings.hook_ban(environment)

    def prepare(
        self, launch: RunningLaunch, arguments: list[str], environment: dict[str, str]
    ) -> list[str]:
        detach(launch.record_exit)
        defaults = settings.defaults_file(environment)
        files = defaults, settings.user_file(environment)
        installed = [jsonc_edit.read_setting(file, "hooks") for file in files]
        if hook_command.MODULE not in str(installed) and not self.obstacle(arguments, environment):
            environment[settings.DEFAULTS_VARIABLE] = _with_hooks(defaults, launch.state_folder)
        return arguments


LAUNCHER: Launcher = QwenLauncher()


def _writes_log(arguments: list[str], environment: dict[str, str]) -> bool:
    if has_flag(arguments, "--chat-recording", "--no-chat-recording"):
        values = [value for _, value in option_values(arguments, "--chat-recording")]
        return "--no-chat-recording" not in arguments and "false" not in values
    return settings.setting(environment, "general", "chatRecording") is not False


def _with_hooks(defaults: str, state_folder: str) -> str:
    """Write a copy of the system defaults that also has our hooks, and return its path."""
    try:
        with open(defaults, encoding="utf-8-sig") as file:
            text = file.read().strip() or "{}"
    except FileNotFoundError:
        text = "{}"
    group = hook_command.json_group(SPEC.name, state_folder)
    for event in SPEC.hook_events:
        text = jsonc_edit.append(text, ["hooks", event], group)
    content = text.encode()
    path = os.path.join(state_folder, "plugins", f"{zlib.crc32(content):08x}", "qwen-defaults.json")
    if not os.path.exists(path):
        write_private(path, content)
    return path
