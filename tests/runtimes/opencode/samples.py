"""OpenCode's kinds of usage record, for `test_conformance.py`."""

import json

from support.logs import SONNET, OpenCode, ms, opencode_tokens


def step_finish_parts(machine, records):
    with OpenCode(machine.home) as store:
        store.session("s1")
        for n, counts in enumerate(records, 1):
            store.call("s1", f"m{n}", n, opencode_tokens(*counts))


def session_messages(machine, records):
    with OpenCode(machine.home) as store:
        store.session("s1", version="2.0.0")
        store.db.execute("CREATE TABLE session_message (id, session_id, type, data)")
        for n, counts in enumerate(records, 1):
            times = {"created": ms(n), "completed": ms(n + 1)}
            data = {"model": {"id": SONNET}, "time": times, "tokens": opencode_tokens(*counts)}
            row = f"m{n}", json.dumps(data)
            store.db.execute("INSERT INTO session_message VALUES (?, 's1', 'assistant', ?)", row)


SAMPLES = {"`step-finish` part": step_finish_parts, "`session_message` row": session_messages}
