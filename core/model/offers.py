"""Decides which of the skills, MCP servers and sub-agent types on offer were never used (E6).

What ships with a runtime is not the user's. These lists name it where a log does not mark it.
"""

from collections.abc import Iterable

from . import blocks

CLAUDE_SKILLS = frozenset((
    "batch", "claude-api", "claude-developer-platform", "claude-in-chrome", "code-review",
    "dataviz", "debug", "fewer-permission-prompts", "init", "insights", "keybindings-help",
    "less-permission-prompts", "loop", "plugin-authoring", "pr-comments", "review", "run",
    "schedule", "security-review", "simplify", "statusline", "team-onboarding", "update-config",
    "verify", "workflow-authoring",
))  # fmt: skip
CLAUDE_AGENTS = frozenset((
    "Bash", "Explore", "Plan", "claude", "claude-code-guide", "general-purpose", "statusline-setup",
))  # fmt: skip
BUILT_IN_SERVERS = frozenset(("mcp.ide", "mcp.claude-in-chrome", "mcp.codex_apps"))


def unused(offered: Iterable[str], used: Iterable[str]) -> list[str]:
    """Return those of the offered ids that are the user's own, and that are not among the used."""
    seen = set(map(_comparable, used))
    return [id for id in offered if id not in BUILT_IN_SERVERS and _comparable(id) not in seen]


def _comparable(id: str) -> str:
    """Return an id without what differs between a listing and a use.

    A plugin's skill is listed as `plugin:name`, and can be loaded as `name`. A tool's name has
    `_` for some of the punctuation in its server's name.
    """
    if id.startswith(blocks.SKILL) and ":" in id:
        return blocks.SKILL + id.rpartition(":")[2]
    if id.startswith(blocks.MCP):
        return "".join(c if c.isascii() and c.isalnum() else "_" for c in id)
    return id
