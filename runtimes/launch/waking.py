"""Starting the daemon from a hook, so that logs are collected before their runtime deletes them."""

import os

from agentteam.core.home.wake import wake

NO_DAEMON = "AGENTTEAM_NO_DAEMON"  # `run --no-daemon` sets it for the launch's hooks


def wake_collector(state_folder: str) -> None:
    """Start the daemon unless one runs or the user wants none. It never waits or raises."""
    if not os.environ.get(NO_DAEMON) and not os.path.exists(uninstalled_mark(state_folder)):
        wake(state_folder)


def uninstalled_mark(state_folder: str) -> str:
    """Return the file that `uninstall` leaves, because a running runtime keeps its hooks."""
    return os.path.join(state_folder, "uninstalled")
