"""Entries of a pi session. `counts` are fresh input, cache read, cache write and output."""

from agentteam.core.clock import iso
from support.logs import SONNET, ms

COUNTS = (10, 100, 20, 5)


def path(session="s1"):
    return f".pi/agent/sessions/--work-shop--/2026-12-20T10-00-00-000Z_{session}.jsonl"


def header(session="s1", second=0, **fields):
    about = {"version": 3, "id": session, "timestamp": iso(ms(second)), "cwd": "/work/shop"}
    return {"type": "session", **about, **fields}


def entry(kind, second, /, **fields):
    return {"type": kind, "id": f"e{second}", "timestamp": iso(ms(second)), **fields}


def chain(entries, parent=None):
    """Give each entry that names no parent the entry before it."""
    linked = []
    for found in entries:
        linked.append({"parentId": parent, **found})
        parent = found["id"]
    return linked


def usage(counts=COUNTS, cost=0, **fields):
    named = dict(zip(("input", "cacheRead", "cacheWrite", "output"), counts, strict=True))
    return {**named, "totalTokens": sum(counts), "cost": {"total": cost}, **fields}


def message(role, second, /, **fields):
    return entry("message", second, message={"role": role, "timestamp": ms(second), **fields})


def prompt(second, text="CANARY-prompt"):
    return message("user", second, content=[{"type": "text", "text": text}])


def reply(second, counts=COUNTS, tool=None, **fields):
    """`tool` is the name and the arguments of a tool call, whose id is `t`."""
    content = [{"type": "text", "text": "CANARY-answer"}]
    if tool:
        content.append({"type": "toolCall", "id": "t", "name": tool[0], "arguments": tool[1]})
    about = {"api": "anthropic-messages", "provider": "anthropic", "model": SONNET}
    ending = {"usage": usage(counts), "stopReason": "stop", "responseId": f"msg_{second}"}
    return message("assistant", second, **{"content": content, **about, **ending, **fields})


def result(second, text="CANARY-output", **fields):
    content = [{"type": "text", "text": text}]
    return message("toolResult", second, toolCallId="t", content=content, **fields)


def delegated(second, entries, **fields):
    """The result of the `subagent` extension, with the child's messages."""
    child = {"agent": "worker", "messages": [found["message"] for found in entries]}
    return result(second, details={"results": [child]}, **fields)


def system(second, tools=(), **sections):
    added = [{"name": name, "description": "CANARY-tool " * 20} for name in tools]
    return message("system", second, content="", sections=sections, toolsAdded=added)


def instructions(text="CANARY-rules", file="/work/shop/AGENTS.md"):
    return f'<project_instructions path="{file}">\n{text}\n</project_instructions>'


def skills(*names):
    entries = (f"<skill>\n<name>{name}</name>\nCANARY-skill\n</skill>\n" for name in names)
    return f"<available_skills>\n{''.join(entries)}</available_skills>"


def summary(second, counts=COUNTS, kind="compaction", **fields):
    used = {"usage": usage(counts)} if counts else {}
    return entry(kind, second, **{"summary": "CANARY-summary", **used, **fields})
