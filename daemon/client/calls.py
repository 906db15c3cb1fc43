"""Sending a request to the daemon, which is started if need be.

HTTP is spoken on a plain socket, because importing http.client takes longer than a report.
"""

import json
import os
import socket
import sys
import time
from collections.abc import Callable

from agentteam.core.errors import ProductError
from agentteam.core.home import layout
from agentteam.core.home.paths import state_folder
from agentteam.core.home.tokens import read_token
from agentteam.runtimes import environment

from .address import HOST, Address
from .channel import Channel
from .lifecycle import ask_or_find, describe_daemon, error_for, log_file
from .waiting import Watchdog

CALLER_HEADER = "x-agentteam-caller"
NOTICES_HEADER = "x-agentteam-notices"
_ATTEMPTS = 8
_CONTINUE = b"HTTP/1.1 100 "
_END_OF_HEAD = b"\r\n\r\n"


def describe_caller(body: bytes) -> dict[str, object]:
    """Return what the daemon needs to know of this process. No other variable is passed on."""
    try:
        folder = os.getcwd()
    except OSError:  # it has been deleted
        folder = None
    passed = (*environment.SESSION_VARIABLES, "PATH")
    return {
        "agent": environment.is_agent(),
        "environment": environment.log_environment(),
        "folder": folder,
        "variables": {name: value for name in passed if (value := os.environ.get(name))},
        # Looking through the processes above is slow, and only `--run current` needs it.
        "launch": _own_launch() if b'current"' in body else None,
    }


def _own_launch() -> str | None:
    from agentteam.runtimes.launch.caller import launch_id

    return launch_id()


def call(operation: str, body: bytes, progress: Callable[[int, int], None] | None = None) -> bytes:
    """Return the result of `POST /v1/<operation>`, and print its notices on stderr.

    Raises ProductError if it fails. A request that meets an exiting daemon is sent again.
    """
    folder = state_folder()
    watchdog = Watchdog(folder, progress)
    caller = json.dumps(describe_caller(body))
    first_command = b"%b\n%b" % (caller.encode(), body) if operation == "command" else b""
    for _ in range(_ATTEMPTS):
        address, answer = ask_or_find(folder, watchdog, first_command)
        if answer is not None:
            return answer
        first_command, exchange = b"", _Exchange(address, watchdog)
        try:
            status, headers, result = exchange.post(operation, folder, caller, body)
        except ConnectionError:
            if operation == "events" and exchange.was_accepted:
                break  # events without ids would count twice
            time.sleep(0.2)
            continue
        for notice in json.loads(headers.get(NOTICES_HEADER, "[]")):
            print(f"agentteam: {notice}", file=sys.stderr)
        if status != 200:
            raise error_for(status, json.loads(result)["error"])
        return result
    raise ProductError(f"the daemon stopped before it answered; see {log_file(folder)}")


class _Exchange:
    """One request and its response.

    The body is held back until the daemon asks for it (`Expect: 100-continue`). Before that, the
    request is safe to repeat; after it, a daemon that is told to stop answers first.
    """

    def __init__(self, address: Address, watchdog: Watchdog) -> None:
        self._address, self._watchdog = address, watchdog
        self.was_accepted = False

    def post(
        self, operation: str, folder: str, caller: str, body: bytes
    ) -> tuple[int, dict[str, str], bytes]:
        request = (
            f"POST /v1/{operation} HTTP/1.1\r\nHost: {HOST}:{self._address.port}\r\n"
            f"Authorization: Bearer {read_token(folder, layout.DAEMON_TOKEN)}\r\n"
            f"{CALLER_HEADER}: {caller}\r\n"
            f"Content-Length: {len(body)}\r\nExpect: 100-continue\r\nConnection: close\r\n\r\n"
        )
        with socket.socket() as connection:
            channel = Channel(connection, self._watchdog, describe_daemon(self._address))
            # A listener whose queue is full leaves a connection pending, and sending then waits.
            connection.connect_ex((HOST.encode(), self._address.port))
            channel.send(request.encode())
            if (head := channel.read_until(_END_OF_HEAD)).startswith(_CONTINUE):
                self.was_accepted = True
                channel.send(body)
                head = channel.read_until(_END_OF_HEAD)
            first, *lines = head.decode().split("\r\n")
            headers = {name.lower(): value for name, _, value in map(_split_header, lines)}
            return int(first.split()[1]), headers, channel.read(int(headers["content-length"]))


def _split_header(line: str) -> tuple[str, str, str]:
    return line.partition(": ")
