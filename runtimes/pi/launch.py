"""`run -- pi`: an extension for this launch names each session entry that it writes."""

from __future__ import annotations

import json
import os

from agentteam.runtimes.launch import hook_command
from agentteam.runtimes.launch.identity import RunningLaunch
from agentteam.runtimes.launch.options import has_flag
from agentteam.runtimes.launch.side_process import detach

from .spec import SPEC

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentteam.runtimes.launch.launcher import Launcher

EXTENSION = os.path.join(os.path.dirname(os.path.abspath(__file__)), "extension.js")
_LISTENER = "AGENTTEAM_PI_LISTENER"
# pi takes these for commands only as its first argument, and for a prompt after any option.
_COMMANDS = ("auth", "config", "install", "list", "mcp", "remove", "uninstall", "update")


class PiLauncher:
    def obstacle(self, arguments: list[str], environment: dict[str, str]) -> str | None:
        if arguments and arguments[0] in _COMMANDS:
            return f"`pi {arguments[0]}` starts no session"
        if has_flag(arguments, "--no-session"):
            return "it writes no log"
        if has_flag(arguments, "--no-extensions", "-ne"):
            return "--no-extensions turns extensions off"
        return None

    def prepare(
        self, launch: RunningLaunch, arguments: list[str], environment: dict[str, str]
    ) -> list[str]:
        if self.obstacle(arguments, environment):
            detach(launch.record_exit)  # which the extension's listener does otherwise
            return arguments
        environment[_LISTENER] = json.dumps(hook_command.arguments(SPEC.name, launch.state_folder))
        return ["--extension", EXTENSION, *arguments]


LAUNCHER: Launcher = PiLauncher()
