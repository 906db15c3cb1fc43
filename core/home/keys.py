"""The machine's fingerprint key. A team shares one by copying the file `key`."""

import hashlib
import hmac
import os
from contextlib import suppress

from agentteam.core.errors import InputError

from . import layout
from .paths import write_private

KEY_BYTES = 32


class Key:
    """The secret under which text is fingerprinted."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self.id = hmac.digest(secret, b"key id", "sha256").hex()[:8]

    @classmethod
    def load(cls, folder: str) -> "Key":
        """Read the key, making one first if the machine has none."""
        path = os.path.join(folder, layout.KEY)
        if not os.path.exists(path):
            with suppress(FileExistsError):  # another process won the race
                write_private(path, f"{os.urandom(KEY_BYTES).hex()}\n".encode(), replace=False)
        with open(path, encoding="utf-8-sig", errors="replace") as file, suppress(ValueError):
            secret = bytes.fromhex(file.read())
            if len(secret) == KEY_BYTES:
                return cls(secret)
        raise InputError(
            f"{path} must hold {2 * KEY_BYTES} hex digits. Restore it, or delete it to get a new "
            "key; fingerprints made under the old one then compare as unknown."
        )

    def digest(self, text: str) -> str:
        """Return 32 hex digits of HMAC-SHA-256 over the text's SHA-256."""
        inner = hashlib.sha256(text.encode("utf-8", "replace")).digest()
        return hmac.digest(self._secret, inner, "sha256").hex()[:32]

    def fingerprint(self, text: str) -> str:
        """Return a digest prefixed with the key's id, which shows what it can be compared with."""
        return f"{self.id}:{self.digest(text)}"


def key_id_of(fingerprint: str) -> str:
    return fingerprint.partition(":")[0]
