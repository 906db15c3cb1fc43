"""How a client finds the daemon, and how one process comes to own the state."""

import fcntl
import json
import os
import sys
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from agentteam.core import version
from agentteam.core.home.paths import config_file, open_private, write_private
from agentteam.core.processes import birth_of

HOST = "127.0.0.1"
CALLER_HEADER = "x-agentteam-caller"
NOTICES_HEADER = "x-agentteam-notices"
_SERVED = ("collector", "config", "core", "daemon", "queries", "reports", "runtimes", "tsdb")


class Address(NamedTuple):
    pid: int
    birth: str
    port: int
    stamp: str

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def is_alive(self) -> bool:
        return birth_of(self.pid) == self.birth


def stamp(folder: str) -> str:
    """Differs when the daemon runs other code, or under another settings file, than its caller."""
    # A pull in a clone changes files and not the version.
    namespace = os.path.dirname(os.path.dirname(version.__file__))
    installed = max(_last_change(os.path.join(namespace, package)) for package in _SERVED)
    return f"{version.VERSION} {installed} {sys.prefix} {config_file(folder)}"


def _last_change(folder: str) -> int:
    latest = 0
    for entry in os.scandir(folder):
        if entry.name.endswith(".py"):
            with suppress(FileNotFoundError):  # a link to a module that has been removed
                latest = max(latest, entry.stat().st_mtime_ns)
        elif entry.is_dir() and entry.name not in ("__pycache__", "static"):
            latest = max(latest, _last_change(entry.path))
    return latest


def find(folder: str) -> Address | None:
    """Only a live daemon's, so that the token never goes to whatever took over its port."""
    try:
        with open(os.path.join(folder, "daemon.json"), "rb") as file:
            stored = json.load(file)
        address = Address(*(stored[name] for name in Address._fields))
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return address if address.is_alive() else None


def publish(folder: str, address: Address) -> None:
    content = json.dumps(address._asdict()).encode()
    write_private(os.path.join(folder, "daemon.json"), content, durable=False)


def token_file(folder: str) -> str:
    return os.path.join(folder, "daemon.token")


def read_token(folder: str) -> str:
    with open(token_file(folder), encoding="ascii", errors="ignore") as file:
        return file.read().strip()


def ensure_token(folder: str) -> str:
    """It outlives the daemon, so that an orchestrator reads it once."""
    if not os.path.exists(token_file(folder)) or len(read_token(folder)) < 32:
        write_private(token_file(folder), f"{os.urandom(24).hex()}\n".encode())
    return read_token(folder)


def lock(folder: str, name: str, *, wait: bool) -> BinaryIO | None:
    """Held until the file is closed or its process ends. None if another process has it."""
    file = open(os.path.join(folder, f"{name}.lock"), "ab", opener=open_private)  # noqa: SIM115
    try:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        file.close()
        return None
    return file
