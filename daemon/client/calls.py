"""Reaching the service: through the daemon, started if need be, or inside this process.

Every command imports this, so it imports almost nothing until it must.
"""

import json
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING

from agentteam.core.errors import InputError, ProductError, UnreachableError
from agentteam.core.home.paths import config_file, open_private, state_folder
from agentteam.runtimes import environment

from . import address as addresses
from .address import Address

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    # Given a way to ask for (bytes read, bytes to read), shows it for as long as it is entered.
    Progress = Callable[[Callable[[], tuple[int, int]]], AbstractContextManager[object]]

_STOP_SECONDS = 10


def call(
    operation: str,
    request: Mapping[str, object] | bytes = b"{}",
    *,
    no_daemon: bool = False,
    progress: "Progress | None" = None,
) -> bytes:
    """The operation's JSON result. Notices go to stderr; a failure raises ProductError."""
    folder = state_folder()
    body = request if isinstance(request, bytes) else json.dumps(request).encode()
    who = {"agent": environment.is_agent(), "environment": environment.log_environment()}
    if no_daemon:
        with _ownership(folder) as owned:
            if owned:
                return _in_this_process(folder, operation, body, who, progress)
    for attempt in range(3):
        address = running_daemon(folder)
        import http.client  # only now, while a new daemon is already reading

        try:
            return _post(folder, address, operation, body, who, progress)
        except (OSError, http.client.HTTPException) as error:
            # Events without ids must not be sent twice; a refused connection sent nothing.
            if attempt == 2 or (
                operation == "events" and not isinstance(error, ConnectionRefusedError)
            ):
                break
            time.sleep(0.2)  # it was exiting, and is replaced once it has
    raise ProductError(f"the daemon stopped before it answered; see {_log_file(folder)}")


def running_daemon(folder: str) -> Address:
    """Start one, or replace an outdated one. Callers that race here take turns."""
    wanted = addresses.stamp(folder)
    if (address := addresses.find(folder)) and address.stamp == wanted:
        return address
    with addresses.lock(folder, "start", wait=True) or nullcontext():
        if (address := addresses.find(folder)) and address.stamp == wanted:
            return address
        if address:
            stop(address)
        return _start(folder)


def stop(address: Address) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError):
            os.kill(address.pid, number)
        deadline = time.monotonic() + _STOP_SECONDS
        while time.monotonic() < deadline:
            if not address.is_alive():
                return
            time.sleep(0.01)


@contextmanager
def _ownership(folder: str) -> Iterator[bool]:
    """Wait for other commands to finish. A running daemon keeps the state, and is asked instead."""
    while (held := addresses.lock(folder, "state", wait=False)) is None:
        if addresses.find(folder):
            yield False
            return
        time.sleep(0.02)
    with held:
        yield True


def _in_this_process(
    folder: str, operation: str, body: bytes, who: Mapping[str, object], progress: "Progress | None"
) -> bytes:
    from agentteam.daemon.operations import caller_of, perform
    from agentteam.daemon.service import Service

    with closing(Service(folder)) as service:
        try:
            with progress(lambda: service.progress) if progress else nullcontext():
                return perform(service, operation, body, caller_of(json.dumps(who)))
        finally:
            _tell(service.take_notices())


def _log_file(folder: str) -> str:
    return os.path.join(folder, "daemon.log")


def _start(folder: str) -> Address:
    import subprocess

    with open(_log_file(folder), "ab", opener=open_private) as log:
        if log.tell() > 1 << 20:
            log.truncate(0)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "agentteam.daemon"],
            env={**os.environ, **environment.log_environment(), **_absolute_places(folder)},
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        )
    assert process.stdout is not None
    with process.stdout:
        said = process.stdout.readline()  # an empty line once it listens, or why it cannot
    if address := addresses.find(folder):
        process.returncode = 0  # it outlives this process, and is not waited for
        return address
    process.wait()
    if said.strip():
        raise _error(*json.loads(said))
    raise ProductError(f"the daemon did not start; see {_log_file(folder)}")


def _absolute_places(folder: str) -> dict[str, str]:
    places = {"AGENTTEAM_HOME": folder}
    if os.environ.get("AGENTTEAM_CONFIG"):
        places["AGENTTEAM_CONFIG"] = config_file(folder)
    return places


def _post(
    folder: str,
    address: Address,
    operation: str,
    body: bytes,
    who: Mapping[str, object],
    progress: "Progress | None" = None,
) -> bytes:
    import http.client

    headers = {
        "Authorization": f"Bearer {addresses.read_token(folder)}",
        addresses.CALLER_HEADER: json.dumps(who),
    }

    def asked() -> tuple[int, int]:
        done, total = json.loads(_post(folder, address, "progress", b"{}", {}))
        return done, total

    with closing(http.client.HTTPConnection(addresses.HOST, address.port)) as connection:
        connection.request("POST", f"/v1/{operation}", body, headers)
        with progress(asked) if progress else nullcontext():
            response = connection.getresponse()
        result = response.read()
    _tell(json.loads(response.getheader(addresses.NOTICES_HEADER, "[]")))
    if response.status == http.client.OK:
        return result
    raise _error(response.status, json.loads(result)["error"])


def _tell(notices: list[str]) -> None:
    for notice in notices:
        print(f"agentteam: {notice}", file=sys.stderr)


def _error(status: int, message: str) -> ProductError:
    if status == UnreachableError.http_status:
        return UnreachableError(message)
    return InputError(message) if status in (400, 403, 413) else ProductError(message)
