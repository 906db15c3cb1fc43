"""Following what a session's context holds, call by call. Text is measured and dropped."""

import json
import os
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from msgspec import Struct

from agentteam.core import limits
from agentteam.core.home.keys import Key
from agentteam.core.model import blocks
from agentteam.core.model.blocks import Block, PartClass, estimate_tokens
from agentteam.core.model.observation import Detail
from agentteam.runtimes.registry import INSTRUCTION_FILES

from .fields import ODD_RECORD

_SKILL_LINE = re.compile(r"- [a-z0-9][a-z0-9._:-]{0,63}: ")
_SKILL_FILE = re.compile(rb"skills/(?:[\w.-]+/){0,8}?([\w.:-]{1,64})/SKILL\.md")
_OPEN_TOOL_CALLS = 256


class ContextState(Struct, kw_only=True, omit_defaults=True):
    """The blocks in a context, as stored between reads."""

    # The system prompt and tool definitions are replaced whole; messages pile up.
    preamble: dict[str, list[Block]] = {}
    sent_preamble: list[Block] = []
    messages: dict[str, Block] = {}
    tool_output: dict[str, int] = {}
    entered: dict[str, Block] = {}
    used: list[str] = []
    tasks: dict[str, list[str]] = {}  # by turn
    tool_names: dict[str, str] = {}  # by the id of a call that has no result yet
    project_folder: str | None = None  # of the file that is `instructions.project`
    compacted: bool = False
    doubtful: bool = False  # a record about the context could not be understood


