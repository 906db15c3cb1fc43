"""Our hooks in Copilot CLI's format, and the settings that turn hooks off."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress

from agentteam.runtimes.launch import hook_command

from .spec import SPEC

USER_SETTINGS = ("settings.json", "config.json")  # in its home; the second is the older
PROJECT_SETTINGS = (".github/copilot/settings.json", ".github/copilot/settings.local.json")
_MANAGED_SETTINGS = "/etc/github-copilot/managed-settings.json"
_BAN = re.compile(rb'^(?:(?!//).)*"(disableAllHooks|allowManagedHooksOnly)"\s*:\s*true', re.M)


def hooks_file(state_folder: str) -> dict[str, object]:
    """Return the content of a hooks file that has only our hooks."""
    hook = {"type": "command", "bash": hook_command.shell_command(SPEC.name, state_folder)}
    return {"version": 1, "hooks": {event: [hook] for event in SPEC.hook_events}}


def hook_ban(environment: Mapping[str, str]) -> str | None:
    """Return the managed or user setting that turns our hooks off, if there is one."""
    own = (os.path.join(SPEC.home(environment), name) for name in USER_SETTINGS)
    for path in (_MANAGED_SETTINGS, *own):
        with suppress(OSError), open(path, "rb") as settings:
            if ban := _BAN.search(settings.read()):
                return ban[1].decode()
    return None
