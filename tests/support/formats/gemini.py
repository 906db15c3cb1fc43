"""Records in Gemini CLI's log format. Times are seconds after `logs.START`."""

import json

from agentteam.core.clock import iso
from support.logs import ms

CHATS = ".gemini/tmp/shop/chats"
TOUCH = {"$set": {"lastUpdated": iso(ms(0))}}


def write(machine, lines, session="s1", *, start=0, name=None, **about):
    """Write a session's log, with its header and its project's marker."""
    machine.write(".gemini/tmp/shop/.project_root", "/work/shop")
    header = {"sessionId": session, "startTime": iso(ms(start)), "kind": "main", **about}
    if name and name.endswith(".json"):
        document = json.dumps({**header, "messages": lines}, indent=2)
        return machine.write(f"{CHATS}/{name}", document)
    return machine.write(f"{CHATS}/{name or f'session-1-{session}.jsonl'}", [header, *lines])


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
