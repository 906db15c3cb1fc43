"""Splits pi's system prompt and its users' messages into named pieces."""

import os
import re
from typing import Any

from agentteam.core.model import blocks
from agentteam.runtimes.logs.context import text_of
from agentteam.runtimes.logs.fields import unpack
from agentteam.runtimes.logs.prompt_pieces import Piece, split_skill_listing

from .records import Message

_INSTRUCTIONS = re.compile(
    r'<project_instructions path="([^"\n]*)">\n?(.*?)</project_instructions>', re.DOTALL
)
_SERVER_LINE = re.compile(r"^- `?(?:mcp__)?([\w-]{1,64})`?[ :].*\n?", re.MULTILINE)
_SKILL_COMMAND = re.compile(r'<skill name="([\w.:@-]{1,64})" location=.*?\n</skill>', re.DOTALL)


def changed_sections(message: Message) -> dict[str, list[Piece]]:
    """Return the sections that a system message sets. A section that it removes has no pieces."""
    sections = {
        name: _split_section(name, text) if text else []
        for name, text in (unpack(message.sections) or {}).items()
    }
    if appended := text_of(unpack(message.content)):
        sections[f"appended {message.timestamp}"] = _split_section("", appended)
    return sections


def changed_tools(message: Message) -> dict[str, list[dict[str, Any]]]:
    """Return the definition of each tool that a system message adds, and none for one removed."""
    tools: dict[str, list[dict[str, Any]]] = {
        tool["name"]: [] for tool in unpack(message.tools_removed) or ()
    }
    for tool in unpack(message.tools_added) or ():
        sent = {key: tool[key] for key in ("name", "description", "parameters") if key in tool}
        tools[tool["name"]] = [sent]
    return tools


def split_skill_command(prompt: str) -> tuple[str, str, str]:
    """Return the skill that `/skill:name` put before a prompt, its text, and the prompt itself."""
    if skill := _SKILL_COMMAND.match(prompt):
        return skill[1], skill[0], prompt[skill.end() :].lstrip()
    return "", "", prompt


def shell_text(message: Message) -> str:
    """Return what the model is shown of a shell command that the user ran."""
    if unpack(message.exclude_from_context):
        return ""
    return f"{unpack(message.command)}\n{unpack(message.output)}"


def _split_section(name: str, text: str) -> list[Piece]:
    if name == "mcp_servers":
        servers = [(line[0], line[1].replace("-", "_")) for line in _SERVER_LINE.finditer(text)]
        pieces = [Piece(blocks.MCP + id, line, id, blocks.MCP + id) for line, id in servers]
        return [Piece(blocks.SYSTEM_PROMPT, _SERVER_LINE.sub("", text)), *pieces]
    files = [Piece(_block_of_file(path), body, path) for path, body in _INSTRUCTIONS.findall(text)]
    rest, skills = split_skill_listing(_INSTRUCTIONS.sub("", text))
    own = blocks.SKILLS_LISTING if name == "skills" else blocks.SYSTEM_PROMPT
    return [Piece(own, rest), *files, *skills]


def _block_of_file(path: str) -> str:
    is_personal = os.path.dirname(path).endswith("/.pi/agent")
    return blocks.USER_INSTRUCTIONS if is_personal else blocks.PROJECT_INSTRUCTIONS
