"""The daemon's half of a forwarded command: run it, and collect what it writes.

Several may run at once, so nothing here touches the process's streams, folder or variables.
"""

import json
from typing import TYPE_CHECKING

from msgspec import Struct

from agentteam.core.errors import ProductError, describe_failure
from agentteam.daemon.service import Service

from .commands import COMMANDS, IN_DAEMON
from .console import Console, encode_request
from .terminal import Terminal

if TYPE_CHECKING:  # the operations are slow to load, and would delay the first reading of the logs
    from agentteam.daemon.operations.operation import Caller, Operation, Request, Result


class _Terminal(Struct):
    is_tty: bool
    width: int
    colour: bool
    encoding: str
    zone: str | None
    utc_offset: int


class _CommandLine(Struct):
    arguments: list[str]
    terminal: _Terminal


class _HostedConsole(Console):
    def __init__(self, terminal: Terminal, service: Service, caller: "Caller") -> None:
        super().__init__(terminal)
        self._service, self._caller = service, caller
        self.writes: list[tuple[int, bytes]] = []

    def write(self, content: bytes, descriptor: int = 1) -> None:
        self.writes.append((descriptor, content))

    def ask(self, operation: "Operation[Request, Result]", request: "Request") -> "Result":
        try:
            return operation.perform(self._service, encode_request(request), self._caller)
        finally:
            for notice in self._service.take_notices():
                self.note(f"agentteam: {notice}")


def run_forwarded(service: Service, body: bytes, caller: "Caller") -> bytes:
    """Run a client's command line, and return the answer that `forwarding.py` describes."""
    from agentteam.daemon.operations.operation import decode_sent

    from .app import run

    line = decode_sent(body, _CommandLine)
    fields = {name: getattr(line.terminal, name) for name in Terminal._fields}
    console = _HostedConsole(Terminal(**fields), service, caller)
    try:
        name = "".join(line.arguments[1:2])
        if name not in COMMANDS or COMMANDS[name][0] != IN_DAEMON:
            raise ProductError(
                f"the running daemon belongs to another installation, and cannot run `{name}`. "
                "Run `agentteam token daemon stop`, and try again"
            )
        status = run(line.arguments, console)
    except ProductError as error:
        console.note(describe_failure(error))
        status = error.exit_status
    head = json.dumps([status, [(stream, len(content)) for stream, content in console.writes]])
    return b"".join([head.encode(), b"\n", *(content for _, content in console.writes)])
