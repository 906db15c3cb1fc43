"""Records in each runtime's log format. Times are seconds after START."""

import json
import sqlite3

from agentteam.core.clock import HOUR, iso
from agentteam.core.model.observation import UNCOUNTED
from support.machine import NOON

START = NOON - 2 * HOUR
SONNET = "claude-sonnet-4-5-20250929"


def ms(second):
    return START + int(second * 1000)


def claude_path(session="s1", project="app"):
    return f".claude/projects/-work-{project}/{session}.jsonl"


def claude_line(kind, second=0, session="s1", cwd="/work/app", **fields):
    about = {"sessionId": session, "cwd": cwd, "version": "2.1.358"}
    return {"type": kind, "timestamp": iso(ms(second)), **about, **fields}


def prompt(second=0, text="CANARY-prompt", **fields):
    return claude_line("user", second, message={"role": "user", "content": text}, **fields)


def tool_result(second, call="t1", text="CANARY-output", **fields):
    result = {"type": "tool_result", "tool_use_id": call, "content": text}
    return prompt(second, [result], **fields)


def claude_usage(fresh, read, write, output):
    return {
        "input_tokens": fresh,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": write,
        "output_tokens": output,
    }


def answer(name, second, counts=(10, 100, 20, 5), *, model=SONNET, stop="end_turn", **fields):
    """`counts` are fresh input, cache read, cache write and output."""
    message = {
        "id": fields.pop("id", f"msg_{name}"),
        "model": model,
        "content": fields.pop("content", [{"type": "text", "text": "CANARY-answer"}]),
        "stop_reason": stop,
        "usage": {**claude_usage(*counts), **fields.pop("usage", {})},
    }
    return claude_line(
        "assistant", second, message=message, **{"requestId": f"req_{name}", **fields}
    )


def cost_state(counts, *, start=0, session="s1", model=SONNET):
    keys = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens")
    used = {model: dict(zip(keys, counts, strict=True))}
    return {"type": "cost-state", "sessionId": session, "startTime": ms(start), "modelUsage": used}


def attachment(second, kind, **fields):
    return claude_line("attachment", second, attachment={"type": kind, **fields})


def codex_path(thread="t1"):
    return f".codex/sessions/2026/12/20/rollout-2026-12-20T10-00-00-{thread}.jsonl"


def codex_line(kind, second, **payload):
    return {"timestamp": iso(ms(second)), "type": kind, "payload": payload}


def codex_start(thread="t1", second=0, model="gpt-5.3-codex", **meta):
    meta = {"cwd": "/work/api", "cli_version": "0.140.0", **meta}
    return [
        codex_line("session_meta", second, id=thread, timestamp=iso(ms(second)), **meta),
        codex_line("turn_context", second, model=model),
    ]


def codex_usage(input, cached, output, **more):
    return {"input_tokens": input, "cached_input_tokens": cached, "output_tokens": output, **more}


def token_count(second, total, last):
    """`total` and `last` are input, cached input and output."""
    info = {"total_token_usage": codex_usage(*total), "last_token_usage": codex_usage(*last)}
    return codex_line("event_msg", second, type="token_count", info=info)


def token_counts(calls, second=1, total=(0, 0, 0)):
    records = []
    for offset, call in enumerate(calls):
        total = tuple(a + b for a, b in zip(total, call, strict=True))
        records.append(token_count(second + offset, total, call))
    return records


def usage_record(name, second, counts, write=0, **fields):
    usage = codex_usage(*counts, cache_write_input_tokens=write)
    return codex_line("token_usage_record", second, response_id=name, usage=usage, **fields)


def kimi_path(session="session_1", agent="main"):
    return f".kimi-code/sessions/wd_site_0123456789ab/{session}/agents/{agent}/wire.jsonl"


def kimi_usage(fresh, read, write, output):
    return {
        "inputOther": fresh,
        "inputCacheRead": read,
        "inputCacheCreation": write,
        "output": output,
    }


def kimi_record(second, counts, scope="turn"):
    usage = kimi_usage(*counts)
    return {
        "type": "usage.record",
        "model": "alias",
        "usage": usage,
        "usageScope": scope,
        "time": ms(second),
    }


def kimi_event(kind, second, **event):
    return {
        "type": "context.append_loop_event",
        "event": {"type": kind, **event},
        "time": ms(second),
    }


def kimi_step(name, second, counts=(10, 100, 20, 5), turn=0):
    return [
        kimi_event("step.begin", second, uuid=name, turnId=str(turn)),
        kimi_record(second + 0.5, counts),
        kimi_event(
            "step.end", second + 0.7, uuid=name, usage=kimi_usage(*counts), model="kimi-k2.7-code"
        ),
    ]


def opencode_tokens(fresh=10, read=100, write=20, output=5, reasoning=0, **more):
    cache = {"read": read, "write": write}
    return {"input": fresh, "output": output, "reasoning": reasoning, "cache": cache, **more}


class OpenCode:
    """A writer of OpenCode's database, in WAL mode as it is."""

    def __init__(self, home):
        self.path = home / ".local/share/opencode/opencode.db"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.db = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
        self.db.executescript("""
            PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
            CREATE TABLE IF NOT EXISTS session (
                id PRIMARY KEY, parent_id, directory, version, time_created);
            CREATE TABLE IF NOT EXISTS message (
                id PRIMARY KEY, session_id, time_created, time_updated, data);
            CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, data);
            CREATE INDEX IF NOT EXISTS by_session ON message (session_id, time_created, id);
            CREATE INDEX IF NOT EXISTS by_message ON part (message_id, id);
            CREATE INDEX IF NOT EXISTS part_by_session ON part (session_id);
        """)
        self._parts = self.db.execute("SELECT count(*) FROM part").fetchone()[0]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.db.close()

    def session(self, id, second=0, parent=None, version="1.19.5"):
        row = id, parent, "/work/cli", version, ms(second)
        self.db.execute("INSERT INTO session VALUES (?, ?, ?, ?, ?)", row)

    def call(self, session, id, second, tokens, **fields):
        """Without `tokens`, a call that has begun."""
        times = {"created": ms(second), "completed": ms(second + 1) if tokens else None}
        data = {"role": "assistant", "modelID": SONNET, "time": times, **fields}
        row = id, session, ms(second), ms(second), json.dumps(data)
        self.db.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", row)
        self.part(session, id, type="step-start")
        if tokens:
            self.part(session, id, type="step-finish", tokens=tokens)

    def part(self, session, message, **data):
        self._parts += 1
        row = f"prt_{self._parts:09}", message, session, json.dumps(data)
        self.db.execute("INSERT INTO part VALUES (?, ?, ?, ?)", row)


def launch(name="L1", second=0, **fields):
    about = {"agent": "reviewer", "runtime": "claude", "at": iso(ms(second)), **fields}
    return {"type": "launch", "launch": name, **about}


def event(kind, name="L1", second=1, **fields):
    return {"type": kind, "launch": name, "at": iso(ms(second)), **fields}


def used(input, output=1, name="L1", second=1, **fields):
    return event("usage", name, second, input=input, output=output, **fields)


def stored_calls(machine):
    """Every observation with numbers that counts, oldest first, after reading the logs."""

    def look(collector):
        store = collector.recorder.observations
        return [call for session in store.sessions() for call in store.of_session(session)]

    machine.usage()
    counted = [call for call in machine.service.use(look) if not call.flags & UNCOUNTED]
    return sorted((call for call in counted if call.kind != "none"), key=lambda call: call.at)
