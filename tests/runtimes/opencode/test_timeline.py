"""What OpenCode's store shows of each call's context."""

from support import logs
from support.timelines import explained, text_of_size


def call(store, session, id, second, input, *parts, output=20, **fields):
    store.call(session, id, second, None, **fields)
    for part in parts:
        store.part(session, id, **part)
    store.part(session, id, type="step-finish", tokens=logs.opencode_tokens(input, 0, 0, output))


def test_a_messages_parts_are_the_next_calls_input_and_a_compaction_sends_a_transcript(machine):
    state = {"status": "completed", "input": {"filePath": "a.py"}, "output": text_of_size(3000)}
    with logs.OpenCode(machine.home) as store:
        store.session("ses_1")
        store.session("ses_2", 2, parent="ses_1")
        call(store, "ses_1", "m1", 1, 8000, {"type": "tool", "tool": "read", "state": state})
        call(store, "ses_1", "m2", 2, 11_020)
        call(
            store, "ses_1", "m3", 3, 1510, {"type": "text", "text": text_of_size(400)}, summary=True
        )
        call(store, "ses_1", "m4", 4, 8400)
        call(store, "ses_2", "m5", 5, 700, agent="auditor")
        report, contexts = explained(machine)
    assert contexts[1] == {"start.unlisted": 8000, "model.tool_calls": 20, "tool.read": 3000}
    assert contexts[2] == {"model.tool_calls": 10, "tool.read": 1500}
    assert contexts[3] == {"start.unlisted": 8000, "summary": 400}
    assert [(found["type"], found["input"]) for found in report["subagents"]] == [("auditor", 700)]
