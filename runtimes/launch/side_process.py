"""Replacing this process with a runtime, and starting side processes that are not its children."""

import os
from collections.abc import Callable
from contextlib import suppress


def become(command: list[str], environment: dict[str, str]) -> None:
    """Replace this process, so that its pid, terminal, signals and status are the command's."""
    import signal

    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvpe(command[0], command, environment)


def detach(work: Callable[[], None], stdin: int | None = None, stdout: int | None = None) -> None:
    """Do the work in a process that is no child of the runtime and gets none of its signals."""
    if middle := os.fork():
        with suppress(ChildProcessError):  # the caller may have left SIGCHLD ignored
            if os.waitpid(middle, 0)[1]:
                raise OSError("no process could be started")
        return
    try:
        os.setsid()
        if os.fork():
            os._exit(0)
        nothing = os.open(os.devnull, os.O_RDWR)
        for target, source in enumerate((stdin, stdout, None)):
            os.dup2(nothing if source is None else source, target)
        # Whoever waits for the end of a pipe must not wait for this process.
        os.closerange(3, max(map(int, os.listdir("/dev/fd"))) + 1)
        work()
    finally:
        os._exit(1)
