"""Reads message parts in the shape of Google's generateContent API, which several logs share."""

from typing import Any

from .timeline import json_text

Part = dict[str, Any]


def parts_of(content: Any) -> list[Part]:
    """Return content as a list of parts. It may be a string, one part, or a list of either."""
    listed = content if isinstance(content, list) else [content]
    return [{"text": part} if isinstance(part, str) else part for part in listed if part]


def visible_text(parts: list[Part]) -> str:
    """Return the text of some parts, without the model's thoughts."""
    return "".join([part.get("text") or "" for part in parts if not part.get("thought")])


def count_attachments(parts: list[Part]) -> int:
    return sum(["inlineData" in part or "fileData" in part for part in parts])


def result_text(result: Part) -> str:
    """Return the text of a `functionResponse`."""
    response = result.get("response") or {}
    text = response.get("output", response.get("error"))
    return text if isinstance(text, str) else json_text(response)
