"""The daemon's life: it takes the state, listens, serves, and leaves when it is not needed."""

import gc
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress

from agentteam.core.errors import ProductError
from agentteam.core.processes import birth_of
from agentteam.daemon.client import address as addresses
from agentteam.daemon.client.address import Address

from .background import Background
from .own_log import log
from .service import Service

IDLE_SECONDS = 600


def serve(folder: str, *, exits_when_idle: bool, ready: Callable[[Address], None]) -> None:
    while (owned := addresses.lock(folder, "state", wait=False)) is None:
        if other := addresses.find(folder):
            raise ProductError(f"a daemon is already running, as process {other.pid}")
        time.sleep(0.02)  # a command with --no-daemon has it
    # uvicorn raises the signal again as it ends. As an exception, it lets a last delivery happen.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        owned,
        closing(Service(folder)) as service,
        _listener(service.settings.port) as listener,
    ):
        token, pid = addresses.ensure_token(folder), os.getpid()
        address = Address(
            pid, birth_of(pid) or "", listener.getsockname()[1], addresses.stamp(folder)
        )
        addresses.publish(folder, address)
        ready(address)
        background = Background(service)
        # The first import runs while the web server loads. It gets its workers going first, and
        # needs the GIL back after each read of a file.
        sys.setswitchinterval(0.0005)
        background.start()
        while not (background.has_run.wait(0.005) or service.progress[0]):
            pass
        try:
            _run_server(service, listener, address, token, exits_when_idle)
        finally:
            background.stop()
            background.join()


def _listener(port: int) -> socket.socket:
    try:
        return socket.create_server((addresses.HOST, port), backlog=256)
    except OSError as error:
        raise ProductError(f"port {port} cannot be used: {os.strerror(error.errno or 0)}") from None


def _run_server(
    service: Service, listener: socket.socket, address: Address, token: str, exits_when_idle: bool
) -> None:
    import uvicorn

    from agentteam.daemon.http.app import make_app

    app = make_app(service, address.port, token)

    async def leave_if_unneeded() -> None:
        idle = exits_when_idle and time.monotonic() - app.state.last_request > IDLE_SECONDS
        if addresses.find(service.folder) != address:
            log("its state folder is gone, so the daemon exits")
            server.should_exit = True
        elif idle and not service.has_work():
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
        timeout_graceful_shutdown=3,
        callback_notify=leave_if_unneeded,
        timeout_notify=5,
    )
    server = uvicorn.Server(config)
    app.state.is_stopping = lambda: server.should_exit
    gc.freeze()  # the modules stay, so no collection need look at them again
    server.run(sockets=[listener])
