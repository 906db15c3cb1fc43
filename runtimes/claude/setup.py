"""`setup claude`: hooks, and on request a status line, in the user's `settings.json`."""

from agentteam.runtimes.launch.setup.json_hooks import JsonHooks
from agentteam.runtimes.launch.setup.target import Environment, Target

from .settings import Settings
from .spec import SPEC
from .statusline.addition import StatusLine


def _obstacle(environment: Environment) -> str | None:
    ban = Settings(environment).settings_hook_ban()
    return f"{ban} turns your hooks off" if ban else None


TARGET = Target(SPEC, "settings.json", (JsonHooks(SPEC),), _obstacle, status_line=StatusLine())
