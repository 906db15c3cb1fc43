"""Sending to the daemon and receiving from it, for as long as it makes progress."""

import socket

from .waiting import POLL_SECONDS, Watchdog


class Channel:
    """A socket to the daemon. Raises ConnectionError if the daemon closes it too soon."""

    def __init__(self, connection: socket.socket, watchdog: Watchdog, awaited: str) -> None:
        """`awaited` names the other side in the error for a stall."""
        connection.settimeout(POLL_SECONDS)
        self.socket, self.awaited, self._watchdog = connection, awaited, watchdog
        self._received = bytearray()

    def send(self, content: bytes) -> None:
        rest = memoryview(content)
        while rest:
            try:
                rest = rest[self.socket.send(rest) :]
            except TimeoutError:
                self._watchdog.check(self.awaited)

    def read_until(self, separator: bytes) -> bytes:
        """Return what comes before a separator, which is dropped."""
        while (end := self._received.find(separator)) < 0:
            self._receive()
        return self.read(end + len(separator))[:end]

    def read(self, size: int) -> bytes:
        while len(self._received) < size:
            self._receive()
        content = bytes(memoryview(self._received)[:size])
        del self._received[:size]
        return content

    def _receive(self) -> None:
        try:
            part = self.socket.recv(1 << 20)
        except TimeoutError:
            self._watchdog.check(self.awaited)
            return
        if not part:
            raise ConnectionResetError
        self._received += part
