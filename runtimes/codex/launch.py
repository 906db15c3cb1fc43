"""`run -- codex`: `notify` names each finished turn, and Codex's writer locks prove the others.

Hooks are left to `setup`, because Codex runs only those that the user has reviewed.
"""

from __future__ import annotations

import json

from agentteam.runtimes.launch import hook_command
from agentteam.runtimes.launch.identity import RunningLaunch
from agentteam.runtimes.launch.options import has_flag, option_values
from agentteam.runtimes.launch.side_process import detach

from . import settings, writer_locks
from .spec import NOTIFY_ROLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentteam.runtimes.launch.launcher import Launcher


class CodexLauncher:
    def obstacle(self, arguments: list[str], environment: dict[str, str]) -> str | None:
        if has_flag(arguments, "--cloud", "--remote"):
            return "its turns run on another server"
        return "it writes no log" if has_flag(arguments, "--ephemeral") else None

    def prepare(
        self, launch: RunningLaunch, arguments: list[str], environment: dict[str, str]
    ) -> list[str]:
        detach(lambda: writer_locks.watch(launch))
        overrides = [
            (index, value)
            for index, value in option_values(arguments, "-c", "--config")
            if value.partition("=")[0].strip() == "notify"
        ]
        if overrides:
            import tomllib

            program = tomllib.loads(overrides[-1][1])["notify"]
        else:
            program = settings.notify_program(arguments, environment)
        if not isinstance(program, list):
            raise ValueError("`notify` is not a list")
        # Our notify program is a hook in all but name, so a ban on hooks covers it too.
        if not settings.managed_hook_ban():
            ours = hook_command.arguments(NOTIFY_ROLE, launch.state_folder)
            program = [*ours, launch.id, *program]
        setting = f"notify={json.dumps(program, ensure_ascii=False)}"
        if not overrides:
            # With a setting of its own, the terminal UI also stays off the shared server.
            return ["-c", setting, *arguments]
        index, value = overrides[-1]
        replaced = arguments[index].removesuffix(value) + setting
        return [*arguments[:index], replaced, *arguments[index + 1 :]]


LAUNCHER: Launcher = CodexLauncher()
