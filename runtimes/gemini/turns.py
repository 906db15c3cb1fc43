"""Finds the turns in a Gemini CLI log, for ties. Hooks load this, so it imports nothing slow.

The runtime names no turn, so each call is one, under the id of the user message that it answers.
A sub-agent's calls are one turn together, under the sub-agent's id.
"""

import json
from collections.abc import Iterator


def turns_in(line: bytes) -> list[str]:
    """Return the turn that a user message begins, or those of an answer's finished sub-agents."""
    record = json.loads(line)
    if record.get("type") == "user":
        return [record["id"]]
    return [call["agentId"] for call in record.get("toolCalls") or () if call.get("agentId")]


def turns_at_end(path: str) -> list[str]:
    """Return the turn whose call is about to be sent, and the sub-agents that it reports on."""
    messages = (line for line in _lines_backwards(path) if not line.startswith(b'{"$'))
    last = json.loads(next(messages))
    if last.get("type") != "user":  # a sub-agent is calling
        return []
    if not any("functionResponse" in part for part in last["content"]):
        return [last["id"]]
    before = next(messages)
    return [last["id"], *(turns_in(before) if b'"agentId"' in before else ())]


def _lines_backwards(path: str) -> Iterator[bytes]:
    import mmap

    with open(path, "rb") as log, mmap.mmap(log.fileno(), 0, access=mmap.ACCESS_READ) as text:
        end = text.rfind(b"\n")
        while end > 0:
            start = text.rfind(b"\n", 0, end)
            yield text[start + 1 : end]
            end = start
