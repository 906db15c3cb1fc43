"""Follows the titles that runtimes keep outside their logs, where a rename changes no log."""

import os
from collections.abc import Hashable, Mapping
from functools import cache
from sqlite3 import Error as SqliteError
from typing import cast

from agentteam.collector.collector import Collector
from agentteam.runtimes.logs.fields import ODD_RECORD
from agentteam.runtimes.logs.timeline import one_line
from agentteam.runtimes.logs.timeline_reader import TitleModule
from agentteam.runtimes.registry import RUNTIMES


class _TitleFile:
    """The file with the titles of one source's sessions, as it was last read."""

    def __init__(self, path: str | None) -> None:
        self.path = path
        self.signature: Hashable = None
        self.titles: Mapping[int, str] = {}


class Titles:
    """Reads a source's titles again only when the file that holds them has changed."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._files: dict[str, _TitleFile] = {}  # by the path of the source

    def of(self, runtime: str, source: str) -> Mapping[int, str]:
        """Return the titles of a source's sessions, by key. Empty if the logs hold the titles."""
        if (module := _module(runtime)) is None:
            return {}
        if (file := self._files.get(source)) is None:
            file = self._files[source] = _TitleFile(module.title_file(source))
        try:
            if file.path and file.signature != (signature := self._signature(file.path, source)):
                ctx, found = self._collector.decode_context(), module.read_titles(file.path).items()
                file.titles = {ctx.session(runtime, id): one_line(title) for id, title in found}
                file.signature = signature
        except (OSError, SqliteError, *ODD_RECORD):
            pass  # the file is absent or half written, and the next report tries again
        return file.titles

    def _signature(self, file: str, source: str) -> Hashable:
        if file == source:  # a database, whose signature also covers its WAL file
            return self._collector.sources.cursor_of(source).signature
        status = os.stat(file)
        return status.st_ino, status.st_size, status.st_mtime_ns


@cache
def _module(runtime: str) -> TitleModule | None:
    spec = RUNTIMES[runtime]
    return cast(TitleModule, spec.load("titles")) if spec.has("titles") else None
