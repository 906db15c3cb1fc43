"""Caches, in a file, the tariffs that have been looked up.

Loading the price tables takes longer than a report, so a daemon that wakes does without them.
"""

import hashlib
import os
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec
import zstandard

from agentteam.core.home.paths import write_private
from agentteam.reports.pricing.lookup import find
from agentteam.reports.pricing.tables import library_providers
from agentteam.reports.pricing.tariffs import DatedRates, Tariff, listed_tariff

_MOST_TARIFFS = 20_000
_Contents = tuple[str, dict[bytes, DatedRates]]  # the stamp of the tables, and their tariffs


class TariffCache:
    """The tables' tariffs. A file that is damaged, or was made from other tables, is ignored."""

    def __init__(self, path: str | None = None) -> None:
        """Without a `path`, nothing is kept beyond this process."""
        self._path, self._is_saved = path, True
        self._tariffs: dict[bytes, DatedRates] = {}
        if path is not None:
            current = _stamp()
            with suppress(OSError, zstandard.ZstdError, msgspec.DecodeError):
                with zstandard.open(path, "rb") as file:
                    content = file.read()
                stamp, tariffs = msgspec.msgpack.decode(content, type=_Contents)
                self._tariffs = tariffs if stamp == current else {}

    def tariff(self, model: str, provider: str, region: str, tier: str, band: int) -> Tariff:
        """Return the rates over time for calls whose input exceeds `band`."""
        key = hashlib.blake2s(ascii((model, provider, region, tier, band)).encode()).digest()[:16]
        if known := self._tariffs.get(key):
            return known
        found = listed_tariff(find(model, provider), region, tier, band + 1)
        if isinstance(found, DatedRates) and len(self._tariffs) < _MOST_TARIFFS:
            self._tariffs[key], self._is_saved = found, False
        return found

    def prepare(self) -> None:
        """Load the tables now if the cache is empty, so that this overlaps with reading logs."""
        if not self._tariffs:
            library_providers()

    def save(self) -> None:
        """Write the file if it lacks a tariff. It is only a cache, so a failure is no error."""
        if self._path is not None and not self._is_saved:
            self._is_saved = True
            content = msgspec.msgpack.encode((_stamp(), self._tariffs.copy()))
            packed = zstandard.ZstdCompressor(write_checksum=True).compress(content)
            with suppress(OSError):
                write_private(self._path, packed, durable=False)


@cache
def _stamp() -> str:
    """Return a value that changes with the library, our corrections or our rules.

    It is taken once, since a process goes on with the modules that it has loaded.
    """
    library = find_spec("genai_prices")
    folders = os.path.dirname(__file__), *((library and library.submodule_search_locations) or ())
    files = sorted(path for folder in folders for path in Path(folder).glob("*.*"))
    marks = [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return hashlib.sha256(ascii(marks).encode()).hexdigest()
