"""The context blocks in a Codex rollout."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from agentteam.core import limits
from agentteam.core.decoding import decode_json
from agentteam.core.model import blocks
from agentteam.runtimes.logs.context import (
    Context,
    blocks_used_by,
    mcp_block_of,
    named_block,
    text_of,
)
from agentteam.runtimes.logs.fields import ODD_RECORD, unpack
from agentteam.runtimes.logs.jsonl import open_log
from agentteam.runtimes.logs.timeline import listing_entries

from .records import DECODER, HistoryBase, Line, Payload
from .spec import SPEC

_PROJECT_DOC = "--- project-doc ---"
_DEEPEST_FORK = 32
# A listing names each skill's file in full, or under an alias such as `r0` for its root folder.
_BUILT_IN_ROOT = re.compile(r"`[a-z](\d+)` = `[^`]*[/\\]\.system`")
_SELECTED_SKILL = re.compile(rb"<skill>\\n<name>([^<]+)</name>")
# Older releases do not label a message's parts, but start each kind in a fixed way.
_KINDS_BY_START = {
    "# AGENTS.md instructions": "agents_md.instructions",
    "<user_instructions>": "agents_md.instructions",
    "<skills_instructions>": "host_skills.instructions",
    "<skill>": "skills.selected_skill_instructions",
    "<environment_context>": "note",
    "<turn_aborted>": "note",
    "<subagent_notification>": "note",
}
_history = msgspec.json.Decoder(list[Payload], strict=False)


class CodexContext(Context):
    """Follows the context of a root thread."""

    def follow(self, line: Line, turn: str) -> None:
        if (payload := line.payload) is None:
            return
        with self.reading():
            if line.type == "response_item":
                self._item(payload, turn)
            elif line.type == "session_meta" and "system" not in self.state.preamble:
                if text := text_of(unpack(payload.base_instructions)):
                    self._system(text)
            elif line.type == "compacted":
                self.compact()
                self.state.preamble.pop("tools", None)
                if payload.replacement_history:
                    for item in decode_json(_history, bytes(payload.replacement_history)):
                        self._item(item, None)
            else:
                self.state.used += blocks_used_in(payload)

    def inherit(self, path: str, base: HistoryBase, depth: int = 0) -> None:
        """Take a fork's starting context from its parent's log, since the fork copies nothing."""
        parent = _find_rollout(path, base.thread_id) if depth < _DEEPEST_FORK else None
        if parent is None:
            self.state.doubtful = True
            return
        with open_log(parent) as file:
            while text := file.readline(limits.LOG_LINE_BYTES):
                try:
                    line = decode_json(DECODER, text)
                except ValueError:
                    continue  # it is flagged when the parent's log is read
                if (line.ordinal or 0) >= (base.end_ordinal_exclusive or 0):
                    break
                if line.payload and line.payload.history_base:
                    self.inherit(parent, line.payload.history_base, depth + 1)
                self.follow(line, "")
        self.detail_of_call("", "", "")  # these blocks entered the parent's context, not the fork's

    def _system(self, text: str) -> None:
        self.set_preamble("system", [self.block(blocks.SYSTEM_PROMPT, "runtime", text)])

    def _item(self, item: Payload, turn: str | None) -> None:
        """Add one item to the context. `turn` is None for an item that a compaction kept."""
        kind = item.type or ""
        if kind == "message":
            self._message(item, turn)
        elif kind == "additional_tools":
            self.set_preamble("tools", self.tool_definitions(unpack(item.tools)))
        elif kind.endswith("_call") and item.call_id:
            self.call_tool(
                unpack(item.call_id), tool_name(item), unpack(item.arguments or item.input)
            )
        elif kind.endswith("_call_output"):
            self.add_tool_output(unpack(item.call_id), text_of(unpack(item.output)))

    def _message(self, message: Payload, turn: str | None) -> None:
        if unpack(message.role) == "assistant":
            return
        prompts, attached = [], False
        for kind, text, part in labelled_parts(message):
            if kind.startswith("user."):
                prompts.append(text)
                attached |= part.get("type") != "input_text"
            else:
                self._part(kind, text)
        if prompts and turn is None:
            self.add(blocks.TASK, "required_payload", "".join(prompts))
        elif prompts and turn is not None:
            self.add_task(turn, "".join(prompts), attached=attached)

    def _part(self, kind: str, text: str) -> None:
        if kind == "model.base_instructions":
            self._system(text)
        elif kind == "agents_md.instructions":
            self._instructions(text)
        elif kind == "host_skills.instructions":
            self.add(blocks.SKILLS_LISTING, "controllable", text)
            listing = text.partition("### Available skills")[2].partition("\n### ")[0]
            self.list_skills(listing, built_in=built_in_skills(text))
        elif kind == "skills.selected_skill_instructions":
            self.add(blocks.SKILL + selected_skill(text), "controllable", text)
        elif kind == "tools.deferred_namespaces":
            for server, entry in deferred_namespaces(text):
                self.add(
                    server or blocks.SYSTEM_TOOLS, "controllable" if server else "runtime", entry
                )
        elif kind != "compaction.summary":
            self.add(blocks.SYSTEM_NOTES, "runtime", text)

    def _instructions(self, text: str) -> None:
        user, project, skills = split_instructions(text)
        self.add(blocks.USER_INSTRUCTIONS, "controllable", user)
        self.add(blocks.PROJECT_INSTRUCTIONS, "controllable", project)
        self._part("host_skills.instructions", skills)


def blocks_used_in(item: Payload) -> list[str]:
    """Return the skills and MCP servers that a tool call, an event or a message uses."""
    with suppress(*ODD_RECORD):
        if arguments := item.arguments or item.input:
            return blocks_used_by(unpack(item.namespace) or unpack(item.name), unpack(arguments))
        if item.type == "mcp_tool_call_end":
            return named_block(blocks.MCP, unpack(item.invocation)["server"])
        if item.type == "item_completed" and b"McpToolCall" in bytes(item.item)[:40]:
            return named_block(blocks.MCP, unpack(item.item)["server"])
        if item.type == "message" and (selected := _SELECTED_SKILL.search(item.content, 0, 200)):
            return named_block(blocks.SKILL, selected[1].decode())
    return []


def built_in_skills(text: str) -> set[str]:
    """Return the skills of a listing that ship with Codex, which keeps them under `.system`."""
    places = ["/.system/", "\\.system\\", *(f" r{n}/" for n in _BUILT_IN_ROOT.findall(text))]
    listing = text.partition("### Available skills")[2].partition("\n### ")[0]
    return {name for name, entry in listing_entries(listing) if any(p in entry for p in places)}


def split_instructions(text: str) -> tuple[str, str, str]:
    """Split the AGENTS.md message into the user's file, the project's, and the skills listing.

    The message names no paths. Only older releases append the listing to it.
    """
    heading, tag, rest = text.partition("<INSTRUCTIONS>")
    body, skills = rest.rpartition("</INSTRUCTIONS>")[0] if tag else text, ""
    if (listed := body.rfind("\n### Available skills")) >= 0:
        start = max(body.rfind("\n## ", 0, listed), 0)
        if body[start:].lstrip().startswith("## Skills"):
            body, skills = body[:start], body[start:]
    user, divider, project = body.partition(_PROJECT_DOC)
    if not tag or (not divider and " for " in heading):
        user, project = "", body
    return user.strip(), project.strip(), skills.strip()


def tool_name(call: Payload) -> str:
    """Return the name of a call's tool. An MCP server's is `mcp__server__tool`."""
    namespace, name = unpack(call.namespace) or "", unpack(call.name) or call.type or ""
    prefix = f"{namespace.removesuffix('__')}__" if mcp_block_of(namespace) else ""
    return prefix + name


def selected_skill(text: str) -> str:
    """Return the name of the skill whose instructions a message holds."""
    return name[1] if (name := re.search(r"<name>(.*?)</name>", text)) else "unknown"


def deferred_namespaces(text: str) -> Iterator[tuple[str, str]]:
    """Yield each entry of a listing of namespaces, after its MCP server's block or ""."""
    for entry in re.split(r"\n(?=- \w+:|</tools>)", text):
        yield mcp_block_of(entry.removeprefix("- ").partition(":")[0]) or "", entry


def labelled_parts(message: Payload) -> Iterator[tuple[str, str, Any]]:
    """Yield each part of a message, after its label and its text."""
    role = unpack(message.role)
    labels = (unpack(message.labels) or {}).get("content_item_kinds") or ()
    for index, part in enumerate(unpack(message.content)):
        text = text_of(part)
        yield labels[index] if index < len(labels) else _kind_of_text(text, role), text, part


def _kind_of_text(text: str, role: Any) -> str:
    """Return the label that newer releases would give this part of a message."""
    unlabelled = "user.text" if role == "user" else "note"
    return next((k for start, k in _KINDS_BY_START.items() if text.startswith(start)), unlabelled)


def _find_rollout(sibling: str, thread: str) -> str | None:
    root = sibling
    while root != "/" and os.path.basename(root) not in SPEC.log_folders:
        root = os.path.dirname(root)
    root, name = glob.escape(os.path.dirname(root)), f"rollout-*-{glob.escape(thread)}.jsonl*"
    found = glob.glob(f"{root}/sessions/*/*/*/{name}") + glob.glob(
        f"{root}/archived_sessions/{name}"
    )
    return min(found, key=lambda path: path.endswith(".zst"), default=None)
