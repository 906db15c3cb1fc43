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


FUZZ_TURN = str(ms(1))


def fuzz_files(name):
    system = (
        "<available_skills><skill><name>tidy</name>CANARY-skill</skill></available_skills>\n"
        "<custom_instruction>\nCANARY-rules</custom_instruction>"
    )
    billed = {"copilotUsage": {"totalNanoAiu": 9}, "isByok": False, "toolTokenCount": 40}
    child = event("subagent.started", 5, "a", toolCallId="t", agentName="explore")
    log = [
        *(start(name, version="1.0.40"), hook(1, name), prompt(2, source="user")),
        event("system.message", 2, content=system),
        *turn(3, tool=("skill", {"skill": "tidy"}), **billed),
        *tool_run(4, mcpServerName="db"),
        event("skill.invoked", 4, name="tidy", content="CANARY-skill"),
        *(child, *turn(6, (300, 0, 0, 9), "a"), *compaction(7, usage((400, 0, 0, 9)))),
        *(turn(8)[0], event("session.error", 9, statusCode=503), shutdown(10, COUNTS)),
        *(resume(11, alreadyInUse=True), prompt(12), *older_turn(13, outputTokens=9)),
        *(*older_turn(14, outputTokens=7), shutdown(15, COUNTS, (500, 0, 0, 9), (600, 0, 0, 7))),
    ]
    rows = [row(3, session=name, total_nano_aiu=9), row(13, (500, 0, 0, 9), name, agent_id=None)]
    return {path(name): log, DATABASE: rows}


def history(rng, counts):
    rows = []

    def calls(session, second, listed=True):
        made = [counts() for _ in range(rng.randint(1, 3))]
        timed = [(second + 100 * n, (sum(c[:3]), *c[1:])) for n, c in enumerate(made)]
        rows.extend(row(at, call, session) for at, call in timed if listed)
        return timed

    def recorded(session, second):
        return [found for at, call in calls(session, second) for found in turn(at, call)]

    def older(session, version, listed):
        log, total = [start(session, version=version)], []
        for second in range(10, 1000 * rng.randint(1, 3), 1000):
            made = calls(session, second, listed)
            total = [*(total if listed else ()), *(call for _, call in made)]
            log += [found for at, call in made for found in older_turn(at, outputTokens=call[3])]
            log += [shutdown(second + 500, *total), resume(second + 600)]
        return log

    original = recorded("s1", 1)
    calls("s1", 500)  # which were rewound
    killed = [turn(900)[0], resume(950)] * rng.randint(0, 1)
    return {
        path(): [start(), *original, *killed, *recorded("s1", 1000)],
        path("fork"): [start("fork", 2000), *original, resume(2001), *recorded("fork", 2002)],
        path("rows"): older("rows", "1.0.70", True),
        path("totals"): older("totals", "1.0.40", False),
        DATABASE: rows,
    }
