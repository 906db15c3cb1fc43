"""Writing a file atomically."""

import os


def write_whole(
    path: str, content: bytes, *, mode: int = 0o666, durable: bool = True, replace: bool = True
) -> None:
    """Write the whole file or none of it. `mode` is narrowed by the umask.

    Without `replace`, raises FileExistsError if the file exists. Without `durable`, the content
    is not flushed to the disk, which is much quicker.
    """
    draft = os.path.join(os.path.dirname(path), f".agentteam-{os.urandom(6).hex()}.tmp")
    create = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    try:
        with open(os.open(draft, create, mode), "wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if replace:
            os.replace(draft, path)
            return
        try:
            os.link(draft, path)
        except OSError:
            # Memory sticks and some network shares have no links. Claim the name, then fill it.
            os.close(os.open(path, create, 0o600))
            os.replace(draft, path)
    finally:
        if os.path.lexists(draft):
            os.unlink(draft)
