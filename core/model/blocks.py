"""Context blocks: their ids and their classes."""

from typing import Literal

from msgspec import Struct

BlockClass = Literal["controllable", "required_payload", "runtime"]
# Beside the blocks: a tool's output in the conversation, and a skill's line in the listing.
PartClass = Literal[BlockClass, "conversation", "listed"]

SYSTEM_PROMPT = "system.prompt"
SYSTEM_TOOLS = "system.tools"
SYSTEM_NOTES = "system.notes"  # environment, permissions, reminders
USER_INSTRUCTIONS = "instructions.user"
PROJECT_INSTRUCTIONS = "instructions.project"
SKILLS_LISTING = "skills.listing"
AGENTS_LISTING = "agents.listing"
HOOK_OUTPUT = "hooks.output"
TASK = "task"
OVERFLOW = "other"

# What follows one of these prefixes is a name from the user's files or servers.
MCP = "mcp."
SKILL = "skill."
TOOL = "tool."

TASK_UNAVAILABLE = "unavailable"


class Block(Struct, frozen=True, array_like=True, gc=False):
    """One named piece of context. The state stores the fields by position."""

    id: str
    kind: PartClass
    size: int
    content: str = ""  # a keyed fingerprint, for controllable blocks
    declared: bool = False  # named by an orchestrator, so readable in a portable report
    estimator: str = ""  # what gave `size`: one of the labels in `core.estimator`
