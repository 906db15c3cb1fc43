"""The receipts that `setup` keeps in the state folder, one for each file that it has edited."""

import json
import os
import zlib
from contextlib import suppress
from pathlib import Path

from agentteam.core.home.paths import write_private

from .target import Environment, Receipt, Target


class Receipts:
    """One runtime's receipts. Losing one costs only some tidiness, so no method raises."""

    def __init__(self, state_folder: str, runtime: str) -> None:
        self._folder, self._runtime = Path(state_folder), runtime
        # The first release kept one receipt for each runtime, which named no file.
        self._unnamed = self._folder / f"setup-{runtime}.json"

    def read(self, settings: Path) -> Receipt:
        return _load(self._path(settings)) or _load(self._unnamed)

    def write(self, settings: Path, receipt: Receipt) -> None:
        with suppress(OSError):
            content = json.dumps(receipt | {"path": str(settings)})
            write_private(str(self._path(settings)), content.encode())

    def delete(self, settings: Path) -> None:
        own = self._path(settings)
        with suppress(OSError):
            (own if own.exists() else self._unnamed).unlink()

    def edited_files(self) -> list[Path]:
        receipts = map(_load, sorted(self._folder.glob(f"setup-{self._runtime}-*.json")))
        return [Path(receipt["path"]) for receipt in receipts if "path" in receipt]

    def _path(self, settings: Path) -> Path:
        return self._folder / f"setup-{self._runtime}-{zlib.crc32(os.fsencode(settings)):08x}.json"


def known_files(target: Target, state_folder: str, environment: Environment) -> list[Path]:
    """Return the files that may hold our hooks: in the caller's home, the default, or any other."""
    default = target.path({"HOME": environment.get("HOME", "")})
    edited = Receipts(state_folder, target.spec.name).edited_files()
    by_real_path: dict[str, Path] = {}
    for path in (*edited, target.path(environment), default):
        by_real_path.setdefault(os.path.realpath(path), path)
    return list(by_real_path.values())


def _load(path: Path) -> Receipt:
    with suppress(OSError, ValueError):
        if isinstance(receipt := json.loads(path.read_bytes()), dict):
            return receipt
    return {}
