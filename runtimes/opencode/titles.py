"""OpenCode's titles, which are in a session's row or file and not among its messages."""

import os

from . import database, files

_UNTITLED = ("New session - ", "Child session - ")


def title_file(path: str) -> str | None:
    return files.session_file(path) if os.path.isdir(path) else path


def read_titles(file: str) -> dict[str, str]:
    titles = files.title_in(file) if file.endswith(".json") else database.titles(file)
    return {id: title for id, title in titles.items() if not title.startswith(_UNTITLED)}
