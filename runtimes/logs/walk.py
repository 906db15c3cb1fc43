"""Finding log files."""

import errno
import os
import stat
from collections.abc import Iterator

from agentteam.core import limits

Signature = tuple[int, int, int]  # inode, size, time of the last change in ns


class Walker:
    """Lists files through links, each real file once. It notes what it cannot read, and goes on."""

    def __init__(self) -> None:
        self._seen: set[tuple[int, int]] = set()
        self.unreadable: dict[str, str] = {}
        self.skipped_links: list[str] = []

    def files(
        self, folder: str, suffix: str | tuple[str, ...], prune: tuple[str, ...] = ()
    ) -> Iterator[tuple[str, Signature]]:
        """Yield the files below a folder whose names end in `suffix`.

        Folders named in `prune` are left out, except at the top level.
        """
        pending = [(folder, 0)]
        while pending:
            folder, depth = pending.pop()
            for entry in self.entries(folder):
                if entry.name.endswith(suffix):
                    if signature := self.signature(entry.path):
                        yield entry.path, signature
                elif (depth and entry.name in prune) or not self._is_folder(entry):
                    continue
                elif depth < limits.FOLDER_DEPTH:
                    pending.append((entry.path, depth + 1))
                else:
                    self._refuse(entry.path, "it lies too deep among folders")

    def entries(self, folder: str) -> list[os.DirEntry[str]]:
        """List a folder. The list is empty if the folder is absent or was listed before."""
        try:
            if not self._is_new(os.stat(folder)):
                return []
            with os.scandir(folder) as entries:
                return list(entries)
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            self._refuse(folder, error.strerror or str(error))
            return []

    def signature(self, path: str) -> Signature | None:
        """Return the signature of a regular file that was not seen before, else None."""
        status = self._status(path)
        if status is None or not stat.S_ISREG(status.st_mode) or not self._is_new(status):
            return None
        if not path.isascii() and path != _as_text(path):
            self._refuse(path, "its path is not UTF-8")
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _is_folder(self, entry: os.DirEntry[str]) -> bool:
        return bool(not entry.is_symlink() or self._status(entry.path)) and entry.is_dir()

    def _status(self, path: str) -> os.stat_result | None:
        """Stat a path. A broken link is only noted; any other error may hide usage."""
        try:
            return os.stat(path)
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
                self._refuse(path, error.strerror or str(error))
            elif os.path.islink(path):
                self.skipped_links.append(_as_text(path))
            return None

    def _refuse(self, path: str, reason: str) -> None:
        self.unreadable[_as_text(path)] = reason

    def _is_new(self, status: os.stat_result) -> bool:
        count = len(self._seen)
        self._seen.add((status.st_dev, status.st_ino))
        return len(self._seen) > count


def _as_text(path: str) -> str:
    return path.encode(errors="replace").decode()
