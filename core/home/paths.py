"""Where the product keeps its files. Hooks import this, so it stays light."""

import os


def state_folder() -> str:
    if chosen := os.environ.get("AGENTTEAM_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    import platformdirs

    return platformdirs.user_data_dir("agentteam")


def config_file(folder: str) -> str:
    chosen = os.environ.get("AGENTTEAM_CONFIG") or os.path.join(folder, "tsdb.yaml")
    return os.path.abspath(os.path.expanduser(chosen))


def open_private(path: str, flags: int) -> int:
    """An `opener` whose file and folder only their owner can read."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    return os.open(path, flags, 0o600)


def write_private(path: str, content: bytes, *, durable: bool = True, replace: bool = True) -> None:
    """Write a whole file or none of it. Without `replace`, raise FileExistsError over one."""
    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(draft, "wb", opener=open_private) as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        (os.replace if replace else os.link)(draft, path)
    finally:
        if os.path.lexists(draft):
            os.unlink(draft)
