"""Following what a session's context holds, call by call. Text is measured and dropped."""

import json
import os
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

from msgspec import Struct

from agentteam.core import estimator, limits
from agentteam.core.estimator import ClassCounts, add_counts, count_classes, tokens_of
from agentteam.core.home.keys import Key
from agentteam.core.model import blocks
from agentteam.core.model.blocks import Block, PartClass
from agentteam.core.model.observation import Detail
from agentteam.runtimes.registry import INSTRUCTION_FILES

from .fields import ODD_RECORD

_SKILL_LINE = re.compile(r"- [a-z0-9][A-Za-z0-9._:-]{0,63}: ")
_NAME = re.compile(r"[\w.:@-]{1,64}")
# The name is stored, so a folder counts only below one called `skills`.
_SKILL_FILE = re.compile(rf"skills[/\\]+(?:[\w.-]+[/\\]+){{0,8}}?({_NAME.pattern})[/\\]+SKILL\.md")
_OPEN_TOOL_CALLS = 256


class Measured(Struct, frozen=True, array_like=True, gc=False):
    """A block's character counts. Its size needs the model, which a log names only later."""

    id: str
    kind: PartClass
    counts: ClassCounts
    content: str = ""

    def sized_for(self, model: str) -> Block:
        size = tokens_of(self.counts, model)
        return Block(self.id, self.kind, size, self.content, False, estimator.LABEL)


class ContextState(Struct, kw_only=True, omit_defaults=True):
    """The blocks in a context, as stored between reads."""

    # The system prompt and tool definitions are replaced whole; messages pile up.
    preamble: dict[str, list[Measured]] = {}
    sent_preamble: list[Measured] = []
    messages: dict[str, Measured] = {}
    tool_output: dict[str, ClassCounts] = {}
    entered: dict[str, Measured] = {}
    used: list[str] = []
    tasks: dict[str, list[str]] = {}  # by turn
    tool_names: dict[str, str] = {}  # by the id of a call that has no result yet
    # Keyed hashes of the folder of `instructions.project`, and then of each folder above it.
    project_folders: list[str] = []
    compacted: bool = False
    doubtful: bool = False  # a record about the context could not be understood


