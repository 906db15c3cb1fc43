"""Starting the daemon from a hook, which must not wait for it."""

import os
import sys
import time

from . import layout
from .locks import is_locked
from .paths import config_file, open_private, write_private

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
        settings = _last_settings(folder)
        os.close(open_private(mark, os.O_WRONLY | os.O_CREAT | os.O_TRUNC))
        # -E keeps the project's PYTHONPATH from supplying modules.
        spawn_daemon(folder, "-EP", settings)
    except OSError:
        return


def named_settings(folder: str) -> str:
    """Return this process's AGENTTEAM_CONFIG as an absolute path, or "" if it is not set."""
    return config_file(folder) if os.environ.get("AGENTTEAM_CONFIG") else ""


def remember_settings(folder: str) -> None:
    """Record which settings file the state has been opened under, for `wake`."""
    path, content = os.path.join(folder, layout.LAST_SETTINGS), os.fsencode(named_settings(folder))
    if not os.path.exists(path) or os.fsencode(_last_settings(folder)) != content:
        write_private(path, content, durable=False)


def _last_settings(folder: str) -> str:
    """Return the settings for a woken daemon. Raises OSError if a state's are not known yet.

    A runtime started from an IDE lacks the shell's variables, and a daemon that went by them
    could move the state to another back end.
    """
    if not os.path.exists(os.path.join(folder, layout.STATE_DATABASE)):
        return named_settings(folder)
    with open(os.path.join(folder, layout.LAST_SETTINGS), "rb") as file:
        return os.fsdecode(file.read())


def spawn_daemon(folder: str, python_flags: str, settings: str, client: int | None = None) -> int:
    """Start a daemon in a session of its own, and return its pid. Its stderr is its log.

    `settings` is its AGENTTEAM_CONFIG, as `named_settings` gives it. `client` is a socket that
    becomes its stdin and stdout.
    """
    variables = {**os.environ, "AGENTTEAM_HOME": folder, "AGENTTEAM_CONFIG": settings}
    with open(os.path.join(folder, layout.DAEMON_LOG), "ab", opener=open_private) as log:
        if log.tell() > _LOG_BYTES:
            log.truncate(0)
        streams: list[tuple[int | str, ...]] = [
            (os.POSIX_SPAWN_DUP2, log.fileno() if client is None else client, 1),
            (os.POSIX_SPAWN_DUP2, log.fileno(), 2),
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)
            if client is None
            else (os.POSIX_SPAWN_DUP2, client, 0),
        ]
        command = [sys.executable, python_flags, "-m", DAEMON_PROGRAM]
        return os.posix_spawn(sys.executable, command, variables, file_actions=streams, setsid=True)
