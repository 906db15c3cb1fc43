"""The context blocks in a Gemini CLI log. It lacks the system prompt and tool definitions."""

import re
from typing import Any

from agentteam.core.model import blocks
from agentteam.runtimes.logs.context import Context
from agentteam.runtimes.logs.fields import unpack
from agentteam.runtimes.logs.parts import count_attachments, parts_of, result_text, visible_text
from agentteam.runtimes.logs.prompt_pieces import Piece, blocks_of

from .records import Line

SESSION_CONTEXT = "<session_context>"
_INSTRUCTIONS = re.compile(
    r"--- Context from: ([^\n]*) ---\n(.*?)\n--- End of Context from: \1 ---", re.DOTALL
)
_MCP_DISPLAY_NAME = re.compile(r".* \((.+) MCP Server\)")


class GeminiContext(Context):
    """Follows the context of a session's main agent."""

    def follow_user(self, line: Line) -> None:
        """Add a prompt, or the message that opens a session."""
        with self.reading():
            parts = parts_of(unpack(line.content))
            if (text := visible_text(parts)).startswith(SESSION_CONTEXT):
                self.set_preamble("system", blocks_of(split_instructions(text), self))
            else:
                self.add_task("", text, attached=bool(count_attachments(parts)))

    def follow_tools(self, line: Line, finished: list[str]) -> None:
        """Add the results in a message, unless their ids are in `finished`, which they join."""
        with self.reading():
            for call in unpack(line.tool_calls):
                if call["id"] in finished or (result := result_of(call)) is None:
                    continue
                finished.append(call["id"])
                used = block_used_by(call)
                if used.startswith(blocks.SKILL):
                    self.add(used, "controllable", result_text(result))
                    continue
                if used:
                    self.state.used.append(used)
                self.call_tool("", call["name"])
                self.add_tool_output("", result_text(result))


def split_instructions(text: str) -> list[Piece]:
    """Split a text into the runtime's own words, and then each instruction file."""
    files = _INSTRUCTIONS.findall(text)
    return [
        Piece(blocks.SYSTEM_NOTES, _INSTRUCTIONS.sub("", text)),
        *(Piece(blocks.PROJECT_INSTRUCTIONS, content, path) for path, content in files),
    ]


def result_of(call: dict[str, Any]) -> dict[str, Any] | None:
    """Return the `functionResponse` of one of a message's `toolCalls`, once it has one."""
    results = [part.get("functionResponse") for part in parts_of(call.get("result"))]
    return next((r for r in results if r and r.get("id", call["id"]) == call["id"]), None)


def block_used_by(call: dict[str, Any]) -> str:
    """Return the skill or MCP server that a tool call uses, or "" if it uses neither."""
    if call["name"] == "activate_skill" and call.get("status") == "success":
        return f"{blocks.SKILL}{call['args']['name']}"
    # In `mcp_<server>_<tool>`, both names can hold underscores.
    server = _MCP_DISPLAY_NAME.fullmatch(call.get("displayName") or "")
    return blocks.MCP + server[1] if server else ""
