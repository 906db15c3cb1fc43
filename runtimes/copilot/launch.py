"""`run -- copilot`: a plugin for this launch adds the hooks that mark each prompt in the log."""

from __future__ import annotations

from agentteam.runtimes.launch import plugins
from agentteam.runtimes.launch.identity import RunningLaunch
from agentteam.runtimes.launch.side_process import detach

from .hooks import hook_ban, hooks_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentteam.runtimes.launch.launcher import Launcher


class CopilotLauncher:
    def obstacle(self, arguments: list[str], environment: dict[str, str]) -> str | None:
        ban = hook_ban(environment)
        return f"{ban} turns hooks off" if ban else None

    def prepare(
        self, launch: RunningLaunch, arguments: list[str], environment: dict[str, str]
    ) -> list[str]:
        detach(launch.record_exit)
        if hook_ban(environment):
            return arguments
        files = {
            "hooks.json": hooks_file(launch.state_folder),
            "plugin.json": {"name": plugins.NAME, "hooks": "hooks.json"},
        }
        return [f"--plugin-dir={plugins.write_plugin(launch.state_folder, files)}", *arguments]


LAUNCHER: Launcher = CopilotLauncher()
