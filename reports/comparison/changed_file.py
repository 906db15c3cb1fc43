"""Finds the block that a file feeds, for a changed variable such as `CLAUDE.md`."""

import posixpath
from collections.abc import Container
from pathlib import PurePosixPath

from agentteam.core.home.keys import Key
from agentteam.core.model.blocks import MCP, PROJECT_INSTRUCTIONS, SKILL, TOOL, USER_INSTRUCTIONS
from agentteam.runtimes.registry import INSTRUCTION_FILES, RUNTIMES


def block_of_file(name: str, runtime: str, build: Container[str], key: Key) -> str | None:
    """The id or prefix of the block that a file feeds, or None if `name` is no context file.

    A relative `name` starts at the project's folder. `build` has the ids of the Run's blocks.
    """
    spec, path = (
        RUNTIMES.get(runtime),
        PurePosixPath(posixpath.normpath(posixpath.expanduser(name))),
    )
    if spec is None:
        return None
    if spec.has("controls"):
        for pattern, block in spec.load("controls").SOURCES.block_of_file.items():
            if path.match(pattern):
                return str(block)
    if path.suffix.lower() != ".md" or ("/" not in name and name.startswith((MCP, SKILL, TOOL))):
        return None
    is_main = path.name.lower() in map(str.lower, INSTRUCTION_FILES)
    # These ids are those that `runtimes.logs.context` gives to files.
    if str(path).startswith(posixpath.expanduser("~/.")):
        return USER_INSTRUCTIONS if is_main else f"{USER_INSTRUCTIONS}.{key.digest(path.name)[:8]}"
    if path.is_absolute():
        return PROJECT_INSTRUCTIONS if is_main else None
    own_id = f"{PROJECT_INSTRUCTIONS}.{key.digest(str(path))[:8]}"
    if is_main and own_id not in build and str(path.parent) in (".", f".{spec.name}"):
        return PROJECT_INSTRUCTIONS
    return own_id


def covers_imports(variable: str | None, *, exact: bool) -> bool:
    """Whether a changed variable may be a file that the project's instructions import."""
    is_prefix = not exact and variable in ("instructions", PROJECT_INSTRUCTIONS)
    return is_prefix or (variable or "").startswith(f"{PROJECT_INSTRUCTIONS}.")
