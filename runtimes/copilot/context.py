"""The context blocks in a Copilot CLI session. Tool definitions are not logged."""

from contextlib import suppress

from agentteam.core.model import blocks
from agentteam.runtimes.logs.context import Context
from agentteam.runtimes.logs.fields import ODD_RECORD, unpack
from agentteam.runtimes.logs.prompt_pieces import blocks_of

from .prompt import split_system_prompt, split_user_message, tool_output
from .records import Event


class CopilotContext(Context):
    """Follows the context of a session's main agent."""

    def follow(self, event: Event) -> None:
        with self.reading():
            kind = event.type
            self.state.used += blocks_used_in(event)
            if kind == "tool.execution_start":
                data = unpack(event.data)
                self.call_tool(data["toolCallId"], data["toolName"])
            elif kind == "tool.execution_complete":
                data = unpack(event.data)
                self.add_tool_output(data["toolCallId"], tool_output(data))
            elif kind == "system.message":
                pieces = split_system_prompt(unpack(event.data)["content"])
                self.set_preamble("system", blocks_of(pieces, self))
            elif kind == "user.message":
                data = unpack(event.data)
                task, notes = split_user_message(data)
                if task:
                    self.add_task("", task, attached=bool(data.get("attachments")))
                self.add(blocks.SYSTEM_NOTES, "runtime", notes)
            elif kind == "skill.invoked":
                data = unpack(event.data)
                self.add(blocks.SKILL + data["name"], "controllable", data["content"])
            elif kind == "session.context_cleared" or (
                kind == "session.compaction_complete" and unpack(event.data)["success"]
            ):
                self.compact()


def blocks_used_in(event: Event) -> list[str]:
    """Return the skill or the MCP server that an event uses."""
    with suppress(*ODD_RECORD):
        if event.type == "tool.execution_start":
            if server := unpack(event.data).get("mcpServerName"):
                return [blocks.MCP + server]
        elif event.type in ("skill.invoked", "skill.invoked_ref"):
            return [blocks.SKILL + unpack(event.data)["name"]]
    return []
