"""Planning a change to a runtime's settings file, so that it can be shown, and applying it."""

import difflib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from agentteam.core.errors import InputError, ProductError
from agentteam.core.home.paths import write_private

from .receipts import Receipts
from .target import Addition, Environment, Receipt, Target

_BOM = "\ufeff"


@dataclass(frozen=True)
class Change:
    """An edit of one file. `before` and `after` are None for a file that does not exist."""

    path: Path
    before: str | None
    after: str | None
    receipts: Receipts
    receipt: Receipt | None  # None once nothing of ours is left

    @property
    def is_needed(self) -> bool:
        return self.after != self.before

    def difference(self) -> str:
        """Return a diff without context lines, since a hook's neighbours may be the user's keys."""
        before, after = ((text or "").splitlines() for text in (self.before, self.after))
        name = str(self.path)
        return "\n".join(difflib.unified_diff(before, after, name, name, n=0, lineterm=""))

    def apply(self) -> None:
        if read_settings(self.path) != self.before:
            raise ProductError(f"{self.path} has just been changed. Run the command again.")
        try:
            if self.after is None:
                self.path.unlink()
            else:
                _replace(self.path.resolve(), self.after.encode())
        except OSError as error:
            raise ProductError(f"{self.path}: {error.strerror}") from None
        if self.receipt is None:
            self.receipts.delete(self.path)
        else:
            self.receipts.write(self.path, self.receipt)


def plan_setup(
    target: Target, state_folder: str, environment: Environment, only: Addition | None = None
) -> Change:
    """Plan to add our hooks, and to point all that is ours at this installation and state folder.

    With `only`, nothing but that addition is made or changed.
    """
    if reason := target.obstacle(environment):
        raise ProductError(f"{target.spec.title} cannot be set up: {reason}. Nothing was changed.")
    path, receipts = target.path(environment), Receipts(state_folder, target.spec.name)
    before = read_settings(path)
    text = before and before.removeprefix(_BOM)
    receipt = receipts.read(path) if target.commands(text or "") else {"file": before is not None}
    with _as_input_error(path):
        for addition in [only] if only else target.everything:
            if only or addition in target.additions or addition.commands(text or ""):
                text = addition.add(text, state_folder, receipt)
    return Change(path, before, _bom_of(before) + (text or ""), receipts, receipt)


def plan_removal(
    target: Target, state_folder: str, path: Path, only: Addition | None = None
) -> Change:
    """Plan to take `only`, or all that is ours, out of a file, and delete it if `setup` made it."""
    receipts, before = Receipts(state_folder, target.spec.name), read_settings(path)
    text = (before or "").removeprefix(_BOM)
    if not target.commands(text):
        return Change(path, before, before, receipts, None)
    receipt = receipts.read(path)
    with _as_input_error(path):
        for addition in [only] if only else reversed(target.everything):
            text = addition.remove(text, receipt)
    if text.strip() in ("", "{}") and not receipt.get("file") and not path.is_symlink():
        return Change(path, before, None, receipts, None)
    kept = receipt if target.commands(text) else None
    return Change(path, before, _bom_of(before) + text, receipts, kept)


def read_settings(path: Path) -> str | None:
    """Return a file's text with its line endings as they are, or None if there is no file."""
    try:
        return path.read_bytes().decode()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise ProductError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Nothing was changed.") from None


@contextmanager
def _as_input_error(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(f"{path}: {error}. Nothing was changed.") from None


def _bom_of(text: str | None) -> str:
    return _BOM if text and text.startswith(_BOM) else ""


def _replace(path: Path, content: bytes) -> None:
    before = path.stat() if path.exists() else None
    if before and not os.access(path, os.W_OK):
        raise PermissionError(0, "the file is read-only")
    write_private(str(path), content)
    if before:
        path.chmod(before.st_mode)
