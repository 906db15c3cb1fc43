"""Finding files: through links, each real one once, and never stopping at a bad one."""

import os
import stat
from collections.abc import Iterator

Signature = tuple[int, int, int]  # inode, size, time of the last change in ns
_DEEPEST = 10


class Walker:
    def __init__(self) -> None:
        self._seen: set[tuple[int, int]] = set()
        self.unreadable: dict[str, str] = {}
        self.skipped_links: list[str] = []

    def files(
        self, folder: str, suffix: str | tuple[str, ...], prune: tuple[str, ...] = ()
    ) -> Iterator[tuple[str, Signature]]:
        pending = [(folder, 0)]
        while pending:
            folder, depth = pending.pop()
            for entry in self.entries(folder):
                if entry.name.endswith(suffix):
                    if signature := self.signature(entry.path):
                        yield entry.path, signature
                elif depth and entry.name in prune:
                    continue
                elif entry.is_symlink() and not os.path.exists(entry.path):
                    self.skipped_links.append(entry.path)
                elif depth < _DEEPEST and entry.is_dir():
                    pending.append((entry.path, depth + 1))

    def entries(self, folder: str) -> list[os.DirEntry[str]]:
        """Nothing, if the folder is absent or was listed before."""
        try:
            if not self._is_new(os.stat(folder)):
                return []
            with os.scandir(folder) as entries:
                return list(entries)
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            self.unreadable[folder] = error.strerror or str(error)
            return []

    def signature(self, path: str) -> Signature | None:
        """None for anything but a regular file that was not seen before."""
        try:
            status = os.stat(path)
        except OSError as error:
            if os.path.islink(path):
                self.skipped_links.append(path)
            elif not isinstance(error, FileNotFoundError | NotADirectoryError):
                self.unreadable[path] = error.strerror or str(error)
            return None
        if stat.S_ISREG(status.st_mode) and self._is_new(status):
            return status.st_ino, status.st_size, status.st_mtime_ns
        return None

    def _is_new(self, status: os.stat_result) -> bool:
        count = len(self._seen)
        self._seen.add((status.st_dev, status.st_ino))
        return len(self._seen) > count
