"""Block ids as a portable report shows them: the product's own words, and hashes for the rest."""

import re

from agentteam.core.home.keys import Key
from agentteam.core.model import blocks
from agentteam.runtimes.registry import OWN_TOOLS

_OWN_IDS = (
    blocks.SYSTEM_PROMPT,
    blocks.SYSTEM_TOOLS,
    blocks.SYSTEM_NOTES,
    blocks.USER_INSTRUCTIONS,
    blocks.PROJECT_INSTRUCTIONS,
    blocks.SKILLS_LISTING,
    blocks.AGENTS_LISTING,
    blocks.HOOK_OUTPUT,
    blocks.TASK,
    blocks.OVERFLOW,
)
_FAMILIES = {word.partition(".")[0] for word in (*_OWN_IDS, blocks.MCP, blocks.SKILL, blocks.TOOL)}
_OWN_WORDS = {*_OWN_IDS, *_FAMILIES}
_SEGMENTS = 6
_HASHED = re.compile(r"(?:^|\.)#[0-9a-f]{12}(?:\.|\Z)")


class Masker:
    """Hashes ids under one key, and notes the name behind each hash."""

    def __init__(self, key: Key) -> None:
        self.key = key
        self.names: dict[str, str] = {}

    def block(self, block_id: str, *, declared: bool = False) -> str:
        """A block's id with the user's words hashed.

        Each segment is hashed with those before it, so that a prefix of an id stays a prefix.
        """
        if declared:
            return block_id
        segments = block_id.split(".", _SEGMENTS - 1)
        shown = []
        for count, segment in enumerate(segments, 1):
            prefix = ".".join(segments[:count])
            own = prefix in _OWN_WORDS
            shown.append(segment if own else f"#{self.key.digest(f'block {prefix}')[:12]}")
        masked = ".".join(shown)
        if masked != block_id:
            self.names[masked] = block_id
        return masked

    def tool(self, name: str) -> str:
        """A tool's name, hashed unless a runtime ships the tool."""
        own = name.isascii() and name.removeprefix(blocks.TOOL).lower() in OWN_TOOLS
        return name if own else self.block(name)


def is_hashed(block_id: str) -> bool:
    return _HASHED.search(block_id) is not None


def in_own_family(block_id: str) -> bool:
    """Whether an id begins with one of the product's own prefixes, such as `mcp`."""
    return block_id.partition(".")[0] in _FAMILIES


def covers(variable: str, block_id: str) -> bool:
    """Whether an id is the variable or lies under it: `mcp` covers `mcp.git`, but not `mcpx`."""
    return block_id == variable or block_id.startswith(f"{variable}.")
