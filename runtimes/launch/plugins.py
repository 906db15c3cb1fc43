"""The plugin by which `run` gives our hooks to a runtime that takes `--plugin-dir`."""

import json
import os
import zlib
from collections.abc import Mapping

from agentteam.core.home.paths import write_private

NAME = "agentteam-token"


def write_plugin(state_folder: str, files: Mapping[str, object]) -> str:
    """Make sure that a plugin with these JSON files exists, and return its folder."""
    contents = {name: json.dumps(content).encode() for name, content in files.items()}
    installation = f"{zlib.crc32(b''.join(contents.values())):08x}"  # several may share the state
    plugin = os.path.join(state_folder, "plugins", installation, NAME)
    for name, content in contents.items():
        if not os.path.exists(path := os.path.join(plugin, name)):
            write_private(path, content)
    return plugin
