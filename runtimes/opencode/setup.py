"""`setup opencode`: a copy of our plugin in the user's `plugins` folder."""

import json
import re
from pathlib import Path

from agentteam.runtimes.launch import hook_command
from agentteam.runtimes.launch.setup.target import Environment, Receipt, Target

from .launch import PLUGIN, has_plugin_sdk
from .spec import SPEC

_INSTALLED = re.compile(r"^const INSTALLED = (\[.*\])\s*$", re.M)
_NOTE = (
    "With any plugin, OpenCode waits at its start until it has fetched its plugin package. "
    "If it cannot reach npm, remove this and use `agentteam token run`."
)


class _PluginFile:
    """The whole file is ours: the plugin, with the command that starts its listener filled in."""

    def commands(self, text: str) -> list[list[str]]:
        try:
            return [json.loads(command) for command in _INSTALLED.findall(text)]
        except ValueError:
            return []

    def add(self, text: str | None, state_folder: str, receipt: Receipt) -> str:
        command = json.dumps(hook_command.arguments(SPEC.name, state_folder))
        source = Path(PLUGIN).read_text(encoding="utf-8")
        return source.replace("const INSTALLED = null", f"const INSTALLED = {command}")

    def remove(self, text: str, receipt: Receipt) -> str:
        return ""


def _notes(environment: Environment) -> list[str]:
    return [] if has_plugin_sdk(environment) else [_NOTE]


TARGET = Target(SPEC, "plugins/agentteam-token.js", (_PluginFile(),), notes=_notes)
