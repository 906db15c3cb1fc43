"""The parts of an explanation: their ids, their groups, and what users see them called."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from agentteam.core.model import blocks
from agentteam.core.model.timeline import (
    AGENT,
    MODEL_TEXT,
    MODEL_THINKING,
    MODEL_TOOL_CALLS,
    SUMMARY,
    Item,
)

from .attribution import START_UNLISTED, UNEXPLAINED
from .misses import Cause

OUTPUT, FEES, MISS = "output", "fees", "miss."
UNLISTED_CALLS, EVENTS, LOGS_GONE = "unlisted_calls", "events", "logs_gone"
UNTRACED_SESSIONS = "Usage that no log on this machine shows"
INSTRUCTIONS = "instructions."
_HOME = re.compile(r"^(?:/root|(?:[A-Za-z]:)?/(?:home|Users)/[^/]+)/")

Group = Literal["start", "tools", "conversation", "misses", "output", "untraced"]
GROUP_LABELS: dict[Group, str] = {
    "start": "Starting context",
    "tools": "Tool output",
    "conversation": "Conversation so far",
    "misses": "Cache misses",
    "output": "New output",
    "untraced": "Not traced",
}
CAUSE_LABELS: dict[Cause, str] = {
    "never_cached": "nothing was ever cached",
    "model_changed": "the model changed",
    "idle": "a pause let the cache expire",
    "tools_changed": "the tools changed",
    "system_changed": "the system prompt changed",
    "history_changed": "earlier messages changed",
    "unknown": "no cause in the log",
}
_FIXED: dict[str, tuple[Group, str]] = {
    START_UNLISTED: ("start", "prompt, tools and rules, not itemized"),
    blocks.SYSTEM_PROMPT: ("start", "system prompt"),
    blocks.SYSTEM_TOOLS: ("start", "built-in tool definitions"),
    blocks.SKILLS_LISTING: ("start", "list of skills"),
    blocks.AGENTS_LISTING: ("start", "list of sub-agent types"),
    blocks.HOOK_OUTPUT: ("conversation", "output of hooks"),
    blocks.SYSTEM_NOTES: ("conversation", "the agent's notes and reminders"),
    blocks.TASK: ("conversation", "prompts"),
    MODEL_TEXT: ("conversation", "the model's earlier answers"),
    MODEL_TOOL_CALLS: ("conversation", "the model's earlier tool calls"),
    MODEL_THINKING: ("conversation", "the model's earlier thinking"),
    SUMMARY: ("conversation", "what compactions left"),
    OUTPUT: ("output", "answers, tool calls and thinking"),
    FEES: ("output", "web search fees"),
    UNEXPLAINED: ("untraced", "added without a log entry"),
    UNLISTED_CALLS: ("untraced", "calls logged only as a total, such as titles"),
    EVENTS: ("untraced", "calls that an orchestrator reported"),
    LOGS_GONE: ("untraced", "calls whose logs are gone"),
    **{MISS + cause: ("misses", label) for cause, label in CAUSE_LABELS.items()},
}
_BY_PREFIX: dict[str, tuple[Group, str]] = {
    blocks.TOOL: ("tools", "{}"),
    blocks.MCP: ("start", "MCP server {}"),
    blocks.SKILL: ("conversation", "skill {}"),
    AGENT: ("start", "sub-agent type {}"),
    INSTRUCTIONS: ("start", "{} instructions"),
}


class PartKey(NamedTuple):
    """One row of an explanation. Instruction files share ids, and so are told apart by name."""

    id: str
    file: str = ""


def part_key(item: Item, project: str, folder: str) -> PartKey:
    """Return the row that an item counts in."""
    if item.name and item.part.startswith(INSTRUCTIONS):
        return PartKey(item.part, file_label(item.name, project, folder))
    return whole_part(item.part)


# The key of a part that is not told apart by file. Sessions share them, to save time and memory.
whole_part = lru_cache(maxsize=4096)(PartKey)


def is_fixed(part: str) -> bool:
    """Return whether a part's id is the product's own, with no name from a log in it."""
    return part in _FIXED


def group_of(part: str) -> Group:
    return _describe(part)[0]


def label_of(part: PartKey) -> str:
    return part.file or _describe(part.id)[1]


def _describe(part: str) -> tuple[Group, str]:
    if part in _FIXED:
        return _FIXED[part]
    prefix, dot, name = part.partition(".")
    group, label = _BY_PREFIX.get(prefix + dot, ("conversation", "{}"))
    return group, label.format(name or part)


def short_name(name: str, folder: str) -> str:
    """Make the paths in a file's name or a command relative to the session's folder."""
    return name.replace(f"{folder}/", "") if len(folder) > 1 else name


def file_label(path: str, project: str, folder: str) -> str:
    """Name a file as its user knows it, such as `shop/CLAUDE.md` or `~/.claude/CLAUDE.md`."""
    path = path.replace("\\", "/")
    if folder and path.startswith(f"{folder}/"):
        return project + path.removeprefix(folder)
    return _HOME.sub("~/", path)
