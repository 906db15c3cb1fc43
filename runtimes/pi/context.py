"""The context blocks in a pi session."""

from collections.abc import Iterator
from typing import Any

from agentteam.core.model import blocks
from agentteam.runtimes.logs.context import Context, blocks_used_by, mcp_block_of, text_of
from agentteam.runtimes.logs.fields import unpack
from agentteam.runtimes.logs.prompt_pieces import blocks_of
from agentteam.runtimes.logs.timeline import text_and_attachments

from .prompt import changed_sections, changed_tools, split_skill_command
from .records import Entry, Message


class PiContext(Context):
    """Follows the context of a session's own agent."""

    def follow(self, entry: Entry) -> None:
        with self.reading():
            if entry.message is not None and entry.type == "message":
                self._message(entry.message)
            elif entry.type == "custom_message":
                self.add(blocks.HOOK_OUTPUT, "controllable", text_of(unpack(entry.content)))
            elif entry.type == "compaction":
                self.compact()
            elif entry.type == "branch_summary":  # what the other branch added has left again
                self.state.doubtful = True

    def _message(self, message: Message) -> None:
        if message.role == "assistant":
            for call in _tool_calls(message):
                self.call_tool(call["id"], call["name"], call.get("arguments"))
        elif message.role == "toolResult":
            self.add_tool_output(message.tool_call_id, text_of(unpack(message.content)))
            self.state.used += servers_called_by_script(message)
        elif message.role == "user":
            text, attachments = text_and_attachments(unpack(message.content))
            skill, body, task = split_skill_command(text)
            self.add(blocks.SKILL + skill, "controllable", body)
            self.add_task("", task or skill, attached=bool(attachments))
        elif message.role == "system":
            self._system(message)

    def _system(self, message: Message) -> None:
        """Apply a patch. Each section and tool is kept apart, so that a later patch can name it."""
        self.set_preamble("system", ())
        self.set_preamble("tools", ())
        for name, pieces in changed_sections(message).items():
            self.set_preamble(self._key.digest(f"section {name}"), blocks_of(pieces, self))
        for name, tools in changed_tools(message).items():
            self.set_preamble(self._key.digest(f"tool {name}"), self.tool_definitions(tools))


def blocks_used_in(reply: Message) -> list[str]:
    """Return the skills and MCP servers that a reply's tool calls use."""
    used: list[str] = []
    for call in _tool_calls(reply):
        used += blocks_used_by(str(call.get("name")), call.get("arguments"))
    return used


def servers_called_by_script(result: Message) -> list[str]:
    """Return the MCP servers that a `codemode` script called."""
    calls = (unpack(result.nested_calls) or {}).get("calls", ())
    return list(filter(None, (mcp_block_of(call["name"]) for call in calls)))


def _tool_calls(reply: Message) -> Iterator[dict[str, Any]]:
    content = unpack(reply.content)
    for part in content if isinstance(content, list) else ():
        if isinstance(part, dict) and part.get("type") == "toolCall":
            yield part
