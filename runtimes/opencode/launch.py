"""`run -- opencode`: a plugin names each assistant message, and shows context that no log has."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from urllib.parse import quote

from agentteam.runtimes.launch import acp, hook_command, jsonc_edit
from agentteam.runtimes.launch.identity import RunningLaunch
from agentteam.runtimes.launch.options import has_flag, is_on
from agentteam.runtimes.launch.side_process import detach

from .spec import SPEC

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentteam.runtimes.launch.launcher import Launcher

PLUGIN = os.path.join(os.path.dirname(os.path.abspath(__file__)), "plugin.js")
_LISTENER = "AGENTTEAM_OPENCODE_LISTENER"
_BORROWED = "AGENTTEAM_OPENCODE_BORROWED"  # names a variable that the plugin unsets again
_RETRIES = "npm_config_fetch_retries"


class OpenCodeLauncher:
    def obstacle(self, arguments: list[str], environment: dict[str, str]) -> str | None:
        if arguments[:1] == ["attach"] or has_flag(arguments, "--attach"):
            return "its turns run in another process"
        ban = _plugin_ban(arguments, environment)
        return f"{ban} turns plugins off" if ban else None

    def prepare(
        self, launch: RunningLaunch, arguments: list[str], environment: dict[str, str]
    ) -> list[str]:
        if "acp" in arguments:
            acp.relay_stdout(launch)
        if _plugin_ban(arguments, environment):
            detach(launch.record_exit)  # which the plugin's listener does otherwise
            return arguments
        config = environment.get("OPENCODE_CONFIG_CONTENT", "").strip() or "{}"
        address = f"file://{quote(PLUGIN)}"
        if address not in config:
            config = jsonc_edit.append(config, ["plugin"], address)
        environment["OPENCODE_CONFIG_CONTENT"] = config
        environment[_LISTENER] = json.dumps(hook_command.arguments(SPEC.name, launch.state_folder))
        if not has_plugin_sdk(environment) and _RETRIES not in map(str.lower, environment):
            # Offline, the retries would hold every launch up for over a minute.
            environment |= {_RETRIES: "0", _BORROWED: _RETRIES}
        return arguments


LAUNCHER: Launcher = OpenCodeLauncher()


def has_plugin_sdk(environment: Mapping[str, str]) -> bool:
    """Return whether OpenCode has the package that it fetches from npm before any plugin loads."""
    return os.path.isdir(os.path.join(SPEC.home(environment), "node_modules/@opencode-ai/plugin"))


def _plugin_ban(arguments: list[str], environment: dict[str, str]) -> str | None:
    if "--pure" in arguments:
        return "--pure"
    return "OPENCODE_PURE" if is_on(environment, "OPENCODE_PURE") else None
