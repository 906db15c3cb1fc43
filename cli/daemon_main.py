"""The daemon as a client or a hook starts it. It is here because it runs forwarded commands.

On stdin a client may send a first command: its size on a line, the caller's description on another,
and then the request. The daemon writes one line to stdout: an empty one once it listens, or else
why it cannot. The command's answer follows, after its size on a line.
"""

import gc
import json
import os
import sys
from contextlib import suppress

from agentteam.core.errors import ProductError
from agentteam.core.home import layout
from agentteam.core.home.paths import state_folder
from agentteam.runtimes.environment import log_environment


class _Starter:
    """The process that started the daemon. No child of the daemon inherits its streams."""

    def __init__(self) -> None:
        self.command = sys.stdin.buffer.read(int(sys.stdin.buffer.readline() or 0))
        self._output, self._is_ready = os.dup(1), False
        with open(os.devnull, "r+b") as nothing:
            os.dup2(nothing.fileno(), 0)
            os.dup2(nothing.fileno(), 1)

    def report_ready(self) -> None:
        self._is_ready = True
        self._write_line("")
        if not self.command:
            os.close(self._output)

    def report_failure(self, error: ProductError) -> None:
        """Say why the daemon cannot start. Once it has started, the failure goes to its log."""
        from agentteam.daemon.own_log import log_failure

        if self._is_ready:
            log_failure("the daemon", error)
        else:
            self._write_line(json.dumps([error.http_status, str(error)]))

    def _write_line(self, line: str) -> None:
        with suppress(ConnectionError):  # the client has gone
            os.write(self._output, f"{line}\n".encode())

    def answer(self, content: bytes | None) -> None:
        """Send the first command's answer. With none, the client asks again over HTTP."""
        with suppress(ConnectionError), open(self._output, "wb") as output:
            if content is not None:
                output.write(b"%d\n%b" % (len(content), content))


def _detach() -> None:
    """Leave the starter's folder and close its files, such as a pipe that a runtime reads."""
    os.environ.update(log_environment())
    os.chdir("/")
    for descriptor in map(int, os.listdir("/dev/fd")):
        if descriptor > 2:
            with suppress(OSError):
                os.close(descriptor)


def _main() -> None:
    _detach()
    gc.disable()  # a client waits for the imports; the service turns it on again
    starter, folder = _Starter(), state_folder()
    if not os.path.exists(os.path.join(folder, layout.STATE_DATABASE)):
        from agentteam.collector.sources.workers import start_spares

        start_spares()  # they load while this process does
    from agentteam.daemon.first_command import FirstCommand
    from agentteam.daemon.process import serve

    from .hosting import run_forwarded

    first = FirstCommand(starter.command, starter.answer) if starter.command else None
    try:
        serve(
            folder,
            run_forwarded,
            exits_when_idle=True,
            ready=lambda _: starter.report_ready(),
            first=first,
        )
    except ProductError as error:
        starter.report_failure(error)
    except OSError as error:
        starter.report_failure(ProductError(f"the daemon cannot start: {error}"))


if __name__ == "__main__":
    _main()
