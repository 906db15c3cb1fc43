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
    """A file with the titles of one or many sessions, as it was last read."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.checked_in = -1  # the number of a pass
        self.signature: Hashable = None
        self.titles: Mapping[int, str] = {}


class Titles:
    """Checks a file of titles at most once after each pass, and reads it if it has changed."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._survey, self._passes = collector.survey, 0  # each pass makes a new survey
        self._by_source: dict[str, _TitleFile | None] = {}
        self._by_path: dict[str, _TitleFile] = {}

    def of(self, runtime: str, source: str) -> Mapping[int, str]:
        """Return the titles of a source's sessions, by key. Empty if the logs hold the titles."""
        if source not in self._by_source:
            path = module.title_file(source) if (module := _module(runtime)) else None
            file = self._by_path.setdefault(path, _TitleFile(path)) if path else None
            self._by_source[source] = file
        if (file := self._by_source[source]) is None:
            return {}
        if self._survey is not self._collector.survey:
            self._survey, self._passes = self._collector.survey, self._passes + 1
        if file.checked_in != self._passes:
            file.checked_in = self._passes
            self._refresh(file, runtime, source)
        return file.titles

    def _refresh(self, file: _TitleFile, runtime: str, source: str) -> None:
        try:
            if file.path == source:  # a database, whose signature also covers its WAL file
                signature = self._collector.sources.cursor_of(source).signature
            else:
                status = os.stat(file.path)
                signature = status.st_ino, status.st_size, status.st_mtime_ns
            if signature != file.signature:
                ctx = self._collector.decode_context()
                found = cast(TitleModule, _module(runtime)).read_titles(file.path).items()
                file.titles = {ctx.session(runtime, id): one_line(title) for id, title in found}
                file.signature = signature
        except (OSError, SqliteError, *ODD_RECORD):
            pass  # the file is absent or half written, and is tried again after the next pass


@cache
def _module(runtime: str) -> TitleModule | None:
    spec = RUNTIMES[runtime]
    return cast(TitleModule, spec.load("titles")) if spec.has("titles") else None
