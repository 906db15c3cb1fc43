"""OpenCode: a plugin names each assistant message, and shows the context that its log lacks."""

import json
import os
from urllib.parse import quote

from agentteam.runtimes.launch import hook_command, jsonc_edit
from agentteam.runtimes.launch.identity import RunningLaunch

_PLUGIN = os.path.join(os.path.dirname(os.path.abspath(__file__)), "plugin.js")
_LISTENER = "AGENTTEAM_OPENCODE_LISTENER"
_BORROWED = "AGENTTEAM_OPENCODE_BORROWED"  # names a variable that the plugin unsets again
_RETRIES = "npm_config_fetch_retries"


def config_folder() -> str:
    base = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return os.path.join(base, "opencode")


def has_plugin_sdk() -> bool:
    """Before it loads any plugin, OpenCode waits for npm to fetch this or to give up."""
    return os.path.isdir(os.path.join(config_folder(), "node_modules", "@opencode-ai", "plugin"))


def standalone_plugin(state_folder: str) -> str:
    """The plugin as `setup` installs it: a copy that knows how to start its listener."""
    command = json.dumps(hook_command.arguments("opencode", state_folder))
    with open(_PLUGIN, encoding="utf-8") as file:
        return file.read().replace("const INSTALLED = null", f"const INSTALLED = {command}")


def prepare(launch: RunningLaunch, arguments: list[str], environment: dict[str, str]) -> list[str]:
    if "--pure" in arguments:
        return arguments
    config = environment.get("OPENCODE_CONFIG_CONTENT", "").strip() or "{}"
    address = f"file://{quote(_PLUGIN)}"
    if address not in config:
        config = jsonc_edit.append(config, ["plugin"], address)
    environment["OPENCODE_CONFIG_CONTENT"] = config
    environment[_LISTENER] = json.dumps(hook_command.arguments("opencode", launch.state_folder))
    if not has_plugin_sdk() and _RETRIES not in map(str.lower, environment):
        # Offline, the retries would hold every launch up for over a minute.
        environment |= {_RETRIES: "0", _BORROWED: _RETRIES}
    return arguments


def obstacle(arguments: list[str], environment: dict[str, str]) -> str | None:
    if arguments[:1] == ["attach"] or any(word.startswith("--attach") for word in arguments):
        return "its turns run in another process"
    return "--pure turns plugins off" if "--pure" in arguments else None
