"""Sorts the content of Claude Code's messages and attachments into the parts of a timeline."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Raw, Struct

from agentteam.core.decoding import decode_json
from agentteam.core.model import blocks
from agentteam.core.model.offers import BUILT_IN_SERVERS, CLAUDE_AGENTS, CLAUDE_SKILLS
from agentteam.core.model.timeline import (
    AGENT,
    MODEL_TEXT,
    MODEL_THINKING,
    SUMMARY,
    Conversation,
    Item,
)
from agentteam.runtimes.logs.context import mcp_block_of, text_of
from agentteam.runtimes.logs.fields import ABSENT
from agentteam.runtimes.logs.timeline import (
    ConversationBuilder,
    json_text,
    listing_entries,
    one_line,
    text_and_attachments,
)

from .context import FILE_IDS, INJECTED, SKILL_BODY, server_block, skill_of_body
from .records import Line

# Thinking is logged as a summary, but its signature holds all of it, encrypted.
_SIGNATURE_OVERHEAD, _SIGNATURE_PER_TOKEN = 250, 5
_SLASH_COMMAND = re.compile(r"<command-name>/?([^<]+)</command-name>")
_NOT_TYPED = (*INJECTED, "<bash-std", "<user-prompt-submit-hook>", "Caveat: ")
_ATTACHED_FILES = ("file", "directory", "selected_lines_in_ide", "mcp_resource")
# Attachments that are the runtime's own records, and are never sent.
_UNSENT = ("command_permissions", "hook_success", "hook_cancelled", "hook_non_blocking_error")


class _Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    thinking: str = ""
    signature: Raw = ABSENT
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = None


_content: msgspec.json.Decoder[str | list[_Block]] = msgspec.json.Decoder(str | list[_Block])


class ClaudeConversation(ConversationBuilder):
    """Builds the conversation of a session's root, or of one sub-agent."""

    def __init__(self, conversation: Conversation) -> None:
        super().__init__(conversation, "claude")
        self.last_input_stamp: object = None
        self.steps_by_message: dict[str, int] = {}
        self.subagents: dict[str, tuple[str, str]] = {}  # type and description, by tool call
        self._shapes: dict[str, tuple[list[Item], list[Item]]] = {}
        self._command = ""  # a slash command, whose text the next line may hold
        self._logs_attachments = False
        self._loaded_tools: dict[str, Item] = {}

    def note_skill(self, skill: str) -> None:
        self.conversation.used.add(blocks.SKILL + skill)

    def add_answer(self, message_id: str, content: Raw, last: int | None, ref: str) -> int | None:
        """Add one line of a response to its call's step. Returns that step's index."""
        index = self.steps_by_message.get(message_id, last)
        step = self.upcoming if index is None else self.conversation.steps[index]
        for block in _blocks_of(content):
            if block.type == "text":
                self.add_reply(step, MODEL_TEXT, block.text, ref)
            elif block.type.endswith("thinking"):
                whole = (len(block.signature) - _SIGNATURE_OVERHEAD) / _SIGNATURE_PER_TOKEN
                self.add_reply(step, MODEL_THINKING, block.thinking, ref, whole)
            elif block.type.endswith("tool_use"):
                self.add_tool_call(step, block.id, block.name, block.input, ref=ref)
                self._note_arguments(block)
            elif block.tool_use_id:  # the result of a tool that the provider ran
                self.add_tool_result(block.tool_use_id, json_text(block.content))
        return index

    def _note_arguments(self, call: _Block) -> None:
        arguments = call.input if isinstance(call.input, dict) else {}
        if call.name in ("Skill", "SlashCommand"):
            self._command = str(arguments.get("skill") or arguments.get("command")).lstrip("/")
            self.note_skill(self._command.partition(" ")[0])
        elif call.name in ("Task", "Agent"):
            kind = str(arguments.get("subagent_type") or "general-purpose")
            self.subagents[call.id] = kind, one_line(str(arguments.get("description") or ""))
        elif call.name.endswith("McpResourceTool") and arguments.get("server"):
            self.conversation.used.add(server_block(str(arguments["server"])))

    def add_user_line(self, line: Line, content: Raw) -> None:
        typed, attachments = [], 0
        for block in _blocks_of(content):
            if block.type == "tool_result":
                self.add_tool_result(block.tool_use_id, self._without_references(block.content))
            elif block.type != "text":
                attachments += 1
            elif line.is_compact_summary:
                self.add(SUMMARY, block.text)
                if not self._logs_attachments:  # such as the files that a compaction reads again
                    self.add_unsized(SUMMARY)
            elif (
                line.is_meta or line.prompt_source == "system" or block.text.startswith(_NOT_TYPED)
            ):
                self._injected(block.text, is_meta=bool(line.is_meta))
            elif block.text.startswith("<ide_"):
                self.add(blocks.SYSTEM_NOTES, block.text, "from the editor")
            else:
                typed.append(block.text)
        text = "".join(typed)
        if text.startswith("<command-") and (command := _SLASH_COMMAND.search(text)):
            self._command = command[1]
            self.note_skill(command[1])
            self.add(blocks.TASK, text, f"/{command[1]}")
            self.upcoming.prompted = True
        elif text or attachments:
            self._command = ""
            self.add_prompt(text, attachments, line.uuid)

    def _injected(self, text: str, *, is_meta: bool) -> None:
        if text.startswith(SKILL_BODY):
            self.add_skill(self._command or skill_of_body(text), text)
        elif is_meta and self._command and not text.startswith(_NOT_TYPED):
            self.add_skill(self._command, text)
            self.conversation.title = self.conversation.title or f"/{self._command}"
        else:
            self.add(blocks.SYSTEM_NOTES, text)
            return
        self._command = ""

    def add_attachment(self, attachment: dict[str, Any], rendered: Any) -> None:
        """Add an attachment. Newer releases also log it as it was sent, in `rendered`."""
        kind, text = attachment["type"], text_of(rendered)
        self._logs_attachments = True
        if kind == "prompt_snapshot":
            self._prompt_snapshot(attachment)
        elif kind == "deferred_tools_record":
            self._load_tools(attachment["entries"])
        elif kind == "queued_command" and attachment.get("commandMode") == "prompt":
            self.add_prompt(*text_and_attachments(attachment["prompt"]))
        elif (named := self._add_named(kind, attachment)) is not None:
            # What the runtime wraps round the named parts is its own.
            self.add(blocks.SYSTEM_NOTES, text[: max(len(text) - named, 0)])
        elif text or kind not in _UNSENT:
            text = text or _strings_in({**attachment, "type": ""})
            name = attachment.get("filename") or attachment.get("hookName") or ""
            part = blocks.HOOK_OUTPUT if kind.startswith("hook_") else blocks.SYSTEM_NOTES
            self.add(blocks.TASK if kind in _ATTACHED_FILES else part, text, str(name))

    def _add_named(self, kind: str, attachment: dict[str, Any]) -> int | None:
        """Add the parts that the user can change. Returns their length, or None if it has none."""
        pieces: list[tuple[str, str, str, str]]  # the part, text, name and what it offers
        if kind in ("instructions", "nested_memory"):
            files = attachment["files"] if kind == "instructions" else [attachment["content"]]
            project = blocks.PROJECT_INSTRUCTIONS
            pieces = [
                (FILE_IDS.get(file.get("type"), project), file["content"], file["path"], "")
                for file in files
            ]
        elif kind == "skill_listing":
            pieces = [
                (blocks.SKILLS_LISTING, entry, name, _own(blocks.SKILL, name, CLAUDE_SKILLS))
                for name, entry in listing_entries(attachment["content"], attachment.get("names"))
            ]
        elif kind == "agent_listing_delta":
            built_in = attachment.get("builtInTypes", CLAUDE_AGENTS)
            pieces = [
                (blocks.AGENTS_LISTING, entry, name, _own(AGENT, name, built_in))
                for name, entry in zip(
                    attachment["addedTypes"], attachment["addedLines"], strict=True
                )
            ]
        elif kind == "invoked_skills":
            skills = attachment["skills"]
            pieces = [(blocks.SKILL + s["name"], s["content"], s["name"], "") for s in skills]
        elif kind == "mcp_instructions_delta":
            servers = map(server_block, attachment["addedNames"])
            pieces = [
                (server, text, "", _own("", server, BUILT_IN_SERVERS))
                for server, text in zip(servers, attachment["addedBlocks"], strict=True)
            ]
        elif kind == "deferred_tools_delta":
            names: dict[str, str] = {}
            for name in attachment["addedNames"]:
                server = mcp_block_of(name) or ""
                names[server] = f"{names.get(server, '')}{name}\n"
            pieces = [
                (server or blocks.SYSTEM_TOOLS, text, "", _own("", server, BUILT_IN_SERVERS))
                for server, text in names.items()
            ]
        else:
            return None
        for part, text, name, offers in pieces:
            self.add(part, text, name, offers=offers)
        return sum(len(piece[1]) for piece in pieces)

    def _without_references(self, content: Any) -> Any:
        """Return a tool result without the deferred tools that it loads, and add those."""
        if not isinstance(content, list):
            return content
        for part in content:
            if part.get("type") == "tool_reference" and part["tool_name"] not in self._loaded_tools:
                (item,) = self.tool_definitions([{"name": part["tool_name"]}])
                item.attachments = 1  # until a later line gives its definition
                self._loaded_tools[item.name] = item
                self.enter(item)
        return [part for part in content if part.get("type") != "tool_reference"]

    def _load_tools(self, definitions: list[dict[str, Any]]) -> None:
        """Add the definitions of deferred tools, which enter the context when first asked for."""
        for item in self.tool_definitions(definitions):
            if referred := self._loaded_tools.get(item.name):
                referred.size, referred.attachments = item.size, 0
            else:
                self._loaded_tools[item.name] = item
                self.enter(item)

    def compact(self, kept: Iterable[str] = ()) -> None:
        super().compact(kept)
        self._loaded_tools = {}

    def add_shape(self, name: str, shape: dict[str, Any]) -> None:
        """Note a system prompt and tools, which requests then name by their hash."""
        sent = [tool for tool in shape.get("tools") or () if not tool.get("defer_loading")]
        system = self.preamble_item(blocks.SYSTEM_PROMPT, text_of(shape["system"]))
        self._shapes[name] = [system], self.tool_definitions(sent)

    def use_shape(self, name: str) -> None:
        if shape := self._shapes.get(name):
            self.set_system(shape[0])
            self.set_tools(shape[1])

    def _prompt_snapshot(self, snapshot: dict[str, Any]) -> None:
        """Take the preamble from a snapshot, in a log that has no request shapes."""
        if self._shapes:
            return
        self.set_system(
            [self.preamble_item(blocks.SYSTEM_PROMPT, text_of(snapshot["systemPrompt"]))]
        )
        if tools := [tool.get("schema", tool) for tool in snapshot.get("tools") or ()]:
            self.set_tools(self.tool_definitions(t for t in tools if not t.get("defer_loading")))


def _blocks_of(content: Raw) -> list[_Block]:
    found = decode_json(_content, bytes(content)) if content else []
    return [_Block("text", found)] if isinstance(found, str) else found


def _own(prefix: str, name: str, built_in: Any) -> str:
    return prefix + name if name and name not in built_in else ""


def _strings_in(value: Any) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(_strings_in, value)))
    return value if isinstance(value, str) else ""
