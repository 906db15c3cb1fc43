"""`run -- gemini`: no flag adds a hook, so without `setup` only a new headless session is tied.

Gemini CLI takes system settings only from a file that root owns, and `run` does not evade that.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from agentteam.runtimes.launch.identity import RunningLaunch
from agentteam.runtimes.launch.jsonc_edit import read_setting
from agentteam.runtimes.launch.options import has_flag
from agentteam.runtimes.launch.side_process import detach

from . import settings
from .spec import SPEC
from .turns import turns_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentteam.runtimes.launch.launcher import Launcher

_CHOOSING_A_SESSION = ("--resume", "-r", "--session-id", "--session-file")
_TAKES_SESSION_ID = (0, 42)  # an earlier release may refuse to start with `--session-id`


class GeminiLauncher:
    def obstacle(self, arguments: list[str], environment: dict[str, str]) -> str | None:
        if settings.is_set_up(environment) or _can_name_session(arguments, environment):
            return None
        return settings.hook_ban(environment) or "it needs `agentteam token setup gemini` first"

    def prepare(
        self, launch: RunningLaunch, arguments: list[str], environment: dict[str, str]
    ) -> list[str]:
        if settings.is_set_up(environment) or not _can_name_session(arguments, environment):
            detach(launch.record_exit)
            return arguments
        import uuid

        session = str(uuid.uuid4())
        detach(lambda: _tie_new_session(launch, SPEC.home(environment), session))
        return [f"--session-id={session}", *arguments]


LAUNCHER: Launcher = GeminiLauncher()


def _can_name_session(arguments: list[str], environment: dict[str, str]) -> bool:
    is_headless = has_flag(arguments, "-p", "--prompt")
    is_new = not has_flag(arguments, *_CHOOSING_A_SESSION)
    return is_headless and is_new and _installed_release(environment) >= _TAKES_SESSION_ID


def _installed_release(environment: dict[str, str]) -> tuple[int, ...]:
    """Return the release of the `gemini` on PATH, from its package. Empty if that is unknown."""
    programs = (os.path.join(folder, "gemini") for folder in os.get_exec_path(environment))
    with suppress(StopIteration, ValueError):
        script = os.path.realpath(next(filter(os.path.isfile, programs)))
        version = read_setting(f"{os.path.dirname(script)}/../package.json", "version")
        return tuple(map(int, str(version).split(".")[:2]))
    return ()


def _tie_new_session(launch: RunningLaunch, home: str, session: str) -> None:
    """Tie a session's turns, which are this launch's until another launch resumes the session."""
    launch.record(launch.tie(session))
    reopened = False
    for line in _lines_while_running(launch, home, session):
        if reopened and b"<state_snapshot>" not in line:  # a compaction reopens a session too
            break
        reopened = line.startswith(b'{"$set":{"sessionId"')
        with suppress(ValueError, LookupError):
            if turns := turns_in(line):
                launch.record(*(launch.tie(session, turn) for turn in turns))
    launch.record_exit()


def _lines_while_running(launch: RunningLaunch, home: str, session: str) -> Iterator[bytes]:
    from glob import escape, glob

    pattern = os.path.join(escape(home), "tmp", "*", "chats", f"session-*-{session[:8]}.jsonl")
    running, offset = True, 0
    logs: list[str] = []
    while running:
        time.sleep(0.1)
        running, logs = launch.running(), logs or glob(pattern)
        with suppress(OSError, IndexError), open(logs[0], "rb") as log:
            log.seek(offset)
            for line in log:
                if line.endswith(b"\n"):
                    offset += len(line)
                    yield line
