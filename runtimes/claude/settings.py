"""Reading what Claude Code's settings and managed policies say about hooks, plugins and logs."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Mapping
from contextlib import suppress

from agentteam.runtimes.launch.hook_command import MODULE
from agentteam.runtimes.launch.options import has_flag, is_on, option_values

from .spec import SPEC

Layer = dict[str, object]
_HOOKLESS = {"--bare": "CLAUDE_CODE_SIMPLE", "--safe-mode": "CLAUDE_CODE_SAFE_MODE"}


class Settings:
    """The settings that apply to one launch. With no `arguments`, those that apply to all."""

    def __init__(self, environment: Mapping[str, str], arguments: list[str] | None = None) -> None:
        home = SPEC.home(environment)
        self._arguments = arguments or []
        self._managed = _managed_layers(home)
        self._own = _own_layers(home, arguments)
        self._variables: dict[str, object] = {} if arguments is None else dict(environment)
        for layer in (*self._own, *self._managed):  # a settings file overrides the environment
            if isinstance(variables := layer.get("env"), dict):
                self._variables |= variables

    def hook_ban(self) -> str | None:
        """Return what turns off all hooks but the administrator's, if anything does."""
        for name in ("allowManagedHooksOnly", "disableAllHooks"):
            if self._is_managed(name):
                return f"the managed setting {name}"
        choices = [layer["disableAllHooks"] for layer in self._own if "disableAllHooks" in layer]
        if choices and choices[-1] is True:
            return "the setting disableAllHooks"
        for flag, variable in _HOOKLESS.items():
            if has_flag(self._arguments, flag):
                return flag
            if is_on(self._variables, variable):
                return variable
        return None

    def settings_hook_ban(self) -> str | None:
        """Return what turns off the hooks in the user's settings, which `setup` adds."""
        name = "strictPluginOnlyCustomization"
        for value in (layer.get(name) for layer in self._managed):
            if value is True or (isinstance(value, list) and "hooks" in value):
                return f"the managed setting {name}"
        return self.hook_ban()

    def plugin_ban(self) -> str | None:
        """Return what forbids the plugin that `run` adds, or turns off its hooks."""
        if self._is_managed("disableSideloadFlags"):
            return self.hook_ban() or "the managed setting disableSideloadFlags"
        return self.hook_ban()

    def is_set_up(self) -> bool:
        """Return whether the hooks of `setup` will run."""
        present = any(MODULE in str(layer.get("hooks")) for layer in self._own)
        return present and not self.settings_hook_ban()

    def writes_log(self) -> bool:
        skipped = is_on(self._variables, "CLAUDE_CODE_SKIP_PROMPT_HISTORY")
        return not skipped and not has_flag(self._arguments, "--no-session-persistence")

    def _is_managed(self, name: str) -> bool:
        """Return whether any managed source sets a restriction, even one that another outranks."""
        return any(layer.get(name) is True for layer in self._managed)


def _managed_layers(home: str) -> list[Layer]:
    """Return the policies from files, from device management, and as last sent by the server."""
    on_macos = sys.platform == "darwin"
    folder = "/Library/Application Support/ClaudeCode" if on_macos else "/etc/claude-code"
    paths = [f"{folder}/managed-settings.json"]
    with suppress(OSError):
        names = sorted(os.listdir(drop_ins := f"{folder}/managed-settings.d"))
        paths += [f"{drop_ins}/{name}" for name in names if name.endswith(".json")]
    layers = [*map(_read, paths), _read(os.path.join(home, "remote-settings.json"))]
    if on_macos:
        from agentteam.runtimes.launch.managed_preferences import managed_preferences

        layers += managed_preferences("com.anthropic.claudecode")
    return layers


def _own_layers(home: str, arguments: list[str] | None) -> list[Layer]:
    """Return the user's and the project's settings, from the lowest precedence to the highest."""
    user = os.path.join(home, "settings.json")
    if arguments is None:
        return [_read(user)]
    files = {"user": user, "project": ".claude/settings.json"}
    files["local"] = ".claude/settings.local.json"
    for _, chosen in option_values(arguments, "--setting-sources")[-1:]:
        files = {source: path for source, path in files.items() if source in chosen}
    layers = [*map(_read, files.values())]
    for _, value in option_values(arguments, "--settings")[-1:]:
        layers.append(_parse(value) if value.lstrip().startswith("{") else _read(value))
    return layers


def _read(path: str) -> Layer:
    # Reading a pipe, as in `--settings <(...)`, would take its content from the runtime.
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return _parse(file.read())
    return {}


def _parse(content: str | bytes) -> Layer:
    with suppress(ValueError):
        if isinstance(layer := json.loads(content), dict):
            return layer
    return {}
