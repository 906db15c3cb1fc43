"""`ControlSources`: where one runtime's context, tools and permissions come from."""

from collections.abc import Mapping
from typing import NamedTuple

MANY = 1000  # as the number of an option's values: every word up to the next option


class ControlSources(NamedTuple):
    """`runtimes/<name>/controls.py` exports one as `SOURCES`.

    The launches of a runtime without that module record no workspace and no tools.
    """

    # Names of the files and folders that configure its context, beside its instruction files.
    # They are what an experiment changes, so they are no part of the workspace.
    context_names: tuple[str, ...]
    # Ends of paths, as glob patterns, each with the id or prefix of the block that they feed.
    block_of_file: Mapping[str, str]
    # The options that choose tools or permissions, each with its number of values.
    tool_options: Mapping[str, int]
    # The top-level keys of its settings that do so, and the files that hold them. MCP servers
    # are blocks of the build, and are left out.
    tool_keys: tuple[str, ...]
    home_settings: tuple[str, ...]  # relative to its home folder
    project_settings: tuple[str, ...]  # relative to the working folder, or any folder above it
    override_options: tuple[str, ...] = ()  # options whose value is `key=value` for a setting
    folder_options: tuple[str, ...] = ()  # options that choose another working folder
