"""Reading what Codex's configuration and its administrator's requirements say about hooks."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from contextlib import suppress

from agentteam.runtimes.launch.options import has_flag, option_values

from .spec import SPEC

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SYSTEM_FOLDER = "/etc/codex"
_MANAGED_PREFERENCES = "com.openai.codex"


def managed_hook_ban() -> str | None:
    """Return the administrator's requirement that keeps a user's hooks from running, if any."""
    layers = [_read(os.path.join(_SYSTEM_FOLDER, "requirements.toml"), "hooks")]
    if sys.platform == "darwin":
        layers += _device_requirements()
    for layer in layers:
        if layer.get("allow_managed_hooks_only") is True:
            return "allow_managed_hooks_only"
        if _turns_hooks_off(layer):
            return "features.hooks = false"
    return None


def user_turned_hooks_off(environment: Mapping[str, str]) -> bool:
    with suppress(OSError, ValueError):
        return _turns_hooks_off(_read(os.path.join(SPEC.home(environment), "config.toml"), "hooks"))
    return False


def notify_program(arguments: list[str], environment: Mapping[str, str]) -> object:
    """Return the `notify` of the topmost configuration file that has one."""
    names = [] if has_flag(arguments, "--ignore-user-config") else ["config.toml"]
    names += [f"{name}.config.toml" for _, name in option_values(arguments, "-p", "--profile")]
    paths = [os.path.join(SPEC.home(environment), name) for name in names]
    program: object = []
    for path in [os.path.join(_SYSTEM_FOLDER, "config.toml"), *paths]:
        program = _read(path, "notify").get("notify", program)
    return program


def _turns_hooks_off(layer: dict[str, Any]) -> bool:
    features = layer.get("features")
    return isinstance(features, dict) and features.get("hooks") is False


def _device_requirements() -> list[dict[str, Any]]:
    import base64
    import tomllib

    from agentteam.runtimes.launch.managed_preferences import managed_preferences

    encoded = (p.get("requirements_toml_base64") for p in managed_preferences(_MANAGED_PREFERENCES))
    return [tomllib.loads(base64.b64decode(text).decode()) for text in encoded if text]


def _read(path: str, word: str) -> dict[str, Any]:
    """Parse a TOML file if it exists and contains `word`. Loading the parser takes a while."""
    with suppress(FileNotFoundError), open(path, encoding="utf-8-sig") as file:
        if word in (text := file.read()):
            import tomllib

            return tomllib.loads(text)
    return {}
