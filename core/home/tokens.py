"""The files that hold the daemon's bearer tokens."""

import os

from .paths import write_private

_SHORTEST = 32


def read_token(folder: str, name: str) -> str:
    with open(os.path.join(folder, name), encoding="ascii", errors="ignore") as file:
        return file.read().strip()


def ensure_token(folder: str, name: str) -> str:
    """Return a token, made if it is missing or too short. It outlives the daemon."""
    path = os.path.join(folder, name)
    if not os.path.exists(path) or len(read_token(folder, name)) < _SHORTEST:
        write_private(path, f"{os.urandom(24).hex()}\n".encode())
    return read_token(folder, name)
