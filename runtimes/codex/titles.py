"""Codex's titles, which are in the `session_index.jsonl` of its home. A rename adds a line."""

import os
from contextlib import suppress

import msgspec

from agentteam.core.decoding import decode_json

from .spec import SPEC


class _Name(msgspec.Struct, gc=False):
    id: str
    thread_name: str


_names = msgspec.json.Decoder(_Name)


def title_file(path: str) -> str | None:
    end = max(path.rfind(f"/{folder}/") for folder in SPEC.log_folders)
    return os.path.join(path[:end], "session_index.jsonl") if end >= 0 else None


def read_titles(file: str) -> dict[str, str]:
    titles = {}
    with open(file, "rb") as index:
        for line in index:
            with suppress(ValueError):
                name = decode_json(_names, line)
                titles[name.id] = name.thread_name
    return titles
