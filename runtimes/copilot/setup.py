"""`setup copilot`: a file of our own in the user's `hooks` folder."""

import json

from agentteam.runtimes.launch.setup.json_hooks import quoted_commands
from agentteam.runtimes.launch.setup.target import Environment, Receipt, Target

from .hooks import hook_ban, hooks_file
from .spec import SPEC


class _HooksFile:
    """Writes a hooks file that holds nothing of the user's."""

    def commands(self, text: str) -> list[list[str]]:
        return quoted_commands(text)

    def add(self, text: str | None, state_folder: str, receipt: Receipt) -> str:
        return json.dumps(hooks_file(state_folder), indent=2, ensure_ascii=False) + "\n"

    def remove(self, text: str, receipt: Receipt) -> str:
        return ""


def _obstacle(environment: Environment) -> str | None:
    ban = hook_ban(environment)
    return f"{ban} turns your hooks off" if ban else None


TARGET = Target(SPEC, "hooks/agentteam-token.json", (_HooksFile(),), _obstacle)
