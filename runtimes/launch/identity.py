"""`RunningLaunch`: which launch a runtime's process belongs to, and the events that it records."""

import os
import time

from agentteam.core.clock import iso
from agentteam.core.home import spool
from agentteam.core.processes import Process, describe
from agentteam.runtimes.environment import UNDER_RUN, log_environment
from agentteam.runtimes.registry import RUNTIMES

from . import programs
from .waking import wake_collector


class RunningLaunch:
    """One start of a runtime. `process` is the runtime, or a wrapper that started the runtime."""

    def __init__(
        self, state_folder: str, runtime: str, process: Process, launch_id: str | None = None
    ) -> None:
        self.state_folder = state_folder
        self.runtime = runtime
        self.process = process
        self.started_by_run = False
        # `run` and the hooks of `setup` each arrive at this id, so together they make one Run.
        self.id = launch_id or f"{runtime}-{process.pid}-{process.birth}"

    @classmethod
    def of_calling_runtime(cls, state_folder: str, runtime: str) -> "RunningLaunch | None":
        """Return the launch whose runtime started this hook.

        There is none if the hook is orphaned, or another program reads the same settings.
        """
        process = describe(os.getppid())
        while process and programs.is_shell(process):
            process = describe(process.parent)
        if not process or not programs.is_runtime(process, RUNTIMES[runtime]):
            return None
        return cls.of_process(state_folder, runtime, process)

    @classmethod
    def of_process(
        cls, state_folder: str, runtime: str, process: Process
    ) -> "RunningLaunch | None":
        """Return the launch of a runtime's process that is an ancestor of this process."""
        if RUNTIMES[runtime].is_shared_server(process.command):
            return None
        process = programs.first_process(process, RUNTIMES[runtime])
        # A nested runtime inherits the marker, so it counts only if the process tree agrees.
        launch = cls.of_marker(state_folder)
        if launch and launch.runtime == runtime and launch.owns(process):
            return launch
        return cls(state_folder, runtime, process)

    @classmethod
    def of_marker(cls, state_folder: str) -> "RunningLaunch | None":
        """Return the launch that `run` named in the environment, if it is still running."""
        match os.environ.get(UNDER_RUN, "").split(" ", 3):
            case [runtime, pid, birth, launch_id] if pid.isdecimal():
                if (process := describe(int(pid))) and process.birth == birth:
                    launch = cls(state_folder, runtime, process, launch_id)
                    launch.started_by_run = True
                    return launch
        return None

    def marker(self) -> str:
        """Return the value by which `run` names this launch in the runtime's environment."""
        return f"{self.runtime} {self.process.pid} {self.process.birth} {self.id}"

    def owns(self, runtime_process: Process) -> bool:
        """Return whether only wrappers stand between this launch's process and another."""
        process: Process | None = runtime_process
        while process and process.pid != self.process.pid:
            process = describe(process.parent)
            if process and not programs.is_wrapper(process):
                return False
            spec = RUNTIMES[self.runtime]
            if process and spec.relaunches and programs.is_runtime(process, spec):
                return False  # an outer launch, which would pass for a wrapper as it is `node`
        return process is not None

    def running(self) -> bool:
        found = describe(self.process.pid)
        return found is not None and found.birth == self.process.birth

    def started(self, agent: str | None = None) -> dict[str, object]:
        """Return the event that records the launch. Recording it twice does no harm."""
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
        """Return the event that says that this launch uses a session, or ran one of its turns."""
        return {"type": "tie", "launch": self.id, "session": session, "turn": turn}

    def record(self, *events: dict[str, object]) -> bool:
        """Add events to the spool, and return whether they were kept.

        A tie means that a log is growing, so it also wakes the collector.
        """
        kept = spool.append(self.state_folder, *events)
        if kept and any(event["type"] == "tie" for event in events):
            wake_collector(self.state_folder)
        return kept

    def record_exit(self) -> None:
        """Wait for the launch to end, and record that: later turns cannot be the launch's."""
        while self.running():
            time.sleep(0.1)
        self.record({"type": "exit", "launch": self.id})

    def record_exit_later(self) -> None:
        """Have one side process record the exit, however many hooks ask for that.

        No runtime has a hook that fires at every kind of exit.
        """
        if self.started_by_run:  # `run` has started that process already
            return
        folder = spool.spool_folder(self.state_folder)
        mark = os.path.join(folder, f"{self.process.pid}_{self.process.birth}.watched")
        try:
            os.close(os.open(mark, os.O_CREAT | os.O_EXCL, 0o600))
        except FileExistsError:
            return
        from .side_process import detach

        def watch() -> None:
            self.record_exit()
            _remove_marks_of_ended_launches(folder)

        detach(watch)


def _remove_marks_of_ended_launches(folder: str) -> None:
    """Remove `record_exit_later`'s marks, with any that a shutdown left behind."""
    for name in os.listdir(folder):
        if name.endswith(".watched"):
            pid, _, birth = name.removesuffix(".watched").partition("_")
            process = describe(int(pid))
            if not process or process.birth != birth:
                os.unlink(os.path.join(folder, name))


def _working_folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # the folder was deleted
        return os.environ.get("PWD", "/")
