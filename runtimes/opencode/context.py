"""The context blocks in OpenCode's store. The rest are known only to a recorded launch."""

from agentteam.core.model import blocks
from agentteam.runtimes.logs.context import Context, text_of
from agentteam.runtimes.logs.fields import unpack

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
            self.call_tool("", part.tool)
            self.add_tool_output("", output)
