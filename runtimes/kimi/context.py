"""The context blocks in a Kimi wire log."""

import os
import re
from typing import Any

from agentteam.core.model import blocks
from agentteam.runtimes.logs.context import Context, text_of
from agentteam.runtimes.logs.fields import unpack

from .records import Line

_INSTRUCTIONS = re.compile(r"<!-- From: (.*?) -->\n(.*?)(?=\n+<!-- From: |\n`{7}|\Z)", re.DOTALL)
_SKILLS = re.compile(r"^## Available skills\n.*?(?=^#{1,2} |\Z)", re.DOTALL | re.MULTILINE)
_USER_FOLDERS = (".kimi-code", ".kimi", ".agents")


class KimiContext(Context):
    """Follows the context of a session's main agent."""

    def follow(self, line: Line, turn: str) -> None:
        with self.reading():
            if (event := line.event) is not None:
                if event.type == "tool.call":
                    self.call_tool(event.tool_call_id, event.name, unpack(event.args))
                elif event.type == "tool.result":
                    output = unpack(event.result).get("output")
                    self.add_tool_output(event.tool_call_id, text_of(output))
            elif line.system_prompt:
                self._system(unpack(line.system_prompt))
            elif line.type == "llm.tools_snapshot":
                self.set_preamble("tools", self.tool_definitions(unpack(line.tools)))
            elif line.type == "context.append_message":
                self._message(unpack(line.message), turn)
            elif line.type in ("context.apply_compaction", "context.clear"):
                self.compact()

    def _system(self, prompt: str) -> None:
        prompt, files, listing = split_system_prompt(prompt)
        parts = []
        for path, text, personal in files:
            id = blocks.USER_INSTRUCTIONS if personal else self.instruction_id(path)
            parts.append(self.block(id, "controllable", text))
        if listing:
            parts.append(self.block(blocks.SKILLS_LISTING, "controllable", listing))
            for section, is_own in skill_sections(listing):
                if is_own:
                    self.list_skills(section)
        self.set_preamble("system", [self.block(blocks.SYSTEM_PROMPT, "runtime", prompt), *parts])

    def _message(self, message: dict[str, Any], turn: str) -> None:
        origin, content = message.get("origin") or {}, message["content"]
        kind, text = origin.get("kind"), text_of(content)
        if kind == "user":
            self.add_task(turn, text, attached=any(part["type"] != "text" for part in content))
        elif kind == "skill_activation":
            self.add(blocks.SKILL + origin["skillName"], "controllable", text)
        elif kind == "injection":
            self.add(blocks.SYSTEM_NOTES, "runtime", text)


def skill_sections(listing: str) -> list[tuple[str, bool]]:
    """Cut a skills listing into its sections, each with whether it lists the user's own skills."""
    sections = re.split(r"^(?=### )", listing, flags=re.MULTILINE)
    return [(text, not text.startswith(("### Built-in", "### Skill roots"))) for text in sections]


def split_system_prompt(prompt: str) -> tuple[str, list[tuple[str, str, bool]], str]:
    """Split a system prompt into Kimi's own text, the instruction files, and the skills listing.

    Each file is its path, its text, and whether it is the user's own and not a project's.
    """
    files = [
        (path, text, os.path.basename(os.path.dirname(path)) in _USER_FOLDERS)
        for path, text in _INSTRUCTIONS.findall(prompt)
    ]
    rest = _INSTRUCTIONS.sub("", prompt)
    if listing := _SKILLS.search(rest):
        return rest.replace(listing[0], ""), files, listing[0]
    return rest, files, ""
