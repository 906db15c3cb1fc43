"""Tying Codex's turns through its writer locks, which also covers turns that never finish."""

import json
import os
from contextlib import suppress
from datetime import datetime
from functools import partial

from agentteam.core.clock import now
from agentteam.core.processes import describe
from agentteam.runtimes.launch import session_locks
from agentteam.runtimes.launch.identity import RunningLaunch
from agentteam.runtimes.launch.session_locks import Edge, Hold


def watch(launch: RunningLaunch) -> None:
    """Tie the launch's turns until it ends, and then record its exit."""
    session_locks.watch(launch, _WriterLocks(launch).holds, _edge_of, pause=0.1)


class _WriterLocks:
    """Finds the threads that a launch holds: those whose lock and log it has open to write."""

    def __init__(self, launch: RunningLaunch) -> None:
        self._launch = launch
        self._pid: int | None = None
        self._looked_at: int = launch.process.started_at
        self._held: dict[str, Hold] = {}

    def holds(self) -> list[Hold]:
        import psutil

        looked_before, self._looked_at = self._looked_at, now()
        held = {}
        with suppress(psutil.Error, OSError):
            self._pid = self._pid or self._find_codex()
            files = psutil.Process(self._pid).open_files() if self._pid else []
            logs = [file.path for file in files if getattr(file, "mode", "a") != "r"]
            for lock in (file.path for file in files if "/thread-writer-locks/" in file.path):
                thread = os.path.basename(lock).removesuffix(".lock")
                log = next((p for p in logs if thread in p and p.endswith(".jsonl")), None)
                if thread in self._held:
                    held[thread] = self._held[thread]
                elif log:
                    since = max(looked_before, int(os.path.getmtime(lock) * 1000))
                    held[thread] = Hold(thread, since, partial(_unless_subagent, log))
        self._held = held
        return list(held.values())

    def _find_codex(self) -> int | None:
        import psutil

        started = psutil.Process(self._launch.process.pid)
        for candidate in [started, *started.children(recursive=True)]:
            process = describe(candidate.pid)
            is_codex = os.path.basename(candidate.exe()).startswith("codex")
            if is_codex and process and self._launch.owns(process):
                return candidate.pid
        return None


def _unless_subagent(log: str) -> list[str]:
    """Return the log, unless it is a sub-agent's: that may begin with turns copied from others."""
    with suppress(OSError), open(log, "rb") as file:
        heading = file.readline()
        if heading.endswith(b"\n") and b'"thread_source":"subagent"' not in heading:
            return [log]
    return []


def _edge_of(line: bytes) -> Edge | None:
    if b'"task_started"' not in line:
        return None
    record = json.loads(line)
    if record["payload"]["type"] != "task_started":
        return None
    at = round(datetime.fromisoformat(record["timestamp"]).timestamp() * 1000)
    # Calls are tied by their root turn. A review starts only a child turn, which names its root.
    turn = record["payload"].get("root_turn_id") or record["payload"]["turn_id"]
    return Edge(turn, at, begins=True)
