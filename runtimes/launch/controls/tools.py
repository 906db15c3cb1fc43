"""Describes the tools and permissions that a launch starts with."""

import json
import re
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

from agentteam.runtimes.launch import jsonc_edit
from agentteam.runtimes.launch.options import option_values

from .sources import ControlSources


def describe_tools(
    sources: ControlSources, arguments: list[str], home: str, folder: str, started_ns: int
) -> str | None:
    """Text that is equal for two launches with the same tool options and tool settings.

    Returns None if a settings file cannot be read, or was written after the launch started.
    """
    overrides = [
        value
        for _, value in option_values(arguments, *sources.override_options)
        if re.split(r"[.= ]", value)[0] in sources.tool_keys
    ]
    files = [Path(home, name) for name in sources.home_settings]
    for parent in (Path(folder), *Path(folder).parents):
        files += [parent / name for name in sources.project_settings]
    settings = []
    try:
        for file in filter(Path.is_file, files):
            content = _read_settings(file)
            if file.stat().st_ctime_ns > started_ns:
                return None
            if chosen := {key: content[key] for key in sources.tool_keys if key in content}:
                settings.append(chosen)
    except (OSError, ValueError, TypeError):
        return None
    options = sorted(_uses(arguments, sources.tool_options))
    return json.dumps(["tools", options, overrides, settings], sort_keys=True, default=str)


def _uses(arguments: list[str], value_counts: Mapping[str, int]) -> list[list[str]]:
    """Each use of one of these options, as its name followed by its values."""
    words = list(takewhile(lambda word: word != "--", arguments))
    found = []
    for index, word in enumerate(words):
        name, equals, value = word.partition("=")
        if name in value_counts:
            following = words[index + 1 : index + 1 + value_counts[name]]
            values = [value] if equals else takewhile(lambda w: not w.startswith("-"), following)
            found.append([name, *values])
    return found


def _read_settings(file: Path) -> Any:
    text = file.read_text("utf-8-sig")
    if file.suffix == ".toml":
        import tomllib

        return tomllib.loads(text)
    return jsonc_edit.loads(text)
