"""Deciding whether a running daemon may serve this installation, or must be replaced."""

import os

from agentteam.core import version
from agentteam.core.home.paths import config_file

_PACKAGES = os.path.dirname(os.path.dirname(version.__file__))


def stamp(folder: str, secret_variables: list[str]) -> dict[str, object]:
    """Describe this installation's code and settings, for a daemon to publish."""
    return {
        "version": version.VERSION,
        "packages": _PACKAGES,
        "changed": _last_change(_PACKAGES),  # a pull in a clone changes files, not the version
        "settings": config_file(folder),
        "lacks": [name for name in secret_variables if not os.environ.get(name)],
    }


def can_serve(daemon_stamp: object, folder: str) -> bool:
    """Return whether the daemon that published this stamp is to be used.

    Two installations must not replace each other's daemons in turn, so the later release serves
    both, and of equal releases the one that started first.
    """
    if not isinstance(daemon_stamp, dict) or daemon_stamp["settings"] != config_file(folder):
        return False
    # A daemon that a hook started may lack the TSDB's password, which this caller has.
    if any(os.environ.get(name) for name in daemon_stamp.get("lacks", ())):
        return False
    # A daemon imports modules as it goes, so its files must be those that it started with.
    if daemon_stamp["changed"] != _last_change(daemon_stamp["packages"]):
        return False
    return _release(daemon_stamp["version"]) >= _release(version.VERSION)


def _release(name: str) -> list[int]:
    return [int(part) for part in name.split(".") if part.isdigit()]


def _last_change(folder: str) -> int:
    """Return when a module under this folder last changed, or 0 if there is none."""
    latest = 0
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        if entry.name.endswith(".py"):
            try:
                latest = max(latest, entry.stat().st_mtime_ns)
            except FileNotFoundError:  # a link to a module that has been removed
                continue
        elif entry.is_dir() and entry.name not in ("__pycache__", "static"):
            latest = max(latest, _last_change(entry.path))
    return latest
