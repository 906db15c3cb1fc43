"""A Kimi session's title, which is in the `state.json` of its folder."""

import json
from pathlib import Path

from .timeline import session_folder_of


def title_file(path: str) -> str:
    return str(session_folder_of(Path(path).parent) / "state.json")


def read_titles(file: str) -> dict[str, str]:
    state = Path(file)
    return {state.parent.name: json.loads(state.read_bytes()).get("title") or ""}
