"""The default host label."""

import hashlib
import os
import platform
import uuid
from contextlib import suppress
from pathlib import Path


def default_host() -> str:
    """Opaque, and the same for this user on this machine even after the state is lost."""
    machine = ""
    with suppress(OSError):
        machine = Path("/etc/machine-id").read_text().strip()
    # Images are cloned with their machine id. A Mac has none, and its name follows the network.
    machine = (
        f"{machine} {platform.node()}" if platform.system() == "Linux" else str(uuid.getnode())
    )
    return hashlib.sha256(f"agentteam host {machine} {os.getuid()}".encode()).hexdigest()[:12]
