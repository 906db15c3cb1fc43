"""The context blocks in a Claude Code log."""

import os
import re
from contextlib import suppress
from typing import Any

from agentteam.core.model import blocks
from agentteam.core.model.offers import CLAUDE_SKILLS
from agentteam.runtimes.logs.context import (
    Context,
    ContextState,
    Measured,
    blocks_used_by,
    mcp_block_of,
    named_block,
    text_of,
)
from agentteam.runtimes.logs.fields import ODD_RECORD, unpack

from .records import Line

SKILL_BODY = "Base directory for this skill:"
# User lines that the runtime wrote, not the operator.
INJECTED = ("<task-notification>", "<local-command-", "<system-reminder>", "[Request interrupted")
_ATTACHED = ("file", "directory", "pdf_reference", "mcp_resource", "selected_lines_in_ide")
FILE_IDS = {
    "User": blocks.USER_INSTRUCTIONS,
    "Local": "instructions.local",
    "Managed": "instructions.managed",
    "AutoMem": "instructions.memory",
}
_SHAPES_KEPT = 8
_MAY_USE = re.compile(rb'"Skill"|"SlashCommand"|"mcp__|McpResourceTool"|SKILL\.md')
_COMMAND = re.compile(rb'(?!.*"tool_result").*?<command-name>/?([^<]+)</command-name>')
_COMMAND_WITHIN = 400  # bytes from the start of a message


class ClaudeContextState(ContextState, kw_only=True):
    # A request's system prompt and tools are logged once, and then named by their hash.
    shapes: dict[str, tuple[list[Measured], list[Measured]]] = {}
    shape: str = ""


