"""`run -- claude`: a plugin for this launch adds the hooks that name each prompt.

Where hooks or plugins are turned off, nothing is added in their place. A new headless session
can still be tied, by choosing its id.
"""

from __future__ import annotations

import json
import os
import time

from agentteam.runtimes.launch import hook_command
from agentteam.runtimes.launch.identity import RunningLaunch
from agentteam.runtimes.launch.options import has_flag
from agentteam.runtimes.launch.plugins import write_plugin
from agentteam.runtimes.launch.side_process import detach

from .settings import Settings
from .spec import SPEC

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentteam.runtimes.launch.launcher import Launcher

_CHOOSING_A_SESSION = (
    "--resume",
    "-r",
    "--continue",
    "-c",
    "--session-id",
    "--from-pr",
    "--teleport",
)


class ClaudeLauncher:
    def obstacle(self, arguments: list[str], environment: dict[str, str]) -> str | None:
        settings = Settings(environment, arguments)
        if not settings.writes_log():
            return "it writes no log"
        if has_flag(arguments, "--bg", "--background"):
            return "a background session runs in another process"
        ban = settings.plugin_ban()
        if not ban or settings.is_set_up() or _is_new_and_headless(arguments):
            return None
        remedy = "" if settings.settings_hook_ban() else " without `agentteam token setup claude`"
        return f"under {ban}, only a new headless session can be tied{remedy}"

    def prepare(
        self, launch: RunningLaunch, arguments: list[str], environment: dict[str, str]
    ) -> list[str]:
        settings = Settings(environment, arguments)
        if not settings.plugin_ban():
            detach(launch.record_exit)
            # Plugins add up, whereas a second --settings would replace the user's.
            return [f"--plugin-dir={_write_plugin(launch.state_folder)}", *arguments]
        if settings.is_set_up() or not _is_new_and_headless(arguments):
            detach(launch.record_exit)
            return arguments
        import uuid

        session = str(uuid.uuid4())
        detach(lambda: _tie_first_prompt(launch, SPEC.home(environment), session))
        return [f"--session-id={session}", *arguments]


LAUNCHER: Launcher = ClaudeLauncher()


def _write_plugin(state_folder: str) -> str:
    """Make sure that the plugin with our hooks exists, and return its folder."""
    group = hook_command.json_group(SPEC.name, state_folder)
    hooks = {"hooks": {event: [group] for event in SPEC.hook_events}}
    return write_plugin(state_folder, {"hooks/hooks.json": hooks})


def _is_new_and_headless(arguments: list[str]) -> bool:
    return has_flag(arguments, "-p", "--print") and not has_flag(arguments, *_CHOOSING_A_SESSION)


def _tie_first_prompt(launch: RunningLaunch, home: str, session: str) -> None:
    """Tie a session's first prompt, which is this launch's because nobody else knew the id."""
    from glob import escape, glob

    launch.record(launch.tie(session))
    pattern = os.path.join(escape(home), "projects", "*", f"{session}.jsonl")
    running, prompt = True, None
    while running and not prompt:
        time.sleep(0.05)
        running = launch.running()
        prompt = next(filter(None, map(_first_prompt, glob(pattern))), None)
    if prompt:
        launch.record(launch.tie(session, prompt))
    launch.record_exit()


def _first_prompt(log: str) -> str | None:
    with open(log, "rb") as file:
        whole = (json.loads(line) for line in file if b'"promptId"' in line and line[-1:] == b"\n")
        return next((record["promptId"] for record in whole if record.get("promptId")), None)
