"""A command's connection to its caller and to the service, wherever the command runs."""

import json
import sys
from datetime import timedelta, timezone, tzinfo
from typing import TYPE_CHECKING, Any, cast

from agentteam.core.errors import InputError
from agentteam.core.home.paths import state_folder

from .forwarding import write_here
from .progress import ProgressBar
from .terminal import Terminal

if TYPE_CHECKING:
    import typer

    from agentteam.core.model.quality import Flag
    from agentteam.daemon.operations.operation import Operation, Request, Result
    from agentteam.daemon.service import Service
    from agentteam.reports.render.document import Document, Table


def console_of(ctx: "typer.Context") -> "Console":
    return cast("Console", ctx.obj)


class Console:
    """Writes to the caller's terminal, and asks the service for operations.

    This class does both from the client's process, and `hosting.py` does both in the daemon. A
    command that runs there must use nothing else of its process: an operation's `Caller` has the
    caller's folder and variables.
    """

    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal
        self.no_daemon = False

    def write(self, content: bytes, descriptor: int = 1) -> None:
        """Write bytes as they are to stdout (1) or stderr (2)."""
        write_here(descriptor, content)

    def print(self, line: str = "") -> None:
        """Write a line to stdout."""
        self.write(f"{line}\n".encode(self.terminal.encoding, "replace"))

    def note(self, line: str) -> None:
        """Write a line to stderr."""
        self.write(f"{line}\n".encode(self.terminal.encoding, "backslashreplace"), 2)

    def show(self, document: "Document") -> None:
        """Write a document to stdout, in the terminal's width, colours, encoding and zone."""
        from agentteam.reports.render.terminal import as_text

        terminal = self.terminal
        text = as_text(
            document,
            width=terminal.width,
            colour=terminal.colour,
            encoding=terminal.encoding,
            zone=self._zone(),
        )
        self.write(text.encode(terminal.encoding, "replace"))

    def print_json(self, result: object) -> None:
        """Write a result, or JSON that is already encoded. It is indented only for a person."""
        import msgspec

        content = result if isinstance(result, bytes) else msgspec.json.encode(result)
        if self.terminal.is_tty:
            text = msgspec.json.format(content).decode()
            # JSON leaves some control characters raw, which a terminal would obey.
            content = "".join(
                c if c == "\n" or c.isprintable() else json.dumps(c)[1:-1] for c in text
            ).encode()
        self.write(content + b"\n")

    def print_csv(self, table: "Table", flags: "list[Flag]") -> None:
        """Write a table to stdout as CSV, and its data-quality flags to stderr."""
        from agentteam.reports.render.csv import as_csv
        from agentteam.reports.render.views.quality import quality_lines

        self.write(as_csv(table).encode())
        for line in quality_lines(flags):
            self.note(line)

    def zone_name(self, chosen: str | None) -> str:
        """Return the zone that `--timezone` chose, or else the caller's."""
        if name := chosen or self.terminal.zone:
            return str(name)
        raise InputError("this machine's time zone has no name; give one with --timezone")

    def confirm(self, question: str) -> bool:
        """Ask on the terminal. Only for commands that run in the client."""
        self.write(f"{question} [y/N] ".encode(self.terminal.encoding, "replace"), 2)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    def ask(self, operation: "Operation[Request, Result]", request: "Request") -> "Result":
        """Perform an operation of the table. Its notices go to stderr, and a failure is raised."""
        import msgspec

        answer = self.call(operation.name, encode_request(request))
        return msgspec.json.decode(answer, type=operation.result)

    def call(self, name: str, body: bytes) -> bytes:
        """Do as `ask` does, in JSON, without loading the table. Only for the client."""
        from agentteam.daemon.client import calls

        with ProgressBar() as bar:
            answer = self._call_without_daemon(name, body, bar) if self.no_daemon else None
            return calls.call(name, body, bar.show) if answer is None else answer

    def _call_without_daemon(self, name: str, body: bytes, bar: ProgressBar) -> bytes | None:
        """Do the work in this process. Returns None if a daemon owns the state."""
        from agentteam.daemon.client.calls import describe_caller
        from agentteam.daemon.client.waiting import Watchdog
        from agentteam.daemon.ownership import own_state

        folder = state_folder()
        watchdog = Watchdog(folder, bar.show)
        if (ownership := own_state(folder, watchdog)) is None:
            return None
        from agentteam.daemon.in_process import run_in_process
        from agentteam.daemon.operations import perform
        from agentteam.daemon.operations.operation import caller_of

        caller = caller_of(json.dumps(describe_caller(body)))

        def work(service: "Service") -> bytes:
            try:
                return perform(service, name, body, caller)
            finally:
                for notice in service.take_notices():
                    print(f"agentteam: {notice}", file=sys.stderr)  # the bar moves aside for it

        return run_in_process(folder, ownership, watchdog, work)

    def _zone(self) -> tzinfo:
        from zoneinfo import ZoneInfo

        name, offset = self.terminal.zone, self.terminal.utc_offset
        return ZoneInfo(name) if name else timezone(timedelta(seconds=offset))


def encode_request(request: Any) -> bytes:
    """Encode a request as JSON. Decoding it again is what checks its fields."""
    import msgspec

    try:
        return request if isinstance(request, bytes) else msgspec.json.encode(request)
    except UnicodeEncodeError:
        raise InputError("an argument is not valid UTF-8") from None
