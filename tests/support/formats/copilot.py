"""Events and rows of Copilot CLI. `counts` are input, cache read, cache write and output."""

import sqlite3
from contextlib import closing

from agentteam.core.clock import iso
from support.logs import ms

COUNTS = (130, 100, 20, 5)
MODEL = "claude-sonnet-4.5"
DATABASE = ".copilot/session-store.db"
_SCHEMA = """
    PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, cwd TEXT);
    CREATE TABLE IF NOT EXISTS assistant_usage_events (
        id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT, agent_id TEXT, model TEXT,
        input_tokens INTEGER, cache_read_tokens INTEGER, cache_write_tokens INTEGER,
        output_tokens INTEGER, total_nano_aiu INTEGER, duration_ms INTEGER, initiator TEXT,
        created_at TEXT);
    CREATE INDEX IF NOT EXISTS by_session ON assistant_usage_events (session_id, id);
"""


def path(session="s1"):
    return f".copilot/session-state/{session}/events.jsonl"


def event(kind, second, /, agent=None, **data):
    found = {"type": kind, "data": data, "id": f"{kind} {second}", "timestamp": iso(ms(second))}
    return {**found, "agentId": agent} if agent else found


def start(session="s1", second=0, version="1.0.102"):
    about = {"sessionId": session, "copilotVersion": version, "startTime": iso(ms(second))}
    return event("session.start", second, context={"cwd": "/work/docs", "branch": "fix"}, **about)


def resume(second, **data):
    return event("session.resume", second, **data)


def usage(counts=COUNTS, **fields):
    names = "inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"
    return {"model": MODEL, "duration": 9, **dict(zip(names, counts, strict=True)), **fields}


def prompt(second, text="CANARY-prompt", interaction="i", **data):
    return event("user.message", second, content=text, interactionId=interaction, **data)


def hook(second, session="s1"):
    """What the log repeats of a prompt's hook. Its turn is `str(ms(second))`."""
    given = {"sessionId": session, "timestamp": ms(second), "prompt": "CANARY-prompt"}
    return event("hook.start", second, hookType="userPromptSubmitted", input=given)


def older_turn(second, agent=None, interaction="i", **message):
    """A call as releases before 1.0.102 log it: its start, and its message half a second later."""
    about = {"agent": agent, "interactionId": interaction}
    return [
        event("assistant.turn_start", second, **about),
        event("assistant.message", second + 0.5, content="CANARY-answer", **about, **message),
    ]


def turn(second, counts=COUNTS, agent=None, interaction="i", tool=None, **fields):
    """A call's start, record and message. `tool` is a tool's name and arguments; its id is `t`."""
    requests = [{"toolCallId": "t", "name": tool[0], "arguments": tool[1]}] if tool else []
    begin, answer = older_turn(second, agent, interaction, toolRequests=requests)
    record = event("session.usage_record", second + 0.4, agent, usage=usage(counts, **fields))
    return [begin, {**record, "parentId": begin["id"]}, answer]


def tool_run(second, name="bash", text="CANARY-output", agent=None, **data):
    return [
        event("tool.execution_start", second, agent, toolCallId="t", toolName=name, **data),
        event("tool.execution_complete", second, agent, toolCallId="t", result={"content": text}),
    ]


def compaction(second, used, **data):
    done = {"success": True, "summaryContent": "CANARY-summary", "compactionTokensUsed": used}
    return [
        event("session.compaction_start", second),
        event("session.compaction_complete", second + 0.4, **{**done, **data}),
    ]


def shutdown(second, *calls):
    """The total of some calls' counts."""
    total = {"requests": {"count": len(calls)}}
    metrics = (
        {MODEL: {**total, "usage": usage([*map(sum, zip(*calls, strict=True))])}} if calls else {}
    )
    return event("session.shutdown", second, modelMetrics=metrics)


def row(second, counts=COUNTS, session="s1", **columns):
    """The row of the call that began at `second`."""
    names = "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"
    about = {"session_id": session, "model": MODEL, "created_at": iso(ms(second + 0.4))}
    return {**about, "duration_ms": 9, **dict(zip(names, counts, strict=True)), **columns}


def add_rows(home, rows):
    (store := home / DATABASE).parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(store)) as db:
        db.executescript(_SCHEMA)
        for cells in rows:
            db.execute("REPLACE INTO sessions VALUES (?, '/work/docs')", [cells.get("session_id")])
            names, marks = ", ".join(cells), ", ".join("?" * len(cells))
            insert = f"INSERT INTO assistant_usage_events ({names}) VALUES ({marks})"
            db.execute(insert, [*cells.values()])
        db.commit()
