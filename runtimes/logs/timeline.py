"""Builds a conversation's timeline from what a log shows. Text is measured, and then dropped."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from agentteam.core.estimator import base_tokens, base_tokens_by_words
from agentteam.core.model import blocks
from agentteam.core.model.observation import Observation
from agentteam.core.model.timeline import (
    AGENT,
    MODEL_TOOL_CALLS,
    Conversation,
    Item,
    Preamble,
    Purpose,
    Step,
)

from .context import mcp_block_of
from .fields import token_count
from .project import Project

_NAME_CHARACTERS = 200
_SAMPLE_CHARACTERS = 512
_UNSIZED = 10  # it may be as large as this many images
_FRAMING = 4  # base tokens that mark a message's or a tool call's start and end
# The arguments that say best what a tool call was about, in order of preference.
_SUBJECT_ARGUMENTS = (
    *("file_path", "filePath", "path", "absolute_path", "command", "cmd"),
    *("pattern", "url", "query", "description", "skill", "name"),
)
_SKILL_FILE = re.compile(r"([\w.:@-]+)[/\\]+SKILL\.md")
_SKILL_READ = re.compile(rf"[^;&|>]*?{_SKILL_FILE.pattern}[\"']?")  # and does nothing else
_WRITING_TOOL = re.compile("edit|write|patch", re.IGNORECASE)
_NO_CALL = Observation(0, 0, 0, "", "", 0, 0, "root", "none")


class ConversationBuilder:
    """Builds one conversation from its log's records, in the log's order.

    `upcoming` is the step whose call has not been seen yet. Whatever enters the context is added
    to it, and `add_call` then appends it to the conversation.
    """

    def __init__(self, conversation: Conversation, model: str = "") -> None:
        self.conversation = conversation
        self.model = model  # whose tokenizer sizes are estimated for: the latest that is known
        self.branch = ""
        self.upcoming = Step(_NO_CALL)
        self._indexes: dict[tuple[int, int], int] = {}  # of steps, by their call's key and variant
        self._open_tools: dict[str, tuple[Step, str, str]] = {}  # the step, part and name, by id
        self._early_results: dict[str, Item] = {}  # logged before their tool call, by its id

    @property
    def latest(self) -> Step:
        """The step of the last call, or the upcoming one if there is none."""
        return self.conversation.steps[-1] if self.conversation.steps else self.upcoming

    def add_call(self, call: Observation, purpose: Purpose = "reply") -> int:
        """Append the upcoming step, or revise the step that has this call. Returns its index."""
        steps, identity = self.conversation.steps, (call.key, call.variant)
        if (index := self._indexes.get(identity)) is not None:
            steps[index].call = call
            return index
        step, index = self.upcoming, len(steps)
        if step.previous is None and steps:
            step.previous = steps[-1].previous if steps[-1].purpose == "transcript" else index - 1
        step.call, step.purpose, self.model = call, purpose, call.model or self.model
        step.branch = self.branch if isinstance(self.branch, str) else ""
        step.preamble = len(self.conversation.preambles) - 1
        steps.append(step)
        self._indexes[identity], self.upcoming = index, Step(_NO_CALL)
        return index

    def add(self, part: str, text: str, name: str = "", *, offers: str = "", ref: str = "") -> None:
        """Add a message that stays in the context until a compaction."""
        if text:
            size = base_tokens_by_words(text, self.model)
            self.enter(Item(part, size, str(name)[:_NAME_CHARACTERS], 0, offers, 0, ref))

    def add_unsized(self, part: str) -> None:
        """Add something whose text the log lacks, so that only the growth measures it."""
        self.enter(Item(part, 0, attachments=_UNSIZED))

    def note_context_size(self, size: object) -> None:
        """Keep the size of the model's window, if a record has given one."""
        self.conversation.context_size = token_count(size) or self.conversation.context_size

    def add_prompt(self, text: str, attachments: int = 0, ref: str = "") -> None:
        """Add what a person or a parent agent asked. The first prompt is the default title."""
        name = one_line(text)
        self.enter(
            Item(
                blocks.TASK, base_tokens(text, self.model) + _FRAMING, name, 0, "", attachments, ref
            )
        )
        self.upcoming.prompted = True
        self.conversation.title = self.conversation.title or name

    def add_skill(self, skill: str, text: str) -> None:
        """Add the body of a skill that was loaded."""
        self.add(blocks.SKILL + skill, text, skill)
        self.conversation.used.add(blocks.SKILL + skill)

    def enter(self, item: Item) -> None:
        # Where a log has a reply before its usage, what follows the reply is for the next call.
        step = self.upcoming
        (step.results if step.reply else step.entered).append(item)

    def preamble_item(self, part: str, text: str, name: str = "", offers: str = "") -> Item:
        """Measure a piece of the system prompt or a tool definition, so that a change shows."""
        return Item(part, base_tokens_by_words(text, self.model), name, hash(text), offers)

    def tool_definitions(self, tools: Iterable[Mapping[str, Any]]) -> list[Item]:
        """Measure tool definitions. Those named `mcp__server__tool` belong to their server."""
        items = []
        for tool in tools:
            name = tool.get("name", "")
            server = mcp_block_of(name) or ""
            text = json_text({key: value for key, value in tool.items() if key != "cache_control"})
            items.append(self.preamble_item(server or blocks.SYSTEM_TOOLS, text, name, server))
        return items

    def set_system(self, items: Iterable[Item]) -> None:
        """Replace the system prompt."""
        before = self.conversation.preambles[-1]
        self._set_preamble(Preamble(tuple(items), before.tools), was_logged=bool(before.system))

    def set_tools(self, items: Iterable[Item]) -> None:
        """Replace the tool definitions."""
        before = self.conversation.preambles[-1]
        self._set_preamble(Preamble(before.system, tuple(items)), was_logged=bool(before.tools))
        self.conversation.start_is_listed = True

    def _set_preamble(self, preamble: Preamble, *, was_logged: bool) -> None:
        preambles = self.conversation.preambles
        if not was_logged:  # a section that is logged only after the first call was in that too
            preambles[-1] = preamble
        elif preamble != preambles[-1]:
            preambles.append(preamble)

    def compact(self, kept: Iterable[str] = ()) -> None:
        """Note that the messages so far are gone, except those whose refs are `kept`."""
        step = self.upcoming
        step.compacted, step.kept, step.entered = True, tuple(kept), []

    def add_reply(self, step: Step, part: str, text: str, ref: str = "", least: float = 0) -> None:
        """Add the model's own text or thinking to the step that produced it.

        Pass a size as `least` where the log shows that the text is only a summary.
        """
        step.reply.append(Item(part, max(base_tokens(text, self.model), least), ref=ref))

    def add_tool_call(
        self,
        step: Step,
        call_id: str,
        tool: str,
        arguments: object,
        *,
        subject: str = "",
        ref: str = "",
    ) -> None:
        """Add a tool call to the step that made it, and note what it uses."""
        text = arguments if isinstance(arguments, str) else json_text(arguments)
        subject = (subject and one_line(subject)) or _subject_of(arguments)
        part, used = blocks.TOOL + tool, self.conversation.used
        size = self._rough_size(text) + len(tool) / 3 + _FRAMING
        name = f"{tool} {subject}".rstrip()
        step.reply.append(Item(MODEL_TOOL_CALLS, size, name, hash((tool, text)), "", 0, ref))
        if server := mcp_block_of(tool):
            used.add(server)
        if isinstance(arguments, dict) and isinstance(kind := arguments.get("subagent_type"), str):
            used.add(AGENT + kind)
        if "SKILL.md" in text:
            used.update(blocks.SKILL + skill for skill in _SKILL_FILE.findall(text))
            if (read := _SKILL_READ.fullmatch(subject)) and not _WRITING_TOOL.search(tool):
                part = blocks.SKILL + read[1]
        if early := self._early_results.pop(call_id, None):
            early.part, early.name = part, subject
        else:
            self._open_tools[call_id] = step, part, subject

    def add_tool_result(self, call_id: str, content: Any, *, part: str = "", ref: str = "") -> None:
        """Add a tool's output after the step that called the tool."""
        called = self._open_tools.pop(call_id, None)
        step, tool_part, subject = called or (self.latest, f"{blocks.TOOL}unknown", "")
        text, attachments = text_and_attachments(content)
        size, digest = self._rough_size(text) + _FRAMING, hash(text) if subject else 0
        item = Item(part or tool_part, size, subject, digest, "", attachments, ref or call_id)
        step.results.append(item)
        if called is None:
            self._early_results[call_id] = item

    def _rough_size(self, text: str) -> float:
        """Estimate a long text from a sample of its characters.

        Tool calls and results are most of a log, and the growth measures them in the end.
        """
        if len(text) < 2 * _SAMPLE_CHARACTERS:
            return base_tokens(text, self.model)
        sample = text[:: len(text) // _SAMPLE_CHARACTERS | 1]
        return base_tokens(sample, self.model) * len(text) / len(sample)

    def abandon_reply(self) -> None:
        """Keep a reply that never got its usage, as after an interrupt, as context of the next."""
        step = self.upcoming
        step.entered += step.reply + step.results
        step.reply, step.results = [], []


def listing_entries(listing: str, names: Iterable[str] | None = None) -> list[tuple[str, str]]:
    """Cut a listing of `- name: description` lines into (name, text). Other text has no name.

    A description can hold such lines too, so `names` should be given where the log has them.
    """
    pattern = "|".join(map(re.escape, names)) if names else r"[a-z0-9][\w.:-]{0,63}"
    pieces = re.split(rf"^(?=- ({pattern})(?::\s|:?$))", listing, flags=re.MULTILINE)
    return [("", pieces[0]), *zip(pieces[1::2], pieces[2::2], strict=True)]


def text_and_attachments(content: Any) -> tuple[str, int]:
    """Return a message's text, and the number of its images and documents."""
    if isinstance(content, str):
        return content, 0
    texts, attachments = [], 0
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, str):
            texts.append(part)
        elif isinstance(part, dict):
            if isinstance(text := part.get("text"), str):
                texts.append(text)
            else:
                attachments += 1
    return "".join(texts), attachments


def checkout_of(project: Project) -> str:
    """Return the folder that a session's files are named from: its repository or its worktree."""
    above, _, below = project.cwd.partition(f"{project.folder}/")
    return project.folder if below and not above and "worktree" not in below else project.cwd


def json_text(value: object) -> str:
    return msgspec.json.encode(value).decode()


def one_line(text: str) -> str:
    """Return the start of a text, on one line, as a title or a name."""
    start = text[:_NAME_CHARACTERS]
    return start if start.isprintable() else " ".join(start.split())


def _subject_of(arguments: object) -> str:
    if isinstance(arguments, dict):
        for key in _SUBJECT_ARGUMENTS:
            if value := arguments.get(key):
                return one_line(
                    " ".join(map(str, value)) if isinstance(value, list) else str(value)
                )
    return one_line(arguments) if isinstance(arguments, str) else ""
