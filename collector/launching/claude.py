"""Claude Code: hooks name each prompt. `run` adds them as a plugin, `setup` to the settings."""

import json
import os
import zlib

from ...evidence.home import write_private
from . import hook
from .launch import Launch

# A turn that no prompt began still ends with Stop.
HOOK_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop")


def prepare(launch: Launch, arguments: list[str], environment: dict[str, str]) -> list[str]:
    # Plugins add up, whereas a second --settings would replace the user's.
    handler = {"type": "command", "command": hook.shell_command("claude", launch.state_folder)}
    hooks = json.dumps({"hooks": {event: [{"hooks": [handler]}] for event in HOOK_EVENTS}}).encode()
    installation = f"{zlib.crc32(hooks):08x}"  # several may share the state folder
    plugin = os.path.join(launch.state_folder, "plugins", installation, "agentteam-token")
    path = os.path.join(plugin, "hooks", "hooks.json")
    if not os.path.exists(path):
        write_private(path, hooks)
    return [f"--plugin-dir={plugin}", *arguments]


def obstacle(arguments: list[str], environment: dict[str, str]) -> str | None:
    for flag in ("--bare", "--safe-mode"):
        if flag in arguments:
            return f"{flag} turns hooks off"
    if "--bg" in arguments or "--background" in arguments:
        return "a background session runs in another process"
    return "it writes no log" if "--no-session-persistence" in arguments else None
