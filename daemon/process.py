"""The daemon's process: it takes the state, listens, serves, and exits when it is not needed."""

import gc
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING

from agentteam.config.settings import Settings
from agentteam.core.errors import ProductError
from agentteam.core.home import layout
from agentteam.core.home.locks import is_locked, lock
from agentteam.core.home.tokens import ensure_token
from agentteam.core.processes import birth_of
from agentteam.daemon.client import address as addresses
from agentteam.daemon.client.address import Address
from agentteam.daemon.client.installation import stamp
from agentteam.daemon.client.waiting import Watchdog

from .background import Background
from .first_command import FirstCommand
from .own_log import log
from .ownership import own_state
from .service import Service

if TYPE_CHECKING:
    from .operations.operation import CommandRunner

IDLE_SECONDS = 600
_GRACE_SECONDS = 8  # for the requests that are under way when it is told to stop


def serve(
    folder: str,
    run_command: "CommandRunner",
    *,
    exits_when_idle: bool,
    ready: Callable[[Address], None],
    first: FirstCommand | None = None,
) -> None:
    """Be the daemon until a signal ends it. `ready` is called once clients can connect."""
    if (ownership := own_state(folder, Watchdog(folder))) is None:
        other = addresses.read(folder)
        raise ProductError(f"a daemon is already running, as process {other and other.pid}")
    # uvicorn handles the signal while it serves, and raises it again as it ends.
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        stack.enter_context(closing(ownership))
        service = stack.enter_context(closing(Service(folder)))
        thresholds = gc.get_threshold()
        gc.set_threshold(0)  # until the modules have loaded, a collection would find nothing
        ownership.progress = lambda: service.progress
        listener = stack.enter_context(_listener(service.settings.port, addresses.read(folder)))
        token, pid = ensure_token(folder, layout.DAEMON_TOKEN), os.getpid()
        port, network = listener.getsockname()[1], addresses.this_network()
        code = stamp(folder, _secret_variables(service.settings))
        address = Address(pid, birth_of(pid) or "", port, code, network)
        addresses.publish(folder, address)
        stack.enter_context(lock(folder, layout.DAEMON_LOCK))
        ready(address)
        background = Background(service)
        # The first import runs while the command or the web server loads. It gets its workers going
        # first, and needs the GIL back after each read of a file.
        sys.setswitchinterval(0.0005)
        background.start()
        stack.callback(background.join)
        stack.callback(background.stop)
        while not (background.has_run.wait(0.005) or service.progress[0]):
            pass
        if first is not None:
            first.start(service, run_command)
            stack.callback(first.wait_for_answer, _GRACE_SECONDS)
            first.wait_for_more_work(listener, stopping)

        def is_needed(idle_seconds: float) -> bool:
            if addresses.read(folder) != address or not is_locked(folder, layout.DAEMON_LOCK):
                log("the state folder was removed or replaced, so the daemon exits")
                return False
            is_idle = exits_when_idle and idle_seconds > IDLE_SECONDS and not service.has_work()
            return not (is_idle or stopping.is_set())

        gc.freeze()
        gc.set_threshold(*thresholds)
        _run_server(service, background, run_command, listener, token, is_needed)


def _secret_variables(settings: Settings) -> list[str]:
    auths = filter(None, (settings.auth, settings.run_auth))
    return [name for auth in auths if (name := auth.password_env or auth.token_env)]


def _listener(port: int, last: Address | None) -> socket.socket:
    """Listen on `port`. With 0, prefer the last daemon's, where an open page can find this one."""
    if not port and last:
        with suppress(OSError, OverflowError, TypeError):  # taken, or damaged in the file
            return socket.create_server((addresses.HOST, last.port), backlog=256)
    try:
        return socket.create_server((addresses.HOST, port), backlog=256)
    except OSError as error:
        raise ProductError(f"port {port} cannot be used: {os.strerror(error.errno or 0)}") from None


def _run_server(
    service: Service,
    background: Background,
    run_command: "CommandRunner",
    listener: socket.socket,
    token: str,
    is_needed: Callable[[float], bool],
) -> None:
    import uvicorn

    from agentteam.daemon.http.app import make_app

    app = make_app(service, run_command, listener.getsockname()[1], token)

    async def leave_if_unneeded() -> None:
        if not is_needed(time.monotonic() - app.state.last_request):
            server.should_exit = True

    config = uvicorn.Config(
        app,
        loop="asyncio",
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="critical",  # its own messages may quote a request
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
        callback_notify=leave_if_unneeded,
        timeout_notify=2,
    )
    server = uvicorn.Server(config)
    app.state.is_stopping = lambda: server.should_exit
    app.state.collection_failure = lambda: background.failure
    gc.freeze()  # the modules stay, so no collection need look at them again
    server.run(sockets=[listener])
