"""Finding the state folder, and writing private files. Hooks import this, so it stays light."""

import os
import sys

from agentteam.core.files import write_whole

from . import layout

_DATA_HOME = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"


def state_folder() -> str:
    """Return AGENTTEAM_HOME, or else the default folder.

    XDG_DATA_HOME is often set for one command only, to find OpenCode's logs, so it never starts
    a second state. A state that already exists under it is still used.
    """
    if chosen := os.environ.get("AGENTTEAM_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    return _existing_xdg_folder() or _default_folder()


def second_state_warning() -> str | None:
    """Return a warning if XDG_DATA_HOME decides which of two existing states is used."""
    used, default = _existing_xdg_folder(), _default_folder()
    if os.environ.get("AGENTTEAM_HOME") or not used or not os.path.isdir(default):
        return None
    if os.path.samefile(used, default):
        return None
    return (
        f"there are two state folders: {used}, which is used because XDG_DATA_HOME is set, and "
        f"{default}. Set AGENTTEAM_HOME to the one that you want, or move the other away"
    )


def _default_folder() -> str:
    return os.path.join(os.path.expanduser(_DATA_HOME), "agentteam")


def _existing_xdg_folder() -> str | None:
    folder = os.path.join(os.environ.get("XDG_DATA_HOME", "").strip(), "agentteam")
    return os.path.normpath(folder) if os.path.isabs(folder) and os.path.isdir(folder) else None


def config_file(folder: str) -> str:
    """Return the path of the settings file, which need not exist."""
    chosen = os.environ.get("AGENTTEAM_CONFIG") or os.path.join(folder, layout.SETTINGS)
    return os.path.abspath(os.path.expanduser(chosen))


def open_private(path: str, flags: int) -> int:
    """Open a file that only its owner can read, making its folder. It serves as an `opener`."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    return os.open(path, flags, 0o600)


def write_private(path: str, content: bytes, *, durable: bool = True, replace: bool = True) -> None:
    """Atomically write a file that only its owner can read, making its folder."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    write_whole(path, content, mode=0o600, durable=durable, replace=replace)