class Context:
    """Tracks the blocks in one conversation's context. Each runtime subclasses it."""

    def __init__(self, state: ContextState, key: Key) -> None:
        self.state, self._key = state, key
        self._held: tuple[Block, ...] | None = None

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Guard the reading of one record: an odd shape makes exposure `limited`, not usage."""
        try:
            yield
        except ODD_RECORD:
            self.state.doubtful = True

    def block(self, id: str, kind: PartClass, text: str) -> Block:
        """Measure a text. A controllable block also gets a keyed fingerprint of its content."""
        content = self._key.fingerprint(text) if kind == "controllable" else ""
        return Block(id[: limits.LABEL_CHARACTERS], kind, estimate_tokens(text), content)

    def set_preamble(self, section: str, parts: Iterable[Block]) -> None:
        """Replace the `system` or the `tools` section."""
        self.state.preamble[section] = list(self._joined(parts).values())
        self._held = None

    def add(self, id: str, kind: PartClass, text: str) -> None:
        """Add a message, which stays in the context until a compaction."""
        if text:
            block = self.block(id, kind, text)
            self._join(self.state.messages, block)
            self._join(self.state.entered, block)
            self._held = None

    def add_task(self, turn: str, text: str, *, attached: bool) -> None:
        """Add the operator's prompt. A prompt with an attachment has no fingerprint."""
        self.add(blocks.TASK, "required_payload", text)
        identity = blocks.TASK_UNAVAILABLE if attached else self._key.fingerprint(text)
        self.state.tasks.setdefault(turn, []).append(identity)

    def list_skills(self, listing: str, names: Container[str] | None = None) -> None:
        """Record each `- name: description` line, so that an unused skill can be named.

        A description can have such lines too, and its words must not be stored as names. Where
        the log does not give the `names`, only what is spelled like a name counts.
        """
        for line in listing.splitlines():
            name = line[2:].split(": ")[0]
            named = _SKILL_LINE.match(line) if names is None else name in names
            if line.startswith("- ") and named:
                self.list_skill(name, line)

    def list_skill(self, name: str, entry: str) -> None:
        """Record one skill's entry in the listing."""
        listed = self.block(blocks.SKILL + name, "listed", entry)
        self.state.entered[f"listed {listed.id}"] = listed

    def instruction_id(self, path: str) -> str:
        """Return an instruction file's block id, which never holds a path.

        The first main file is the project's. Others get a keyed hash of their relative path.
        """
        folder, name = os.path.split(path)
        if self.state.project_folder is None and name in INSTRUCTION_FILES:
            self.state.project_folder = folder
        relative = os.path.relpath(path, self.state.project_folder or folder)
        if relative in INSTRUCTION_FILES:
            return blocks.PROJECT_INSTRUCTIONS
        return f"{blocks.PROJECT_INSTRUCTIONS}.{self._key.digest(relative)[:8]}"

    def tool_definitions(self, tools: Iterable[Mapping[str, Any]]) -> Iterator[Block]:
        for tool in tools:
            text = json.dumps(tool, ensure_ascii=False, separators=(",", ":"))
            if server := mcp_block_of(tool.get("name", "")):
                yield self.block(server, "controllable", text)
            else:
                yield self.block(blocks.SYSTEM_TOOLS, "runtime", text)

    def call_tool(self, call_id: str, name: str) -> None:
        names = self.state.tool_names
        names[call_id] = name
        if len(names) > _OPEN_TOOL_CALLS:
            del names[next(iter(names))]
        if server := mcp_block_of(name):
            self.state.used.append(server)

    def add_tool_output(self, call_id: str, text: str) -> None:
        name = self.state.tool_names.pop(call_id, "unknown")
        block = self.block(blocks.TOOL + name, "conversation", text)
        sizes = self.state.tool_output
        sizes[block.id] = sizes.get(block.id, 0) + block.size
        self._join(self.state.entered, block)

    def compact(self) -> None:
        self.state.messages, self.state.tool_output, self._held = {}, {}, None
        self.state.compacted = True

    def detail_of_call(self, version: str, turn: str) -> Detail:
        """Return what the next root call carries, and what is new since the call before."""
        state = self.state
        if self._held is None:
            preamble = [block for section in state.preamble.values() for block in section]
            for block in set(preamble).difference(state.sent_preamble):
                self._join(state.entered, block)
            state.sent_preamble = preamble
            self._held = tuple(self._joined([*preamble, *state.messages.values()]).values())
        detail = Detail(
            version,
            self._held,
            dict(state.tool_output),
            "system" in state.preamble and "tools" in state.preamble and not state.doubtful,
            tuple(state.entered.values()),
            tuple(state.used),
            tuple(state.tasks.pop(turn, ())),
            state.compacted,
        )
        state.entered, state.used, state.compacted = {}, [], False
        while len(state.tasks) > 8:  # prompts that never led to a call
            del state.tasks[next(iter(state.tasks))]
        return detail

    def _joined(self, parts: Iterable[Block]) -> dict[str, Block]:
        whole: dict[str, Block] = {}
        for part in parts:
            self._join(whole, part)
        return whole

    def _join(self, whole: dict[str, Block], part: Block) -> None:
        if part.id not in whole and len(whole) >= limits.BLOCKS_PER_CONTEXT:
            self.state.doubtful = True
        elif (rest := whole.get(part.id)) is None:
            whole[part.id] = part
        else:
            content = part.content and self._key.fingerprint(rest.content + part.content)
            whole[part.id] = Block(part.id, part.kind, rest.size + part.size, content)


def mcp_block_of(tool_name: str) -> str | None:
    """Return the block `mcp.server` for `mcp__server__tool` or `mcp__server`, else None."""
    return blocks.MCP + tool_name.split("__")[1] if tool_name.startswith("mcp__") else None


def blocks_used_by(tool: str, arguments: object) -> list[str]:
    """Return the MCP server or the skill that a tool call uses."""
    if server := mcp_block_of(tool):
        return [server]
    if tool == "Skill" and isinstance(arguments, dict):
        name = arguments.get("skill") or arguments.get("command")
        if isinstance(name, str) and _SKILL_LINE.fullmatch(f"- {name}: "):
            return [blocks.SKILL + name]
    return []


def skills_read_by(command: bytes) -> list[str]:
    """Return the skills whose `SKILL.md` a command names. Reading that file uses the skill."""
    return [blocks.SKILL + name.decode() for name in _SKILL_FILE.findall(command)]


def text_of(content: Any) -> str:
    """Return the text of a message or tool result: a string, or a list of typed parts."""
    if isinstance(content, list):
        return "".join(text_of(part) for part in content)
    if isinstance(content, dict):
        return text_of(content.get("text") or content.get("content"))
    return content if isinstance(content, str) else ""
