"""The blocks in one OpenCode request: the sections of its system prompt, and its tools."""

import json
import os
import re
from collections import defaultdict
from typing import Any

from agentteam.core import limits
from agentteam.core.estimator import estimate_tokens
from agentteam.core.home.keys import Key
from agentteam.core.model import blocks as ids
from agentteam.core.model.blocks import Block

from .spec import SPEC

_NOTES = re.compile(r"^You are powered by the model|^<env>", re.M)
_FILE = re.compile(r"^Instructions from: ((?:/|https?://).*)\n", re.M)
_SERVER = re.compile(r'^  <server name="(.*?)">$.*?^  </server>$', re.M | re.S)
_SKILL = re.compile(r"<skill>\s*<name>(.*?)</name>.*?</skill>", re.S)
_LOCATION = re.compile(r"<location>.*</location>")
_BUILT_IN = re.compile(r"<location>.*built-in(?:>|&gt;|%3E)</location>")
_MODEL = re.compile(r"^You are powered by the model named (\S+)", re.M)
_VENDOR = (ids.SYSTEM_PROMPT, ids.SYSTEM_NOTES, ids.SYSTEM_TOOLS)


def blocks_of(system: str, tools: list[Any], servers: list[str], key: Key) -> list[Block]:
    """Divide a request's system prompt and tools into blocks, sized for the model that it names."""
    model = named[1] if (named := _MODEL.search(system)) else ""
    texts: dict[str, str] = defaultdict(str)
    system, skills = _cut(system, "Skills provide specialized instructions", "</available_skills>")
    system, server_notes = _cut(system, "<mcp_instructions>", "</mcp_instructions>")
    vendor, *files = _FILE.split(system)
    notes_start = found.start() if (found := _NOTES.search(vendor)) else len(vendor)
    texts[ids.SYSTEM_PROMPT], texts[ids.SYSTEM_NOTES] = vendor[:notes_start], vendor[notes_start:]
    for block, text in zip(_instruction_ids(files[::2], key), files[1::2], strict=True):
        texts[block] += text.rstrip("\n")
    texts[ids.SYSTEM_NOTES] += "".join(found[0] for found in _FILE.finditer(system))
    texts[ids.SKILLS_LISTING] = skills
    for server in _SERVER.finditer(server_notes):
        texts[ids.MCP + server[1]] += server[0]
    for tool in (tool for entry in tools for tool in entry.get("functionDeclarations", [entry])):
        tool.pop("cache_control", None)
        definition = json.dumps(tool, ensure_ascii=False, separators=(",", ":"))
        texts[_owner(tool, servers)] += definition
    blocks = [_measure(block, text, model, key) for block, text in texts.items() if text]
    for skill in _SKILL.finditer(skills):
        name = (ids.SKILL + skill[1])[: limits.LABEL_CHARACTERS]
        if not _BUILT_IN.search(skill[0]):
            blocks.append(Block(name, "listed", estimate_tokens(skill[0], model)))
    return blocks[: limits.BLOCKS_PER_CONTEXT]


def _cut(text: str, opening: str, closing: str) -> tuple[str, str]:
    """Return the text without its last section from `opening` to `closing`, and that section."""
    start = text.rfind(f"\n{opening}")
    end = text.find(closing, max(start, 0))
    if start < 0 or end < 0:
        return text, ""
    end += len(closing)
    return text[:start] + text[end:], text[start + 1 : end]


def _instruction_ids(paths: list[str], key: Key) -> list[str]:
    user_folders = (SPEC.home(os.environ), os.path.expanduser("~/.claude"))
    project = [path for path in paths if os.path.dirname(path) not in user_folders]

    def id_of(path: str) -> str:
        if path not in project:
            return ids.USER_INSTRUCTIONS
        if path == project[0]:
            return ids.PROJECT_INSTRUCTIONS
        place = os.path.relpath(path, os.path.dirname(project[0])) if path[0] == "/" else path
        return f"{ids.PROJECT_INSTRUCTIONS}.{key.digest(place)[:8]}"

    return [id_of(path) for path in paths]


def _owner(tool: dict[str, Any], servers: list[str]) -> str:
    """Return the id of a tool's block. OpenCode names an MCP server's tool `<server>_<tool>`."""
    name = (tool.get("function") or tool.get("toolSpec") or tool).get("name", "")
    owners = [s for s in servers if name.startswith(re.sub(r"[^a-zA-Z0-9_-]", "_", s) + "_")]
    return ids.MCP + max(owners, key=len) if owners else ids.SYSTEM_TOOLS


def _measure(block: str, text: str, model: str, key: Key) -> Block:
    size = estimate_tokens(text, model)
    if block in _VENDOR:
        return Block(block, "runtime", size)
    # The same skills in another checkout are the same content.
    content = key.fingerprint(_LOCATION.sub("", text) if block == ids.SKILLS_LISTING else text)
    return Block(block[: limits.LABEL_CHARACTERS], "controllable", size, content)
