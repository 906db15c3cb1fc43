"""Finding the launch that a command runs inside, for `--run current`."""

import os

from agentteam.core.processes import describe
from agentteam.runtimes.environment import UNDER_RUN
from agentteam.runtimes.registry import RUNTIMES

from .identity import RunningLaunch
from .programs import is_runtime


def launch_id() -> str | None:
    """Return the id of the innermost launch above this process, or None outside any launch.

    Call this in the client: a sandbox's pids mean nothing to the daemon.
    """
    marked = RunningLaunch.of_marker("")
    process = describe(os.getppid())
    while process and not (marked and process.pid == marked.process.pid):
        for spec in RUNTIMES.values():
            if is_runtime(process, spec):
                launch = RunningLaunch.of_process("", spec.name, process)
                return launch.id if launch else None
        process = describe(process.parent) if process.parent else None
    # Either `run`'s own process was reached, or a sandbox hides the processes above it.
    fields = os.environ.get(UNDER_RUN, "").split(" ", 3)
    return fields[3] if len(fields) == 4 else None
