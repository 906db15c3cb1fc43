"""Answering the command that a daemon was started for, before the web server has loaded."""

import select
import socket
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from .own_log import log_failure
from .service import Service

if TYPE_CHECKING:
    from .operations.operation import CommandRunner

_POLL_SECONDS = 0.02


class FirstCommand:
    """Runs the command of the client that started the daemon, in a thread of its own.

    `message` is the caller's description on a line, and then the request. `answer` is given the
    command's output, or None if the command failed unexpectedly.
    """

    def __init__(self, message: bytes, answer: Callable[[bytes | None], None]) -> None:
        self._message, self._answer = message, answer
        self._asked_at = time.monotonic()
        self._answered = threading.Event()

    def start(self, service: Service, run_command: "CommandRunner") -> None:
        threading.Thread(target=self._run, args=(service, run_command), daemon=True).start()

    def wait_for_answer(self, seconds: float) -> bool:
        return self._answered.wait(seconds)

    def wait_for_more_work(self, listener: socket.socket, stopping: threading.Event) -> None:
        """Wait until the command is answered, another client connects, or a signal comes."""
        while not (self.wait_for_answer(_POLL_SECONDS) or stopping.is_set()):
            if select.select([listener], [], [], 0)[0]:
                return

    def _run(self, service: Service, run_command: "CommandRunner") -> None:
        from .operations.operation import caller_of

        content = None
        try:
            description, _, request = self._message.partition(b"\n")
            caller = caller_of(description.decode())
            caller.asked_at = self._asked_at
            content = run_command(service, request, caller)
        except Exception as error:  # the client asks again over HTTP, where it is told why
            log_failure("the first command", error)
        finally:
            self._answer(content)
            self._answered.set()
