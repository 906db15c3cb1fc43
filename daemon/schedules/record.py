"""What the daemon remembers of a schedule: how far it has got, and which files are its own."""

import hashlib
import os
import stat

import msgspec
from msgspec import Struct

from agentteam.core.home.layout import SCHEDULE_RECORDS
from agentteam.core.home.paths import write_private


class WrittenFile(Struct, frozen=True):
    """A file that a schedule wrote, with enough to tell whether anyone has changed it since."""

    path: str
    size: int
    sha256: str

    @classmethod
    def of(cls, path: str, content: bytes) -> "WrittenFile":
        return cls(path, len(content), hashlib.sha256(content).hexdigest())

    def delete(self) -> bool:
        """Delete the file, unless it was changed. Return False if deleting should be retried."""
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
    """How one run of a schedule went."""

    name: str
    at: str
    files: list[str]
    error: str | None


class Record(Struct, kw_only=True, rename="camel"):
    """A schedule's progress and files, kept in the state folder."""

    timetable: str = ""  # the expression and zone for which `done_until` holds
    done_until: int = 0
    retry_at: int = 0
    last: Result | None = None
    reports: list[list[WrittenFile]] = []  # oldest first

    @classmethod
    def read(cls, folder: str, name: str) -> "Record":
        """Read a schedule's record. A lost record is empty, so no earlier report is deleted."""
        try:
            with open(_path(folder, name), "rb") as file:
                return msgspec.json.decode(file.read(), type=cls)
        except (FileNotFoundError, ValueError, msgspec.DecodeError):
            return cls()

    def write(self, folder: str, name: str) -> None:
        write_private(_path(folder, name), msgspec.json.encode(self))


def _path(folder: str, name: str) -> str:
    return os.path.join(folder, SCHEDULE_RECORDS, f"{name.casefold()}.json")
