"""Splits Copilot CLI's system prompt and its users' messages into named pieces."""

import re
from typing import Any

from agentteam.core.model import blocks
from agentteam.runtimes.logs.prompt_pieces import Piece, split_skill_listing

_INSTRUCTIONS = re.compile(r"^<custom_instruction>\n(.*?)</custom_instruction>", re.DOTALL | re.M)


def split_system_prompt(prompt: str) -> list[Piece]:
    """Return the prompt's pieces. It does not say which file any instructions came from."""
    files = [Piece(blocks.PROJECT_INSTRUCTIONS, text) for text in _INSTRUCTIONS.findall(prompt)]
    rest, skills = split_skill_listing(_INSTRUCTIONS.sub("", prompt))
    return [Piece(blocks.SYSTEM_PROMPT, rest), *files, *skills]


def split_user_message(data: dict[str, Any]) -> tuple[str, str]:
    """Return what a person or a parent agent asked, and the notes that Copilot CLI added."""
    typed, source = data["content"], data.get("source") or "user"
    sent = data.get("transformedContent") or typed
    if source.startswith("skill-"):  # `skill.invoked` has the same text
        return "", ""
    if data.get("isAutopilotContinuation") or not source.startswith(("user", "agent-")):
        return "", sent
    return typed, sent.replace(typed, "", 1)


def tool_output(data: dict[str, Any]) -> str:
    """Return what the model was sent of a tool's result."""
    result, error = data.get("result") or {}, data.get("error") or {}
    return str(result.get("content") or error.get("message") or "")
