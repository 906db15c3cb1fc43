"""The named pieces of a system prompt or a message, for both a context and a timeline."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from agentteam.core.model import blocks
from agentteam.core.model.timeline import Item

from .context import Context, Measured
from .timeline import ConversationBuilder

_LISTING = re.compile(r"<available_skills>\s*<skill>.*?</available_skills>", re.DOTALL)
_SKILL = re.compile(r"<skill>\s*<name>\s*([\w.:@-]{1,64})\s*</name>.*?</skill>", re.DOTALL)
_BUILT_IN = re.compile(r"<location>\s*(?:built-?in|bundled)\s*</location>")


class Piece(NamedTuple):
    """Some text of a prompt, with the block that it belongs to."""

    block: str
    text: str
    name: str = ""  # the file, skill or server, as the user knows it
    offers: str = ""  # the user's own skill, MCP server or sub-agent type that it describes


def split_skill_listing(prompt: str) -> tuple[str, list[Piece]]:
    """Take the Agent Skills standard's `<available_skills>` out of a prompt.

    Returns the rest of the prompt, and a piece for each skill.
    """
    if not (listing := _LISTING.search(prompt)):
        return prompt, []
    pieces = [Piece(blocks.SKILLS_LISTING, _SKILL.sub("", listing[0]))]
    for skill in _SKILL.finditer(listing[0]):
        offers = "" if _BUILT_IN.search(skill[0]) else blocks.SKILL + skill[1]
        pieces.append(Piece(blocks.SKILLS_LISTING, skill[0], skill[1], offers))
    return prompt[: listing.start()] + prompt[listing.end() :], pieces


def blocks_of(pieces: Iterable[Piece], context: Context) -> list[Measured]:
    """Measure pieces as blocks, and tell the context which skills they list."""
    found = []
    for block, text, name, offers in pieces:
        if block == blocks.PROJECT_INSTRUCTIONS and name:
            block = context.instruction_id(name)
        elif offers.startswith(blocks.SKILL):
            context.list_skill(name, text)
        is_own = block in (blocks.SYSTEM_PROMPT, blocks.SYSTEM_NOTES)
        found.append(context.block(block, "runtime" if is_own else "controllable", text))
    return found


def items_of(pieces: Iterable[Piece], builder: ConversationBuilder) -> list[Item]:
    """Measure the pieces of a system prompt as the items of a timeline."""
    return [builder.preamble_item(*piece) for piece in pieces]
