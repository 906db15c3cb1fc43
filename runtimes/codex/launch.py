"""Codex: `notify` names each finished turn, and its writer lock proves the unfinished ones.

Hooks are left to `setup`, because Codex runs only those that the user has reviewed.
"""

import json
import os
import tomllib
from contextlib import suppress
from datetime import datetime
from functools import partial

from agentteam.core.clock import now
from agentteam.core.processes import describe
from agentteam.runtimes.launch import hook_command, session_locks
from agentteam.runtimes.launch.identity import RunningLaunch
from agentteam.runtimes.launch.session_locks import Edge, Hold
from agentteam.runtimes.launch.side_process import detach

HOOK_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop")
_SYSTEM_CONFIG = "/etc/codex/config.toml"


def home() -> str:
    return os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")


def prepare(launch: RunningLaunch, arguments: list[str], environment: dict[str, str]) -> list[str]:
    detach(lambda: session_locks.watch(launch, _WriterLocks(launch).holds, _edge_of, pause=0.1))
    overrides = [
        (index, value)
        for index, value in _option_values(arguments, "-c", "--config")
        if value.partition("=")[0].strip() == "notify"
    ]
    theirs = tomllib.loads(overrides[-1][1])["notify"] if overrides else _configured(arguments)
    if not isinstance(theirs, list):
        raise ValueError("`notify` is not a list")
    program = [
        *hook_command.arguments(hook_command.NOTIFY, launch.state_folder),
        launch.id,
        *theirs,
    ]
    setting = f"notify={json.dumps(program, ensure_ascii=False)}"
    if not overrides:
        # With a setting of its own, the terminal UI also stays off the shared server.
        return ["-c", setting, *arguments]
    index, value = overrides[-1]
    replaced = arguments[index].removesuffix(value) + setting
    return [*arguments[:index], replaced, *arguments[index + 1 :]]


def obstacle(arguments: list[str], environment: dict[str, str]) -> str | None:
    if "--cloud" in arguments or _option_values(arguments, "--remote"):
        return "its turns run on another server"
    return "it writes no log" if "--ephemeral" in arguments else None


def _option_values(arguments: list[str], *names: str) -> list[tuple[int, str]]:
    """Each value that the option is given, with the index of the argument that holds it."""
    prefixes = [f"{name}=" for name in names] + [name for name in names if len(name) == 2]
    values = []
    for index, argument in enumerate(arguments):
        if argument == "--":
            break
        if index and arguments[index - 1] in names:
            values.append((index, argument))
        elif argument not in names and (prefix := next(filter(argument.startswith, prefixes), "")):
            values.append((index, argument.removeprefix(prefix)))
    return values


def _configured(arguments: list[str]) -> object:
    """The notify program of the topmost configuration file that has one."""
    names = [] if "--ignore-user-config" in arguments else ["config.toml"]
    names += [f"{name}.config.toml" for _, name in _option_values(arguments, "-p", "--profile")]
    program: object = []
    for path in [_SYSTEM_CONFIG, *(os.path.join(home(), name) for name in names)]:
        with suppress(FileNotFoundError), open(path, encoding="utf-8-sig") as file:
            if "notify" in (text := file.read()):
                program = tomllib.loads(text).get("notify", program)
    return program


class _WriterLocks:
    """A thread is held while Codex has both its lock and its log open for writing."""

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
    """A sub-agent's calls follow its root turn, and its log may begin with copied turns."""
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
    return Edge(record["payload"]["turn_id"], at, begins=True)
