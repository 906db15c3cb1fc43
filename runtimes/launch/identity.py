"""Which launch a runtime's process belongs to, judged from the processes themselves."""

import os
import time

from agentteam.core.clock import iso
from agentteam.core.home import spool
from agentteam.core.processes import Process, describe
from agentteam.runtimes.environment import UNDER_RUN, log_environment

_SHELLS = frozenset({"sh", "bash", "dash", "zsh", "fish", "ksh", "ash", "tcsh", "nu", "pwsh"})
_LAUNCHERS = _SHELLS | {"node", "npm", "npx", "pnpm", "yarn", "bun", "bunx", "timeout", "time"}


class RunningLaunch:
    """One start of a runtime. `process` is the runtime, or a launcher that started it."""

    def __init__(
        self, state_folder: str, runtime: str, process: Process, launch_id: str | None = None
    ) -> None:
        self.state_folder = state_folder
        self.runtime = runtime
        self.process = process
        # `run` and the hooks of `setup` each arrive at this id, so together they make one Run.
        self.id = launch_id or f"{runtime}-{process.pid}-{process.birth}"

    @classmethod
    def of_calling_runtime(cls, state_folder: str, runtime: str) -> "RunningLaunch | None":
        """The launch whose runtime started this hook, if that is still there to be seen."""
        process = describe(os.getppid())
        while process and _program(process) in _SHELLS:
            process = describe(process.parent)
        if not process or not _is_runtime(process, runtime) or _is_shared_server(process):
            return None
        # A nested runtime inherits the variable, so it counts only if the processes bear it out.
        match os.environ.get(UNDER_RUN, "").split(" ", 3):
            case [named, pid, birth, launch_id] if named == runtime and pid.isdecimal():
                started = describe(int(pid))
                if started and started.birth == birth:
                    launch = cls(state_folder, runtime, started, launch_id)
                    if launch.owns(process):
                        return launch
        return cls(state_folder, runtime, process)

    def marker(self) -> str:
        return f"{self.runtime} {self.process.pid} {self.process.birth} {self.id}"

    def owns(self, runtime_process: Process) -> bool:
        """Whether only launchers, such as npx or a script, stand between the two."""
        process: Process | None = runtime_process
        while process and process.pid != self.process.pid:
            process = describe(process.parent)
            if process and _program(process) not in _LAUNCHERS:
                return False
        return process is not None

    def running(self) -> bool:
        found = describe(self.process.pid)
        return found is not None and found.birth == self.process.birth

    def started(self, agent: str | None = None) -> dict[str, object]:
        return {
            "type": "launch",
            "launch": self.id,
            "runtime": self.runtime,
            "at": iso(self.process.started_at),
            "pid": self.process.pid,
            "pidBirth": self.process.birth,
            "logEnvironment": log_environment(),
            **({"agent": agent} if agent else {"cwd": _working_folder()}),
        }

    def tie(self, session: str, turn: str | None = None) -> dict[str, object]:
        return {"type": "tie", "launch": self.id, "session": session, "turn": turn}

    def record(self, *events: dict[str, object]) -> bool:
        return spool.append(self.state_folder, *events)

    def record_exit(self) -> None:
        """Wait for it. Later turns of its sessions then cannot be thought to be its own."""
        while self.running():
            time.sleep(0.1)
        self.record({"type": "exit", "launch": self.id})


def _working_folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # it was deleted
        return os.environ.get("PWD", "/")


def _program(process: Process) -> str:
    """Runtimes written for Node.js retitle their process, so they never pass for `node`."""
    title: str = process.command[0] if process.command else ""
    return os.path.basename("npm" if title.startswith("npm ") else title).lstrip("-")


def _is_runtime(process: Process, runtime: str) -> bool:
    """A hook may be orphaned, or run by another program that reads the same settings."""
    return runtime in " ".join([process.name, *process.command[:2]]).lower()


def _is_shared_server(process: Process) -> bool:
    """Codex's background server runs the turns of many launches, and is none of them."""
    return any(word.startswith(("unix://", "ws://")) for word in process.command[1:]) and (
        "app-server" in process.command
    )
