"""The default host label: opaque, and the same for a user on a machine after the state is lost."""

import hashlib
import os
import platform
import re
import subprocess
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path

_IOREG = ["/usr/sbin/ioreg", "-rd1", "-c", "IOPlatformExpertDevice"]


@cache
def default_host() -> str:
    """Return the label of this user on this machine."""
    machine = ""
    with suppress(OSError, subprocess.SubprocessError):
        if platform.system() == "Darwin":
            # A Mac's name follows the network, and macOS 27 gives every Mac one MAC address.
            listing = subprocess.run(_IOREG, capture_output=True, text=True, timeout=10).stdout
            if found := re.search(r'"IOPlatformUUID" = "([^"]+)"', listing):
                return _label(found[1])
        else:
            machine = Path("/etc/machine-id").read_text().strip()
    return _label(f"{machine} {platform.node()}")  # images are cloned with their machine id


def upgraded_host(stored: str) -> str:
    """Return the default label of a state that began with `stored`.

    A Mac's label was once made from its MAC address, so several Macs may share it.
    """
    if platform.system() == "Darwin" and stored == _label(str(uuid.getnode())):
        return default_host()
    return stored


def _label(machine: str) -> str:
    return hashlib.sha256(f"agentteam host {machine} {os.getuid()}".encode()).hexdigest()[:12]
