"""`run -- kimi`: no flag adds a hook, so Kimi's session lock proves whose each turn is."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from functools import partial
from glob import escape, glob

from agentteam.core.processes import describe
from agentteam.runtimes.launch import acp, hook_command, session_locks
from agentteam.runtimes.launch.identity import RunningLaunch
from agentteam.runtimes.launch.session_locks import Edge, Hold
from agentteam.runtimes.launch.side_process import detach

from .spec import SPEC

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentteam.runtimes.launch.launcher import Launcher


class KimiLauncher:
    def obstacle(self, arguments: list[str], environment: dict[str, str]) -> str | None:
        if environment.get("KIMI_CODE_SESSION_LOCK", "").lower() not in ("0", "false", "no", "off"):
            return None
        path = os.path.join(SPEC.home(environment), "config.toml")
        with suppress(OSError), open(path, "rb") as config:
            if hook_command.MODULE.encode() in config.read():
                return None
        return "with KIMI_CODE_SESSION_LOCK off, Kimi needs `agentteam token setup kimi` first"

    def prepare(
        self, launch: RunningLaunch, arguments: list[str], environment: dict[str, str]
    ) -> list[str]:
        if "acp" in arguments:
            acp.relay_stdout(launch)
        holds = partial(_holds, launch, SPEC.home(environment))
        # A headless launch holds the lock for its one turn alone, so the lock is read often.
        detach(lambda: session_locks.watch(launch, holds, _edge_of, pause=0.03))
        return arguments


LAUNCHER: Launcher = KimiLauncher()


def _holds(launch: RunningLaunch, home: str) -> list[Hold]:
    """Return the sessions whose lock file names this launch's process."""
    holds = []
    for path in glob(os.path.join(escape(home), "locks", "sessions", "*.lock")):
        with suppress(OSError, ValueError, LookupError, TypeError), open(path, "rb") as file:
            lock = json.load(file)
            holder = describe(lock["pid"]) if lock["hostname"] == os.uname().nodename else None
            # A killed process leaves its lock behind, and its pid can be given out again.
            if holder and lock["startedAt"] >= holder.started_at and launch.owns(holder):
                session = os.path.basename(path).removesuffix(".lock")
                holds.append(Hold(session, lock["startedAt"], _Logs(home, session)))
    return holds


class _Logs:
    """Lists a session's logs, which grow by one with each sub-agent."""

    def __init__(self, home: str, session: str) -> None:
        self._pattern = os.path.join(escape(home), "sessions", "*", escape(session))
        self._folder: str | None = None

    def __call__(self) -> list[str]:
        self._folder = self._folder or next(iter(glob(self._pattern)), None)
        return glob(f"{escape(self._folder)}/agents/*/wire.jsonl") if self._folder else []


def _edge_of(line: bytes) -> Edge | None:
    if not line.startswith((b'{"type":"turn.prompt"', b'{"type":"turn.ended"')):
        return None
    record = json.loads(line)
    turn = SPEC.agent_turn(record["agentId"], record["turnId"])
    return Edge(turn, int(record["time"]), begins=record["type"] == "turn.prompt")
