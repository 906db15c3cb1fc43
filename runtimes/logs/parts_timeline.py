"""Builds a timeline from messages whose parts have the shape of the generateContent API."""

from agentteam.core.model import blocks
from agentteam.core.model.observation import Observation
from agentteam.core.model.timeline import MODEL_TEXT, MODEL_TOOL_CALLS, Conversation, Purpose

from .parts import Part, count_attachments, result_text
from .timeline import ConversationBuilder, json_text


class PartsBuilder(ConversationBuilder):
    """Adds tool results and compacted histories from their parts, and follows rewinds."""

    def __init__(self, conversation: Conversation) -> None:
        super().__init__(conversation)
        self._steps_before: dict[str, int | None] = {}  # by the id of a place to rewind to
        self._restarts = False

    def add_call(self, call: Observation, purpose: Purpose = "reply") -> int:
        index = super().add_call(call, purpose)
        if self._restarts:
            self.latest.previous, self._restarts = None, False
        return index

    def note_place(self, place: str) -> None:
        """Remember the context as it is now, under the id by which a rewind would name it."""
        last = len(self.conversation.steps) - 1
        if (previous := self.upcoming.previous) is None and last >= 0 and not self._restarts:
            previous = last
        self._steps_before[place] = previous

    def rewind(self, place: str) -> None:
        """Make the next call continue from an earlier place."""
        step = self.upcoming
        step.entered, step.prompted = [], False
        if place in self._steps_before:
            step.previous = self._steps_before[place]
            self._restarts = step.previous is None
        else:
            step.change = "history_changed"

    def add_result(self, result: Part, part: str = "", text: str | None = None) -> None:
        """Add a `functionResponse`, or only some `text` of it, after the step that called it."""
        attachments: list[Part] = [{}] * count_attachments(result.get("parts") or [])
        content = [result_text(result) if text is None else text, *attachments]
        self.add_tool_result(result.get("id", ""), content, part=part)

    def add_kept(self, parts: list[Part], text_part: str = MODEL_TEXT) -> None:
        """Add a message that a compaction kept. `text_part` is the part that its text counts in."""
        for part in parts:
            if call := part.get("functionCall"):
                self.add(MODEL_TOOL_CALLS, json_text([call.get("name"), call.get("args")]))
            elif result := part.get("functionResponse"):
                self.add(blocks.TOOL + result.get("name", "unknown"), result_text(result))
            elif not part.get("thought"):
                self.add(text_part, part.get("text") or "")