class ClaudeContext(Context):
    """Follows the context of a session's root conversation."""

    state: ClaudeContextState

    def follow(self, line: Line, turn: str) -> None:
        with self.reading():
            if line.type == "attachment":
                self._attachment(unpack(line.attachment), text_of(unpack(line.rendered)), turn)
            elif line.type == "user" and line.message:
                self.state.used += skills_invoked_in(line)
                self._user(line, unpack(line.message.content), turn)
            elif line.type == "assistant" and line.message:
                self.state.used += skills_invoked_in(line)
                for part in unpack(line.message.content) or ():
                    if isinstance(part, dict) and part.get("type") == "tool_use":
                        self.call_tool(part["id"], part["name"], part.get("input"))
            elif line.type == "api-request-shape":
                self._shape(line.shape_hash or "", unpack(line.shape))
            elif line.type == "api-request":
                self._use_shape(line.shape_hash or "")
            elif line.subtype == "compact_boundary":
                self.compact()

    def _shape(self, name: str, shape: dict[str, Any]) -> None:
        shapes = self.state.shapes
        system = self.block(blocks.SYSTEM_PROMPT, "runtime", text_of(shape["system"]))
        tools = self._joined(self.tool_definitions(shape.get("tools") or ()))
        shapes[name] = [system], list(tools.values())
        if len(shapes) > _SHAPES_KEPT:
            del shapes[next(iter(shapes))]

    def _use_shape(self, name: str) -> None:
        if name != self.state.shape and name in self.state.shapes:
            self.state.shape = name
            system, tools = self.state.shapes[name]
            self.set_preamble("system", system)
            self.set_preamble("tools", tools)

    def _user(self, line: Line, content: Any, turn: str) -> None:
        parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
        results = [part for part in parts if part.get("type") == "tool_result"]
        for result in results:
            self.add_tool_output(result["tool_use_id"], text_of(result.get("content")))
        if results or line.is_compact_summary:
            return
        text = text_of(parts)
        if line.is_meta and text.startswith(SKILL_BODY):
            self.add(blocks.SKILL + skill_of_body(text), "controllable", text)
        elif not (line.is_meta or line.prompt_source == "system" or text.startswith(INJECTED)):
            self.add_task(turn, text, attached=any(part.get("type") != "text" for part in parts))

    def _attachment(self, attachment: dict[str, Any], rendered: str, turn: str) -> None:
        kind = attachment["type"]
        if kind == "instructions":
            for file in attachment["files"]:
                self._instructions(file)
        elif kind == "nested_memory":
            path = attachment["path"]
            self.note_project_folder(path.removesuffix(attachment.get("displayPath", "")))
            self._instructions(attachment["content"])
        elif kind == "skill_listing":
            self.add(blocks.SKILLS_LISTING, "controllable", attachment["content"])
            self.list_skills(attachment["content"], attachment.get("names"), CLAUDE_SKILLS)
        elif kind == "invoked_skills":
            for skill in attachment["skills"]:
                self.add(blocks.SKILL + skill["name"], "controllable", skill["content"])
        elif kind == "agent_listing_delta":
            self.add(blocks.AGENTS_LISTING, "controllable", "\n".join(attachment["addedLines"]))
        elif kind == "mcp_instructions_delta":
            for name, text in zip(attachment["addedNames"], attachment["addedBlocks"], strict=True):
                self.add(server_block(name), "controllable", text)
        elif kind == "deferred_tools_delta":
            for name in attachment["addedNames"]:
                server = mcp_block_of(name)
                self.add(
                    server or blocks.SYSTEM_TOOLS, "controllable" if server else "runtime", name
                )
        elif kind == "prompt_snapshot":
            self._prompt_snapshot(attachment)
        elif kind == "queued_command" and attachment.get("commandMode") == "prompt":
            prompt = attachment["prompt"]
            self.add_task(turn, text_of(prompt), attached=not isinstance(prompt, str))
        elif kind in _ATTACHED:
            if turn in self.state.tasks:  # otherwise a file restored after compaction
                self.add_task(turn, rendered, attached=True)
        elif kind.startswith("hook_"):
            self.add(blocks.HOOK_OUTPUT, "controllable", rendered)
        else:
            self.add(blocks.SYSTEM_NOTES, "runtime", rendered)

    def _instructions(self, file: dict[str, Any]) -> None:
        id = FILE_IDS.get(file.get("type", "")) or self.instruction_id(file["path"])
        if id == blocks.USER_INSTRUCTIONS and os.path.basename(file["path"]) != "CLAUDE.md":
            id += f".{self._key.digest(os.path.basename(file['path']))[:8]}"
        self.add(id, "controllable", file["content"])

    def _prompt_snapshot(self, snapshot: dict[str, Any]) -> None:
        """Take the system prompt and tools from here, in a log with no `api-request-shape`."""
        if self.state.shape:
            return
        text = text_of(snapshot["systemPrompt"])
        self.set_preamble("system", [self.block(blocks.SYSTEM_PROMPT, "runtime", text)])
        if tools := snapshot.get("tools"):
            self.set_preamble("tools", self.tool_definitions(t.get("schema", t) for t in tools))


def blocks_used_in(line: Line) -> list[str]:
    """Return the skills and MCP servers that a user's or an assistant's line uses."""
    used = skills_invoked_in(line)
    if line.type == "assistant" and line.message and _MAY_USE.search(line.message.content):
        with suppress(*ODD_RECORD):
            for part in unpack(line.message.content):
                if part["type"] == "tool_use":
                    used += blocks_used_by(part["name"], part.get("input"))
    return used


def skills_invoked_in(line: Line) -> list[str]:
    """Return the skill that a slash command starts, or that an answer was written under."""
    if line.type != "user" or line.message is None:
        return named_block(blocks.SKILL, line.attribution_skill)
    command = _COMMAND.match(line.message.content, 0, _COMMAND_WITHIN)
    return named_block(blocks.SKILL, command[1].decode(errors="replace")) if command else []


def skill_of_body(text: str) -> str:
    """Return a skill's name, from the folder that its text names after SKILL_BODY."""
    return os.path.basename(text[len(SKILL_BODY) :].partition("\n")[0].strip())


def server_block(server: str) -> str:
    """Return an MCP server's block id, with its name spelled as in its tools' names."""
    spelled = (c if c.isascii() and (c.isalnum() or c == "-") else "_" for c in server)
    return blocks.MCP + "".join(spelled)
