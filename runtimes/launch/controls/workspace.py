"""Describes the files that a launch starts from, by their content.

A workspace is the files of a git repository that git does not ignore. Commits play no part, so the
same files are the same workspace whether or not they are committed. Git's index has the hash of
every unchanged file, and only the other files are read.
"""

import hashlib
import json
import os
import re
import stat
import subprocess
from collections.abc import Collection
from pathlib import Path

MOST_FILES_READ = 10_000
MOST_BYTES_READ = 256 << 20
_GIT_SECONDS = 20
_SUBMODULE = "160000"
_EXPORT_START = re.compile(rb'\s*\{\s*"schema":\s*"agentteam-token-')


class _UnknownError(Exception):
    """The content of the files at the launch cannot be determined."""


def describe_workspace(
    folder: str, instruction_files: Collection[str], context_names: Collection[str], started_ns: int
) -> tuple[str, str] | None:
    """Two digests: of the workspace, and of it without the files that instruction files import.

    Both leave out the context files. Returns None outside a repository, past the limits, and if
    a file changed after `started_ns`, since the runtime may have made that change.
    """
    here = Path(folder)
    root = next((place for place in (here, *here.parents) if (place / ".git").exists()), None)
    if root is None:
        return None
    try:
        files = _Reader({*instruction_files, *context_names}, started_ns).hashes_in(root)
        places = [place for place in (here, *here.parents) if place.is_relative_to(root)]
        imported = _imports([place / name for place in places for name in instruction_files])
    except (_UnknownError, OSError, subprocess.SubprocessError):
        return None
    imported_names = {os.path.relpath(path, root) for path in imported}
    not_imported = {name: blob for name, blob in files.items() if name not in imported_names}
    start = os.path.relpath(here, root)
    return _digest(start, files), _digest(start, not_imported)


def _digest(start: str, files: dict[str, str]) -> str:
    return hashlib.sha256(
        json.dumps(["workspace", start, sorted(files.items())]).encode()
    ).hexdigest()


def _imports(instruction_files: list[Path]) -> set[str]:
    """The real paths of these files, and of the Markdown files that they import with `@path`."""
    found: set[str] = set()
    waiting = list(instruction_files)
    while waiting:
        file = Path(os.path.realpath(waiting.pop()))
        if str(file) not in found and file.is_file():
            found.add(str(file))
            names = re.findall(r"(?<!\S)@([\w./-]+\.md)\b", file.read_text("utf-8", "replace"))
            waiting += [file.parent / name for name in names]
    return found


class _Reader:
    """Hashes the files of a repository as git does, and keeps within the limits."""

    def __init__(self, left_out: set[str], started_ns: int) -> None:
        self._left_out, self._started_ns = left_out, started_ns
        self._files_read = self._bytes_read = 0

    def hashes_in(self, root: Path) -> dict[str, str]:
        """Each file's hash by its path, with those of submodules and nested repositories."""
        hashes, to_read = {}, set()
        for entry in _git(root, "ls-files", "-z", "--stage"):
            details, _, name = entry.partition("\t")
            mode, hashes[name], _ = details.split()
            if mode == _SUBMODULE:
                to_read.add(name)
        algorithm = "sha256" if len(next(iter(hashes.values()), "")) == 64 else "sha1"
        changed = "ls-files", "-z", "--modified", "--others", "--exclude-standard"
        to_read.update(name.rstrip("/") for name in _git(root, *_without_filters(root), *changed))
        for name in filter(self._counts, to_read):
            hashes.pop(name, None)
            if (root / name / ".git").exists() and not (root / name).is_symlink():
                nested = self.hashes_in(root / name)
                hashes |= {f"{name}/{inner}": blob for inner, blob in nested.items()}
            elif blob := self._hash_of(root / name, algorithm):
                hashes[name] = blob
        return {name: blob for name, blob in hashes.items() if self._counts(name)}

    def _counts(self, name: str) -> bool:
        return self._left_out.isdisjoint(name.split("/"))

    def _hash_of(self, path: Path, algorithm: str) -> str | None:
        """None for what is deleted, is not a file, or is a report that this product wrote."""
        if not os.path.lexists(path):
            self._require_unchanged(next(filter(Path.exists, path.parents)))
            return None
        status = path.lstat()
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
            return None
        self._files_read += 1
        self._bytes_read += status.st_size
        if self._files_read > MOST_FILES_READ or self._bytes_read > MOST_BYTES_READ:
            raise _UnknownError
        content = os.fsencode(os.readlink(path)) if path.is_symlink() else path.read_bytes()
        self._require_unchanged(path)
        if _EXPORT_START.match(content):
            return None
        blob = hashlib.new(algorithm, b"blob %d\0" % len(content), usedforsecurity=False)
        blob.update(content)
        return blob.hexdigest()

    def _require_unchanged(self, path: Path) -> None:
        if path.lstat().st_ctime_ns > self._started_ns:
            raise _UnknownError


def _without_filters(root: Path) -> list[str]:
    """Git's options that turn off the filters, which are programs that a repository names."""
    keys = _git(root, "config", "-z", "--name-only", "--list")
    filters = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
    if any("=" in name for name in filters):  # `-c` cannot name it
        raise _UnknownError
    settings = ("clean=", "process=", "required=false")
    return [
        word for name in filters for setting in settings for word in ("-c", f"{name}.{setting}")
    ]


def _git(root: Path, *arguments: str) -> list[str]:
    """Run a git command that only reads, and return its NUL-separated output.

    The user may not yet have told the runtime to trust this folder, so git starts no program that
    the repository's settings name.
    """
    elsewhere = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # set when a git hook is the caller
    done = subprocess.run(
        ["git", "-C", root, "--no-optional-locks", "-c", "core.fsmonitor=", *arguments],
        env={name: value for name, value in os.environ.items() if name not in elsewhere},
        capture_output=True,
        check=True,
        timeout=_GIT_SECONDS,
    )
    return os.fsdecode(done.stdout).split("\0")[:-1]
