"""Invented logs in the runtimes' own formats, whose numbers fit their context."""

import json
import random
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from agentteam.core.clock import DAY, HOUR, iso
from agentteam.core.home import spool

Record = dict[str, Any]


class _Habit(NamedTuple):
    """How one project's agent tends to work. Sizes are in tokens."""

    project: str
    runtime: str
    model: str
    calls: int
    instructions: int
    tool_output: int


_HABITS = (
    _Habit("storefront", "claude", "claude-sonnet-4-5-20250929", 70, 6200, 450),
    _Habit("data-pipeline", "claude", "claude-opus-4-5-20251101", 14, 1400, 11_000),
    _Habit("billing-api", "codex", "gpt-5.3-codex", 28, 2600, 1500),
)
_WINDOW, _COMPACTS_AT = 200_000, 150_000


class _Call(NamedTuple):
    at: int
    input: int
    cache_read: int
    output: int
    tool: str
    tool_output: int
    compacted: bool


def write_demo(home: Path, state: Path, now: int) -> None:
    """Write a month of sessions. Most of those of the last three days are recorded launches."""
    rng = random.Random(7)
    for days_ago in range(31):
        for habit in _HABITS:
            for _ in range(rng.choice((1, 1, 2)) if days_ago else 2):
                start = now - days_ago * DAY - rng.randrange(HOUR, 20 * HOUR)
                session, turn = (str(uuid.UUID(int=rng.getrandbits(128))) for _ in range(2))
                write = _write_claude if habit.runtime == "claude" else _write_codex
                calls = list(_calls(rng, habit, start))
                write(home, habit, session, turn, calls)
                if days_ago < 3 and rng.random() < 0.8:
                    launch = {"launch": session, "at": iso(start)}
                    spool.append(
                        str(state),
                        {
                            "type": "launch",
                            "agent": habit.project,
                            "runtime": habit.runtime,
                            **launch,
                        },
                        {"type": "tie", "session": session, "turn": turn, **launch},
                        {"type": "gauge", "used": calls[-1].input, "size": _WINDOW, **launch},
                        {"type": "exit", **launch, "at": iso(start + HOUR)},
                    )


def _calls(rng: random.Random, habit: _Habit, at: int) -> Iterator[_Call]:
    base = habit.instructions + (21_500 if habit.runtime == "claude" else 9_500)
    size, cached, compacted = base, 0, False
    for _ in range(round(habit.calls * rng.uniform(0.5, 1.5))):
        at += rng.randrange(4_000, 25_000)
        output, result = rng.randrange(60, 500), round(habit.tool_output * rng.expovariate(1))
        tool = rng.choice(("Read", "Read", "Bash", "Bash", "Edit", "mcp__tracker__search"))
        yield _Call(at, size, cached if rng.random() > 0.03 else 0, output, tool, result, compacted)
        cached, size = size, size + output + result
        if compacted := size > _COMPACTS_AT:
            cached, size = 0, base + 3_000


def _text(tokens: int) -> str:
    return "word" * tokens


def _save(path: Path, records: list[Record]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def _write_claude(home: Path, habit: _Habit, session: str, turn: str, calls: list[_Call]) -> None:
    cwd, records = f"/projects/{habit.project}", []

    def add(kind: str, at: int, **fields: object) -> None:
        about = {"sessionId": session, "cwd": cwd, "version": "2.1.358", "timestamp": iso(at)}
        records.append({"type": kind, **about, **fields})

    sizes = {"Bash": 9000, "mcp__tracker__search": 2300, "mcp__browser__open": 5100}
    tools = [{"name": name, "description": _text(size)} for name, size in sizes.items()]
    rules = {"path": f"{cwd}/CLAUDE.md", "type": "Project", "content": _text(habit.instructions)}
    skills = "\n".join(f"- {name}: {_text(400)}" for name in ("deploy", "migrate", "release-notes"))
    add("user", calls[0].at, promptId=turn, message={"content": _text(120)})
    add(
        "api-request-shape",
        calls[0].at,
        shapeHash="s",
        shape={"system": _text(3400), "tools": tools},
    )
    for number, call in enumerate(calls):
        id = f"{session}-{number}"
        if call.compacted:
            add("system", call.at, subtype="compact_boundary")
        if call.compacted or not number:
            add("attachment", call.at, attachment={"type": "instructions", "files": [rules]})
            add("attachment", call.at, attachment={"type": "skill_listing", "content": skills})
        add("api-request", call.at, id=id, shapeHash="s")
        use = {"type": "tool_use", "id": id, "name": call.tool}
        add("assistant", call.at, requestRef=id, message=_message(id, habit.model, call, use))
        result = {"type": "tool_result", "tool_use_id": id, "content": _text(call.tool_output)}
        add("user", call.at, promptId=turn, message={"content": [result]})
    folder = home / ".claude" / "projects" / cwd.replace("/", "-")
    _save(folder / f"{session}.jsonl", records)
    records = []
    add("user", calls[2].at, promptId=turn, isSidechain=True, message={"content": _text(200)})
    for number, call in enumerate(calls[2:6]):
        id, answer = f"{session}-helper-{number}", {"type": "text", "text": "Done."}
        smaller = call._replace(input=call.input // 2, cache_read=call.cache_read // 2)
        message = _message(id, "claude-haiku-4-5-20251001", smaller, answer)
        add("assistant", call.at, requestId=id, isSidechain=True, message=message)
    _save(folder / session / "subagents" / "agent-1.jsonl", records)


def _message(id: str, model: str, call: _Call, content: Record) -> Record:
    usage = {
        "input_tokens": 4,
        "cache_read_input_tokens": call.cache_read,
        "cache_creation_input_tokens": call.input - call.cache_read - 4,
        "output_tokens": call.output,
    }
    return {
        "id": id,
        "model": model,
        "stop_reason": "tool_use",
        "usage": usage,
        "content": [content],
    }


def _write_codex(home: Path, habit: _Habit, session: str, turn: str, calls: list[_Call]) -> None:
    records, start = [], calls[0].at

    def add(kind: str, at: int, **payload: object) -> None:
        records.append({"timestamp": iso(at), "type": kind, "payload": payload})

    cwd, system = f"/projects/{habit.project}", {"text": _text(4500)}
    add("session_meta", start, id=session, cwd=cwd, cli_version="0.177.4", base_instructions=system)
    add("turn_context", start, turn_id=turn, model=habit.model)
    add(
        "response_item",
        start,
        type="additional_tools",
        tools=[{"name": "exec", "description": _text(4600)}],
    )
    body = f"<INSTRUCTIONS>{_text(habit.instructions)}</INSTRUCTIONS>"
    rules = f"# AGENTS.md instructions for {cwd}\n{body}"
    for text in (rules, _text(90)):
        add(
            "response_item",
            start,
            type="message",
            role="user",
            content=[{"type": "input_text", "text": text}],
        )
    for number, call in enumerate(calls):
        id = f"{session}-{number}"
        usage = {
            "input_tokens": call.input,
            "cached_input_tokens": call.cache_read,
            "cache_write_input_tokens": 0,
            "output_tokens": call.output,
        }
        add("response_item", call.at, type="function_call", call_id=id, name="exec")
        add("token_usage_record", call.at, response_id=id, usage=usage)
        add(
            "response_item",
            call.at,
            type="function_call_output",
            call_id=id,
            output=_text(call.tool_output),
        )
    day = iso(start)[:10].replace("-", "/")
    _save(home / ".codex" / "sessions" / day / f"rollout-{session}.jsonl", records)
