"""Records in Qwen Code's log formats. Times are seconds after `logs.START`."""

from agentteam.core.clock import iso
from support.logs import ms

PROJECT = ".qwen/projects/-work-shop"
EXITS = ".qwen/usage_record.jsonl"
MODEL = "qwen3-coder-plus"


def path(session="s1"):
    return f"{PROJECT}/chats/{session}.jsonl"


def chained(lines):
    """Make each line the child of the one before, unless it names its parent."""
    parents = [None, *(line["uuid"] for line in lines)]
    return [{"parentUuid": parent, **line} for parent, line in zip(parents, lines, strict=False)]


def write(machine, lines, session="s1"):
    return machine.write(path(session), chained(lines))


def line(kind, uuid, second, **fields):
    about = {"cwd": "/work/shop", "version": "0.24.4", "gitBranch": "main"}
    return {"uuid": uuid, "timestamp": iso(ms(second)), "type": kind, **about, **fields}


def system(subtype, uuid, second, payload, **fields):
    return line("system", uuid, second, subtype=subtype, systemPayload=payload, **fields)


def event(name, uuid, second, **fields):
    fields = {"event.name": f"qwen-code.{name}", "prompt_id": "s1########0", **fields}
    return system("ui_telemetry", uuid, second, {"uiEvent": {"model": MODEL, **fields}})


def prompt(uuid, second, text="CANARY-prompt", **fields):
    return line("user", uuid, second, message={"parts": [{"text": text}]}, **fields)


def response(uuid, second, input=1000, cached=300, output=10, **fields):
    counts = {"input_token_count": input, "cached_content_token_count": cached}
    counts |= {"output_token_count": output, "total_token_count": input + output}
    return event("api_response", uuid, second, **{"auth_type": "openai", **counts, **fields})


def assistant(uuid, second, input=1000, cached=300, output=10, parts=()):
    usage = {"promptTokenCount": input, "cachedContentTokenCount": cached}
    usage |= {"candidatesTokenCount": output, "totalTokenCount": input + output}
    message = {"role": "model", "parts": [{"text": "CANARY-answer"}, *parts]}
    return line("assistant", uuid, second, model=MODEL, message=message, usageMetadata=usage)


def call(uuid, second, *counts, parts=()):
    """The two lines of a root call."""
    return [
        response(uuid, second, *counts),
        assistant(f"{uuid}-said", second, *counts, parts=parts),
    ]


def tool_round(uuid, second, input=1000, name="read_file", args=None, output="CANARY-output"):
    use = {"functionCall": {"id": uuid, "name": name, "args": args or {"file_path": "a.py"}}}
    result = {"functionResponse": {"id": uuid, "name": name, "response": {"output": output}}}
    return [
        *call(uuid, second, input, parts=[use]),
        event("tool_call", f"{uuid}-ran", second, function_name=name),
        line("tool_result", f"{uuid}-result", second, message={"parts": [result]}),
    ]


def copied(lines, source="s1"):
    return [{**line, "forkedFrom": {"sessionId": source}} for line in lines]


def exit_record(start, end, input, cached, output, *, session="s1", tools=0):
    used = {"inputTokens": input, "cachedTokens": cached, "totalTokens": input + output}
    about = {"version": 1, "sessionId": session, "project": "/work/shop"}
    times = {"startTime": ms(start), "timestamp": ms(end)}
    return {**about, **times, "models": {MODEL: used}, "tools": {"totalCalls": tools}}


def history(rng, counts):
    """A session that is resumed, archived and forked. Each launch's exit proves a side call."""

    def draw():
        fresh, read, write, output = counts()
        return fresh + read + write, read, output

    def launch(session, start, resumed):
        """Return a launch's lines, and the counts that a later resume would replay."""
        calls = [draw() for _ in range(rng.randint(1, 3))]
        lines = [prompt(f"{session}-{start}", start + 1)]
        for n, made in enumerate(calls):
            lines += call(f"{session}-{start}-{n}", start + 2 + n * 400, *made)
        total = map(sum, zip(*resumed, *calls, draw(), strict=True))
        exits.append(exit_record(start, start + 1500, *total, session=session))
        return lines, resumed + calls

    exits = []
    first, listed = launch("s1", 0, [])
    second, _ = launch("s1", 2000, listed)
    forked, _ = launch("fork", 4000, listed)
    return {
        path(): chained(first + second),
        path("archive/fork"): chained(copied(first) + forked),
        EXITS: exits,
    }


FUZZ_TURN = "turn"


def fuzz_files(name):
    turn = {"prompt_id": FUZZ_TURN}
    whose = {"prompt_id": f"{name}#explore-1#0", "subagent_name": "explore"}
    skill = {"function_name": "skill", "function_args": {"skill": "tidy"}, "content_length": 9}
    summary = {"compressedHistory": [{"role": "user", "parts": [{"text": "CANARY-summary"}]}]}
    root = [
        *copied(call(f"{name}-copy", -5)),
        prompt(f"{name}-p", 1),
        event("api_error", f"{name}-cut", 1, response_id="r", **turn),
        *tool_round(f"{name}-a", 2, name="skill", args={"skill": "tidy"}),
        response(f"{name}-h", 3, **whose),
        event("tool_call", f"{name}-ran", 3, **skill, **whose),
        response(f"{name}-sum", 4, thoughts_token_count=2, duration_ms=5, **turn),
        system("chat_compression", f"{name}-c", 4, summary),
        system("custom_title", f"{name}-t", 5, {"customTitle": "CANARY-title"}),
        system("rewind", f"{name}-r", 5, {}),
        assistant(f"{name}-cancelled", 6),
    ]
    return {
        path(name): chained(root),
        f"{PROJECT}/subagents/{name}/agent-explore-1.jsonl": [prompt("job", 3), assistant("h", 3)],
        EXITS: [exit_record(0, 9, 4500, 1200, 50, session=name, tools=2)],
    }
