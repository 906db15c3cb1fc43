"""Claude Code: hooks name each prompt. `run` adds them as a plugin, `setup` to the settings."""

import json
import os
import time
import zlib
from glob import escape, glob

from agentteam.core.home.paths import write_private
from agentteam.runtimes.launch import hook_command
from agentteam.runtimes.launch.identity import RunningLaunch
from agentteam.runtimes.launch.side_process import detach

# A turn that no prompt began still ends with Stop. SessionStart would add lines to stream-json.
HOOK_EVENTS = ("UserPromptSubmit", "PreCompact", "Stop")
_HOOKLESS = ("--bare", "--safe-mode")
_CHOOSING_A_SESSION = (
    "--resume",
    "-r",
    "--continue",
    "-c",
    "--session-id",
    "--from-pr",
    "--teleport",
)


def home() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def prepare(launch: RunningLaunch, arguments: list[str], environment: dict[str, str]) -> list[str]:
    if _has(arguments, *_HOOKLESS) and _is_new_and_headless(arguments):
        import uuid

        session = str(uuid.uuid4())
        detach(lambda: _tie_first_prompt(launch, session))
        return [f"--session-id={session}", *arguments]
    detach(launch.record_exit)
    # Plugins add up, whereas a second --settings would replace the user's.
    handler = {
        "type": "command",
        "command": hook_command.shell_command("claude", launch.state_folder),
    }
    hooks = json.dumps({"hooks": {event: [{"hooks": [handler]}] for event in HOOK_EVENTS}}).encode()
    installation = f"{zlib.crc32(hooks):08x}"  # several may share the state folder
    plugin = os.path.join(launch.state_folder, "plugins", installation, "agentteam-token")
    path = os.path.join(plugin, "hooks", "hooks.json")
    if not os.path.exists(path):
        write_private(path, hooks)
    return [f"--plugin-dir={plugin}", *arguments]


def obstacle(arguments: list[str], environment: dict[str, str]) -> str | None:
    if _has(arguments, "--no-session-persistence"):
        return "it writes no log"
    if _has(arguments, "--bg", "--background"):
        return "a background session runs in another process"
    if _has(arguments, *_HOOKLESS) and not _is_new_and_headless(arguments):
        return "with hooks off, only a new headless session can be tied"
    return None


def _has(arguments: list[str], *flags: str) -> bool:
    return any(argument.partition("=")[0] in flags for argument in arguments)


def _is_new_and_headless(arguments: list[str]) -> bool:
    return _has(arguments, "-p", "--print") and not _has(arguments, *_CHOOSING_A_SESSION)


def _tie_first_prompt(launch: RunningLaunch, session: str) -> None:
    """Nobody else knew this session's id before its first prompt, so that prompt is ours."""
    launch.record(launch.tie(session))
    pattern = os.path.join(escape(home()), "projects", "*", f"{session}.jsonl")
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
