"""`setup codex`: hooks in the user's `hooks.json`."""

from contextlib import suppress

from agentteam.runtimes.launch.setup.json_hooks import JsonHooks
from agentteam.runtimes.launch.setup.target import Environment, Target

from . import settings
from .spec import SPEC

_NOTE = (
    "Codex runs these hooks only once you trust them: start `codex` and review them when it asks. "
    "Its terminal UI normally runs in a shared server, which cannot tell launches apart; start it "
    "as `codex --no-daemon` or with `agentteam token run` to get a Run."
)


def _obstacle(environment: Environment) -> str | None:
    with suppress(OSError, ValueError):  # Codex itself reports requirements that it cannot read
        if ban := settings.managed_hook_ban():
            return f"the managed requirement {ban} turns your hooks off"
    if settings.user_turned_hooks_off(environment):
        return "features.hooks is false in its config.toml"
    return None


TARGET = Target(SPEC, "hooks.json", (JsonHooks(SPEC),), _obstacle, lambda _: [_NOTE])
