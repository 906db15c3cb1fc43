"""Starting, replacing and stopping the daemon."""

import json
import os
import socket
import time

from agentteam.core.errors import InputError, ProductError, StalledError, UnreachableError
from agentteam.core.home import layout
from agentteam.core.home.locks import is_locked, lock
from agentteam.core.home.wake import named_settings, spawn_daemon

from . import address as addresses
from .address import Address
from .channel import Channel
from .installation import can_serve
from .waiting import POLL_SECONDS, Watchdog

_STOP_SECONDS = 10


def running_daemon(folder: str) -> Address:
    """Return the daemon's address, starting or replacing it if need be."""
    return ask_or_find(folder, Watchdog(folder), b"")[0]


def ask_or_find(folder: str, watchdog: Watchdog, command: bytes) -> tuple[Address, bytes | None]:
    """Return the daemon's address and, if it had to be started, its answer to `command`.

    A new daemon answers before it loads its web server; `cli/daemon_main.py` has the format. With
    no answer, the command is for the caller to send. Callers take turns to start a daemon.
    """
    if address := _usable(folder):
        return address, None
    ours, theirs = socket.socketpair()
    with ours, theirs:
        channel = Channel(ours, watchdog, "the daemon to start")
        with lock(folder, layout.START_LOCK, watchdog.check):
            if address := _usable(folder):
                return address, None
            if address := addresses.find(folder):
                stop(folder, address)
            pid = spawn_daemon(folder, "-P", named_settings(folder), theirs.fileno())
            theirs.close()
            address = _await_start(folder, pid, channel, command)
        channel.awaited = describe_daemon(address)
        try:
            return address, channel.read(int(channel.read_until(b"\n"))) if command else None
        except ConnectionError:
            return address, None


def describe_daemon(address: Address) -> str:
    """Return the words that name a running daemon in the error for a stall."""
    return (
        f"the daemon (process {address.pid}). If it is suspended or stuck, "
        "`agentteam token daemon stop` ends it"
    )


def stop(folder: str, address: Address) -> None:
    """End a daemon, and wait until it has gone."""
    import signal

    if not address.is_alive():
        _stop_unseen(folder)
        return
    for number in (signal.SIGTERM, signal.SIGKILL):
        try:
            os.kill(address.pid, number)
        except ProcessLookupError:
            return
        deadline = time.monotonic() + _STOP_SECONDS
        while time.monotonic() < deadline:
            if not address.is_alive():
                return
            time.sleep(0.01)


def error_for(status: int, message: str) -> ProductError:
    """Return the error that the daemon reported with this HTTP status."""
    if status == UnreachableError.http_status:
        return UnreachableError(message)
    return InputError(message) if status in (400, 403, 413) else ProductError(message)


def log_file(folder: str) -> str:
    return os.path.join(folder, layout.DAEMON_LOG)


def _usable(folder: str) -> Address | None:
    # Without the lock, the daemon is exiting, or the folder was replaced under it.
    address = addresses.read(folder) if is_locked(folder, layout.DAEMON_LOCK) else None
    if address is None:
        return None
    if address.network != addresses.this_network() and not _is_beside(address):
        raise ProductError(
            f"the daemon that owns {folder} runs in another container, sandbox or machine, and "
            "cannot be reached from here. Run this command there, or give this place a state of "
            "its own with AGENTTEAM_HOME"
        )
    return address if can_serve(address.stamp, folder) else None


def _is_beside(address: Address) -> bool:
    """Return whether the daemon is on this network, though the host has been renamed since."""
    namespace = addresses.this_network().rpartition(" ")[2]
    return address.network.rpartition(" ")[2] == namespace and address.is_alive()


def _stop_unseen(folder: str) -> None:
    """End a daemon that no signal can reach. It exits once its address has been removed."""
    watchdog = Watchdog(folder)
    if is_locked(folder, layout.DAEMON_LOCK):
        os.unlink(os.path.join(folder, layout.DAEMON_ADDRESS))
    while is_locked(folder, layout.DAEMON_LOCK):
        watchdog.check("the daemon, in another pid namespace, to stop")
        time.sleep(POLL_SECONDS)


def _await_start(folder: str, pid: int, channel: Channel, command: bytes) -> Address:
    try:
        channel.send(b"%d\n%b" % (len(command), command))
        said = channel.read_until(b"\n")  # empty once it listens, or why it cannot
    except ConnectionError:
        said = b""
    except StalledError:
        if not is_locked(folder, layout.STATE_LOCK):
            raise
        path = os.path.join(folder, layout.STATE_LOCK)
        raise StalledError(f"the process that holds {path}") from None
    if address := addresses.find(folder):
        return address
    os.waitpid(pid, 0)
    if said:
        raise error_for(*json.loads(said))
    raise ProductError(f"the daemon did not start; see {log_file(folder)}")
