"""The context blocks in a Qwen Code log, which lacks everything that precedes the first prompt."""

from typing import Any

from agentteam.core.model import blocks
from agentteam.runtimes.logs.context import Context, blocks_used_by
from agentteam.runtimes.logs.fields import unpack
from agentteam.runtimes.logs.parts import (
    Part,
    count_attachments,
    parts_of,
    result_text,
    visible_text,
)

from .records import Line


class QwenContext(Context):
    """Follows the context of a session's main agent."""

    def follow(self, line: Line) -> None:
        with self.reading():
            parts = message_parts(line)
            if is_prompt(line):
                self.add_task("", visible_text(parts), attached=bool(count_attachments(parts)))
            elif line.type == "user":
                self.add(blocks.SYSTEM_NOTES, "runtime", visible_text(parts))
            for part in parts:
                if call := part.get("functionCall"):
                    tool, arguments = called_tool(call.get("name", ""), call.get("args"))
                    self.call_tool(call.get("id", ""), skill_loaded_by(tool, arguments) or tool)
                elif result := part.get("functionResponse"):
                    self._result(result.get("id", ""), result_text(result))

    def _result(self, call_id: str, text: str) -> None:
        if self.state.tool_names.get(call_id, "").startswith(blocks.SKILL):
            self.add(self.state.tool_names.pop(call_id), "controllable", text)
        else:
            self.add_tool_output(call_id, text)


def message_parts(line: Line) -> list[Part]:
    return parts_of((unpack(line.message) or {}).get("parts"))


def is_prompt(line: Line) -> bool:
    """Return whether a person wrote a line. Notifications are `user` lines too."""
    return line.type == "user" and line.subtype in (None, "mid_turn_user_message")


def called_tool(name: str, arguments: Any) -> tuple[str, Any]:
    """Return a call's tool and arguments. A deferred tool is called through `tool_call`."""
    if name == "tool_call" and isinstance(arguments, dict) and arguments.get("name"):
        return str(arguments["name"]), arguments.get("arguments")
    return name, arguments


def skill_loaded_by(tool: str, arguments: Any) -> str:
    """Return the block of the skill that a tool call loads, or "" if it loads none."""
    return "".join(blocks_used_by("Skill", arguments)) if tool == "skill" else ""