class Context:
    """Tracks the blocks in one conversation's context. Each runtime subclasses it."""

    def __init__(self, state: ContextState, key: Key) -> None:
        self.state, self._key = state, key
        self._held: tuple[Block, ...] | None = None
        self._model = ""  # for which `_held` is sized

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Catch a record of an odd shape. It makes exposure `limited`, and usage stays exact."""
        try:
            yield
        except ODD_RECORD:
            self.state.doubtful = True

    def block(self, id: str, kind: PartClass, text: str) -> Measured:
        """Measure a text. A controllable block also gets a keyed fingerprint of its content."""
        content = self._key.fingerprint(text) if kind == "controllable" else ""
        return Measured(id[: limits.LABEL_CHARACTERS], kind, count_classes(text), content)

    def set_preamble(self, section: str, parts: Iterable[Measured]) -> None:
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

    def list_skills(
        self, listing: str, names: Container[str] | None = None, built_in: Container[str] = ()
    ) -> None:
        """Record the user's own `- name: description` lines, so that an unused skill can be named.

        A description can have such lines too, and its words must not be stored as names. Where
        the log does not give the `names`, only what is spelled like a name counts.
        """
        for line in listing.splitlines():
            name = line[2:].split(": ")[0]
            named = _SKILL_LINE.match(line) if names is None else name in names
            if line.startswith("- ") and named and name not in built_in:
                self.list_skill(name, line)

    def list_skill(self, name: str, entry: str) -> None:
        """Record the listing's entry for one of the user's own skills."""
        listed = self.block(blocks.SKILL + name, "listed", entry)
        self.state.entered[f"listed {listed.id}"] = listed

    def instruction_id(self, path: str) -> str:
        """Return an instruction file's block id, which never holds a path.

        The first main file is the project's. Others get a keyed hash of their relative path.
        """
        folder, name = os.path.split(path)
        if name in INSTRUCTION_FILES:
            self.note_project_folder(folder)
        relative = self._relative(PurePath(os.path.abspath(path)))
        if relative in INSTRUCTION_FILES:
            return blocks.PROJECT_INSTRUCTIONS
        return f"{blocks.PROJECT_INSTRUCTIONS}.{self._key.digest(relative)[:8]}"

    def note_project_folder(self, folder: str) -> None:
        """Remember the first folder that this is called with, without storing its path."""
        if not self.state.project_folders:
            path = PurePath(os.path.abspath(folder))
            self.state.project_folders = [self._key.digest(str(f)) for f in (path, *path.parents)]

    def _relative(self, path: PurePath) -> str:
        """Return a file's path from the project's folder, or its name if that is not known."""
        known = self.state.project_folders
        for folder in path.parents:
            if (digest := self._key.digest(str(folder))) in known:
                return "../" * known.index(digest) + str(path.relative_to(folder))
        return path.name

    def tool_definitions(self, tools: Iterable[Mapping[str, Any]]) -> Iterator[Measured]:
        for tool in tools:
            text = json.dumps(tool, ensure_ascii=False, separators=(",", ":"))
            if server := mcp_block_of(tool.get("name", "")):
                yield self.block(server, "controllable", text)
            else:
                yield self.block(blocks.SYSTEM_TOOLS, "runtime", text)

    def call_tool(self, call_id: str, name: str, arguments: object = None) -> None:
        """Note a tool call, so that its output can be named, and note what the call uses."""
        names = self.state.tool_names
        names[call_id] = name
        if len(names) > _OPEN_TOOL_CALLS:
            del names[next(iter(names))]
        self.state.used += blocks_used_by(name, arguments)

    def add_tool_output(self, call_id: str, text: str) -> None:
        name = self.state.tool_names.pop(call_id, "unknown")
        block = self.block(blocks.TOOL + name, "conversation", text)
        outputs = self.state.tool_output
        before = outputs.get(block.id)
        outputs[block.id] = add_counts(before, block.counts) if before else block.counts
        self._join(self.state.entered, block)

    def compact(self) -> None:
        self.state.messages, self.state.tool_output, self._held = {}, {}, None
        self.state.compacted = True

    def detail_of_call(self, version: str, turn: str, model: str) -> Detail:
        """Return what the next root call carries and what is new in it, sized for its model."""
        state = self.state
        if self._held is None or model != self._model:
            preamble = [block for section in state.preamble.values() for block in section]
            for block in set(preamble).difference(state.sent_preamble):
                self._join(state.entered, block)
            state.sent_preamble = preamble
            held = self._joined([*preamble, *state.messages.values()]).values()
            self._held, self._model = tuple(block.sized_for(model) for block in held), model
        detail = Detail(
            version,
            self._held,
            {id: tokens_of(counts, model) for id, counts in state.tool_output.items()},
            "system" in state.preamble and "tools" in state.preamble and not state.doubtful,
            tuple([block.sized_for(model) for block in state.entered.values()]),
            tuple(state.used),
            tuple(state.tasks.pop(turn, ())),
            state.compacted,
            estimator=estimator.LABEL,
        )
        state.entered, state.used, state.compacted = {}, [], False
        while len(state.tasks) > 8:  # prompts that never led to a call
            del state.tasks[next(iter(state.tasks))]
        return detail

    def _joined(self, parts: Iterable[Measured]) -> dict[str, Measured]:
        whole: dict[str, Measured] = {}
        for part in parts:
            self._join(whole, part)
        return whole

    def _join(self, whole: dict[str, Measured], part: Measured) -> None:
        if part.id not in whole and len(whole) >= limits.BLOCKS_PER_CONTEXT:
            self.state.doubtful = True
        elif (rest := whole.get(part.id)) is None:
            whole[part.id] = part
        else:
            content = part.content and self._key.fingerprint(rest.content + part.content)
            counts = add_counts(rest.counts, part.counts)
            whole[part.id] = Measured(part.id, part.kind, counts, content)


def mcp_block_of(tool_name: str) -> str | None:
    """Return the block `mcp.server` for `mcp__server__tool` or `mcp__server`, else None."""
    return blocks.MCP + tool_name.split("__")[1] if tool_name.startswith("mcp__") else None


def blocks_used_by(tool: str, arguments: object) -> list[str]:
    """Return the MCP server and the skills that a tool call uses. `arguments` may be JSON text."""
    named = arguments if isinstance(arguments, dict) else {}
    used = [skill for text in _strings_in(arguments) for skill in skills_read_by(text)]
    if server := mcp_block_of(tool):
        used.append(server)
    elif tool in ("Skill", "skill"):
        name = named.get("skill") or named.get("command") or named.get("name")
        used += named_block(blocks.SKILL, name)
    elif tool == "SlashCommand":
        used += named_block(blocks.SKILL, str(named.get("command")).lstrip("/").partition(" ")[0])
    elif tool.endswith("McpResourceTool"):
        used += named_block(blocks.MCP, str(named.get("server") or "").replace(" ", "_"))
    return used


def named_block(prefix: str, name: object) -> list[str]:
    """Return the block of a skill or server. Text that is not spelled like a name has none."""
    return [prefix + name] if isinstance(name, str) and _NAME.fullmatch(name) else []


def skills_read_by(command: str) -> list[str]:
    """Return the skills whose `SKILL.md` a command names. Reading that file uses the skill."""
    if "SKILL.md" not in command:
        return []
    return [blocks.SKILL + name for name in _SKILL_FILE.findall(command)]


def _strings_in(arguments: object) -> list[str]:
    values = arguments.values() if isinstance(arguments, dict) else [arguments]
    return [value for value in values if isinstance(value, str)]


def text_of(content: Any) -> str:
    """Return the text of a message or tool result: a string, or a list of typed parts."""
    if isinstance(content, list):
        return "".join(text_of(part) for part in content)
    if isinstance(content, dict):
        return text_of(content.get("text") or content.get("content"))
    return content if isinstance(content, str) else ""
