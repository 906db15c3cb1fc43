"""Writing a report where its user asked for it."""

import os
from contextlib import suppress


def write_new(path: str, content: bytes, *, private: bool = False) -> None:
    """Write the whole file or none of it. Raises FileExistsError rather than replace one."""
    draft = os.path.join(os.path.dirname(path), f".agentteam-{os.urandom(6).hex()}.tmp")
    create = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    try:
        with open(os.open(draft, create, 0o600 if private else 0o666), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        try:
            os.link(draft, path)
        except OSError:
            # Memory sticks and some network shares have no links. Claim the name, then fill it.
            os.close(os.open(path, create, 0o600))
            os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
