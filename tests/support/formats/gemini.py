"""Records in Gemini CLI's log format. Times are seconds after `logs.START`."""

import json

from agentteam.core.clock import iso
from support.logs import ms

CHATS = ".gemini/tmp/shop/chats"
TOUCH = {"$set": {"lastUpdated": iso(ms(0))}}


def header(session="s1", start=0, **about):
    return {"sessionId": session, "startTime": iso(ms(start)), "kind": "main", **about}


def write(machine, lines, session="s1", *, start=0, name=None, **about):
    """Write a session's log, with its header and its project's marker."""
    machine.write(".gemini/tmp/shop/.project_root", "/work/shop")
    opening = header(session, start, **about)
    if name and name.endswith(".json"):
        document = json.dumps({**opening, "messages": lines}, indent=2)
        return machine.write(f"{CHATS}/{name}", document)
    return machine.write(f"{CHATS}/{name or f'session-1-{session}.jsonl'}", [opening, *lines])


def message(kind, id, second, content, **fields):
    return {"id": id, "timestamp": iso(ms(second)), "type": kind, "content": content, **fields}


def prompt(id, second, text="CANARY-prompt"):
    return message("user", id, second, [{"text": text}])


def answer(id, second, input=1000, cached=300, output=10, thoughts=0, tokens=None, **fields):
    counts = {"input": input, "output": output, "cached": cached, "thoughts": thoughts, "tool": 0}
    counts |= {"total": input + output + thoughts, **(tokens or {})}
    fields = {"model": "gemini-2.5-pro", **fields}
    return message("gemini", id, second, "CANARY-answer", tokens=counts, **fields)


def response(call, name="read_file", output="CANARY-output"):
    return {"functionResponse": {"id": call, "name": name, "response": {"output": output}}}


def tool_round(id, second, input=1000, name="read_file", args=None, output="CANARY-out", **more):
    """A call that uses a tool: its three lines, and the result as the next user message."""
    call = {"id": f"{id}-tool", "name": name, "args": args or {"file_path": "a.py"}, **more}
    result = [response(call["id"], name, output)]
    return [
        answer(id, second, input),
        answer(id, second, input, toolCalls=[{**call, "status": "scheduled"}]),
        answer(id, second, input, toolCalls=[{**call, "status": "success", "result": result}]),
        message("user", f"{id}-result", second, result),
        TOUCH,
    ]


def reopen(session="s1"):
    return {"$set": {"sessionId": session}}


def compaction(id, second, *kept, removes=()):
    summary = prompt(id, second, f"<state_snapshot>{'CANARY summary ' * 40}</state_snapshot>")
    agreed = message("gemini", f"{id}-ok", second, [{"text": "Got it."}])
    return [reopen(), summary, agreed, *kept, {"$patch": {"removeIds": list(removes)}}, TOUCH]


def history(rng, counts):
    """A session that is rewound and repeats its lines, with a sub-agent, a copy and an import."""

    def turn(name, second):
        fresh, read, write, output = counts()
        call = answer(name, second + 1, fresh + read + write, read, output - 1, thoughts=1)
        return [prompt(f"{name}-asked", second), TOUCH, *[call] * rng.randint(1, 3)]

    original = [line for n in range(rng.randint(1, 3)) for line in turn(f"g{n}", n * 700)]
    rewound = [*turn("rewound", 2500), {"$rewindTo": "rewound-asked"}]
    return {
        f"{CHATS}/session-1-s1.jsonl": [header(), *original, *rewound],
        f"{CHATS}/session-1-again.jsonl": [header(), *original],
        f"{CHATS}/s1/helper.jsonl": [header("helper", kind="subagent"), *turn("helped", 5)],
        f"{CHATS}/session-2-s2.jsonl": [header("s2", 3000), *original, *turn("own", 3001)],
    }


FUZZ_TURN = "turn"


def fuzz_files(name):
    rules = "--- Context from: /w/GEMINI.md ---\nCANARY-\n--- End of Context from: /w/GEMINI.md ---"
    masked = {"id": "m", "content": [response(f"{name}-a-tool", output="<tool_output_masked>")]}
    asked = {"agent_name": "reviewer"}
    root = [
        header(name, projectHash="0" * 64),
        prompt("context", 0, f"<session_context>{rules}</session_context>"),
        prompt(FUZZ_TURN, 0),
        *tool_round(f"{name}-a", 1, displayName="run (db MCP Server)"),
        *tool_round(f"{name}-b", 2, name="activate_skill", args={"name": "tidy"})[2:],
        *tool_round(f"{name}-c", 3, name="invoke_agent", args=asked, agentId=f"{name}-h")[2:],
        message("gemini", f"{name}-made-up", 4, [{"text": "CANARY-"}], tokens=None),
        {"$patch": {"updates": [masked], "removeIds": ["context"]}},
        {"$rewindTo": FUZZ_TURN},
        *compaction(f"{name}-summary", 5),
        {"$set": {"summary": "CANARY-title", "messages": [answer(f"{name}-d", 6, thoughts=3)]}},
    ]
    helper = [header(f"{name}-h", kind="subagent"), *tool_round(f"{name}-e", 3)[2:]]
    return {f"{CHATS}/session-1-{name}.jsonl": root, f"{CHATS}/{name}/{name}-h.jsonl": helper}
