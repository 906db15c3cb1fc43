"""A network namespace with only loopback, in which tests start real runtimes."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

# The socket that it hands out stays in the namespace, wherever it is then served from.
_HOLDER = """
import socket, subprocess
assert [name for _, name in socket.if_nameindex()] == ["lo"]
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
channel, listener = socket.socket(fileno=0), socket.create_server(("127.0.0.1", 0))
socket.send_fds(channel, [b"!"], [listener.fileno()])
channel.recv(1)
"""
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
_AS_ROOT = os.getuid() == 0
_UNSHARE = ["unshare", "--net", *([] if _AS_ROOT else ["--map-root-user"])]


@cache
def namespaces_work():
    if not all(shutil.which(name, path=SYSTEM_PATH) for name in ("unshare", "nsenter", "ip")):
        return False
    trial = subprocess.run([*_UNSHARE, "true"], env={"PATH": SYSTEM_PATH}, capture_output=True)
    return trial.returncode == 0


class Namespace:
    def __init__(self):
        self._channel, theirs = socket.socketpair()
        with theirs:
            self._holder = subprocess.Popen(
                [*_UNSHARE, sys.executable, "-c", _HOLDER], stdin=theirs, env={"PATH": SYSTEM_PATH}
            )
        (descriptor,) = socket.recv_fds(self._channel, 1, 1)[1]
        self.listener = socket.socket(fileno=descriptor)
        self._identity = os.readlink(f"/proc/{self._holder.pid}/ns/net")
        assert self._identity != os.readlink("/proc/self/ns/net")
        as_user = [] if _AS_ROOT else ["--user", "--preserve-credentials"]
        # nsenter becomes the command, so pids, signals and exit statuses are the command's.
        self.enter = ["nsenter", f"--target={self._holder.pid}", "--net", *as_user]

    def close(self):
        """End whatever the test started here, daemons included."""
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.readlink(process / "ns/net") == self._identity:
                    os.kill(int(process.name), signal.SIGKILL)
        self._holder.wait()
        self._channel.close()
