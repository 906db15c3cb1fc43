"""A script of ours that a runtime loads from its plugin folder. The whole file is ours."""

import json
import re
from pathlib import Path

from agentteam.runtimes.launch import hook_command

from .target import Receipt

_INSTALLED = re.compile(r"^const INSTALLED = (\[.*\])\s*$", re.M)


class ScriptFile:
    """Installs a copy of a script, with the command that starts its listener filled in."""

    def __init__(self, source: str, role: str) -> None:
        self._source, self._role = Path(source), role

    def commands(self, text: str) -> list[list[str]]:
        try:
            return [json.loads(command) for command in _INSTALLED.findall(text)]
        except ValueError:
            return []

    def add(self, text: str | None, state_folder: str, receipt: Receipt) -> str:
        command = json.dumps(hook_command.arguments(self._role, state_folder))
        source = self._source.read_text(encoding="utf-8")
        return source.replace("const INSTALLED = null", f"const INSTALLED = {command}")

    def remove(self, text: str, receipt: Receipt) -> str:
        return ""
