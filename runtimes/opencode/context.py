"""The context blocks in OpenCode's store. The rest are known only to a recorded launch."""

from contextlib import suppress

from agentteam.core.model import blocks
from agentteam.runtimes.logs.context import Context, blocks_used_by, text_of
from agentteam.runtimes.logs.fields import ODD_RECORD, unpack

from .records import Part


class OpenCodeContext(Context):
    """Follows the context of a root session."""

    def follow_prompt(self, parts: list[Part]) -> None:
        with self.reading():
            typed = [unpack(p.text) for p in parts if p.type == "text" and not p.synthetic]
            attached = any(part.type == "file" for part in parts)
            if typed or attached:
                self.add_task("", "".join(typed), attached=attached)

    def follow_answer(self, parts: list[Part], *, compaction: bool) -> None:
        if compaction:
            self.compact()
        for part in parts:
            if part.type == "tool":
                with self.reading():
                    self._tool(part)

    def _tool(self, part: Part) -> None:
        state = unpack(part.state)
        output = text_of(state.get("output") or state.get("error"))
        if part.tool == "skill" and state.get("status") == "completed":
            self.add(blocks.SKILL + state["input"]["name"], "controllable", output)
        else:
            self.call_tool("", part.tool, state.get("input"))
            self.add_tool_output("", output)


def blocks_used_in(parts: list[Part]) -> list[str]:
    """Return the skills that a sub-agent's answer uses, and the tools that may be an MCP server's.

    OpenCode names such a tool `<server>_<tool>`, and only a recorded launch knows the servers.
    """
    used = []
    for part in parts:
        if part.type == "tool":
            used += [blocks.TOOL + part.tool] if "_" in part.tool else []
            with suppress(*ODD_RECORD):
                used += blocks_used_by(part.tool, unpack(part.state).get("input"))
    return used
