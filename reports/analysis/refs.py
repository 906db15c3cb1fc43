"""Opaque names for Agents, Runs and sessions, which last as long as one daemon."""

import hashlib
import os
import re

from agentteam.core.errors import InputError


class Refs:
    """Makes refs by salted hashing, so that a ref reveals nothing about what it names."""

    def __init__(self) -> None:
        self._salt = os.urandom(16)
        self._daemon = os.urandom(2).hex()  # in every ref, so that an old one can be recognised

    def of(self, kind: str, name: str) -> str:
        """Return the ref of a `run`, `session` or `agent`."""
        digest = hashlib.blake2b(f"{kind} {name}".encode(), digest_size=4, key=self._salt)
        return f"{kind[0]}-{self._daemon}{digest.hexdigest()}"

    def unknown_run(self, ref: str) -> InputError:
        """Return the error for a ref that names no Run."""
        if re.fullmatch(r"r-[0-9a-f]{12}", ref) and ref[2:6] != self._daemon:
            return InputError(
                f"run: {ref} is a ref from an earlier daemon, and refs change when the daemon "
                "restarts. Use `--run last`, or look it up again with `analyze`."
            )
        return InputError(f"run: no Run of the last seven days has the ref {ref!r}")
