"""Starting the daemon from a hook, which must not wait for it."""

import os
import sys
import time

from . import layout
from .locks import is_locked
from .paths import config_file, open_private

DAEMON_PROGRAM = "agentteam.cli.daemon_main"
_RETRY_SECONDS = 60  # a daemon that cannot start is not tried again by every hook
_LOG_BYTES = 1 << 20


def wake(folder: str) -> None:
    """Start a daemon for this state folder unless one runs. Never waits, and never raises."""
    if is_locked(folder, layout.DAEMON_LOCK):
        return
    mark = os.path.join(folder, layout.DAEMON_WOKEN)
    try:
        if os.path.exists(mark) and 0 <= time.time() - os.path.getmtime(mark) < _RETRY_SECONDS:
            return
        os.close(open_private(mark, os.O_WRONLY | os.O_CREAT | os.O_TRUNC))
        # -E keeps the project's PYTHONPATH from supplying modules.
        spawn_daemon(folder, "-EP")
    except OSError:
        return


def spawn_daemon(folder: str, python_flags: str, stdout: int | None = None) -> int:
    """Start a daemon in a session of its own, and return its pid. Its stderr is its log."""
    variables = {**os.environ, "AGENTTEAM_HOME": folder}
    if variables.get("AGENTTEAM_CONFIG"):
        variables["AGENTTEAM_CONFIG"] = config_file(folder)
    with open(os.path.join(folder, layout.DAEMON_LOG), "ab", opener=open_private) as log:
        if log.tell() > _LOG_BYTES:
            log.truncate(0)
        streams = [
            (os.POSIX_SPAWN_DUP2, log.fileno() if stdout is None else stdout, 1),
            (os.POSIX_SPAWN_DUP2, log.fileno(), 2),
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
        ]
        command = [sys.executable, python_flags, "-m", DAEMON_PROGRAM]
        return os.posix_spawn(sys.executable, command, variables, file_actions=streams, setsid=True)
