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


FUZZ_TURN = "e3"


def fuzz_files(name):
    named = {"responseId": name, "usage": usage(cost=0.1, cacheWrite1h=5)}
    sections = {"project_context": instructions(), "skills": skills("tidy")}
    entries = [
        entry("model_change", 0, modelId=SONNET),
        system(1, ["mcp__db__run"], mcp_servers="- mcp__db (codemode): CANARY-", **sections),
        prompt(2, '<skill name="tidy" location="/a">\nCANARY-skill\n</skill>\n\nCANARY-task'),
        reply(3, tool=("read", {"path": "skills/tidy/SKILL.md"}), **named),
        result(4, usage=usage(), nestedCalls={"calls": [{"name": "mcp__db__run"}]}),
        delegated(7, [prompt(5), reply(6, responseId=f"{name}-child")]),
        message("bashExecution", 8, command="CANARY-command", output="CANARY-output"),
        entry("usage", 9, kind="cache_warm", provider="anthropic", model=SONNET, usage=usage()),
        summary(10, firstKeptEntryId="e3"),
        reply(11, stopReason="aborted", responseId=f"{name}-cut"),
        entry("context_edit", 12, targetId="e11"),
        summary(13, kind="branch_summary", parentId="e2"),
        entry("session_info", 14, name="CANARY-title"),
        reply(15, responseId=f"{name}-last"),
    ]
    return {path(name): [header(name, parentSession="/gone"), *chain(entries)]}


def history(rng, counts):
    def work(second):
        makers = [
            lambda at: reply(at, counts()),
            lambda at: reply(at, counts(), stopReason="aborted"),
            lambda at: summary(at, counts()),
            lambda at: delegated(at + 1, [reply(at, counts())]),
            lambda at: entry("usage", at, model=SONNET, usage=usage(counts())),
        ]
        return [rng.choice(makers)(second + 400 * n) for n in range(rng.randint(1, 4))]

    original = [reply(1, counts()), *work(2)]
    files = {path(): [header(), *original]}
    for fork, at in (("f1", 2000), ("f2", 4000))[: rng.randint(0, 2)]:
        copied = original[: rng.randint(1, len(original))]
        files[path(fork)] = [header(fork, at, parentSession=path()), *copied, *work(at + 1)]
    return files
