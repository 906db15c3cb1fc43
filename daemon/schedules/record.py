"""What the daemon remembers of a schedule: how far it has got, and which files are its own."""

import hashlib
import os
import stat

import msgspec
from msgspec import Struct

from agentteam.core.home.paths import write_private


class WrittenFile(Struct, frozen=True):
    path: str
    size: int
    sha256: str

    @classmethod
    def of(cls, path: str, content: bytes) -> "WrittenFile":
        return cls(path, len(content), hashlib.sha256(content).hexdigest())

    def delete(self) -> bool:
        """Returns False if it should be tried again. A file that was changed is now its user's."""
        try:
            found = os.lstat(self.path)
            if stat.S_ISREG(found.st_mode) and found.st_size == self.size:
                with open(self.path, "rb") as file:
                    untouched = self == self.of(self.path, file.read())
                if untouched:
                    os.unlink(self.path)
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)
        return True


class Result(Struct, kw_only=True, rename="camel"):
    name: str
    at: str
    files: list[str]
    error: str | None


class Record(Struct, kw_only=True, rename="camel"):
    timetable: str = ""  # the expression and zone for which `done_until` holds
    done_until: int = 0
    retry_at: int = 0
    last: Result | None = None
    reports: list[list[WrittenFile]] = []  # oldest first

    @classmethod
    def read(cls, folder: str, name: str) -> "Record":
        """A lost record starts afresh, and so deletes none of the earlier reports."""
        try:
            with open(_path(folder, name), "rb") as file:
                return msgspec.json.decode(file.read(), type=cls)
        except (FileNotFoundError, ValueError, msgspec.DecodeError):
            return cls()

    def write(self, folder: str, name: str) -> None:
        write_private(_path(folder, name), msgspec.json.encode(self))


def _path(folder: str, name: str) -> str:
    return os.path.join(folder, "schedules", f"{name.casefold()}.json")
