"""What a Kimi wire log shows of each call's context."""

from support import logs
from support.timelines import explained

SYSTEM = """Be useful.
<!-- From: /work/site/AGENTS.md -->
Keep it short.
```````
## Available skills
### Project
- deploy: Ships it
### Built-in
- update-config: Edits it
"""


def test_a_reply_follows_its_usage_and_a_compaction_keeps_the_prompts(machine):
    prompt = {
        "role": "user",
        "origin": {"kind": "user"},
        "content": [{"type": "text", "text": "Go"}],
    }
    first = logs.kimi_step("a", 1, (5000, 0, 0, 20))
    first[2:2] = [
        logs.kimi_event("tool.call", 1.6, toolCallId="c", name="Read", args={"path": "a.py"}),
        logs.kimi_event("tool.result", 1.6, toolCallId="c", result={"output": "abcde" * 1000}),
    ]
    records = [
        {"type": "profile.bind", "systemPrompt": SYSTEM},
        {"type": "context.append_message", "message": prompt},
        *first,
        *logs.kimi_step("b", 2, (1000, 5000, 0, 5)),
        {"type": "context.apply_compaction", "summary": "abcde" * 100, "keptUserMessageCount": 1},
        *logs.kimi_step("c", 3, (5100, 0, 0, 5)),
    ]
    machine.write(logs.kimi_path(), records)
    report, (start, grown, compacted) = explained(machine)
    assert grown == {**start, "model.tool_calls": 20, "tool.Read": 980}
    assert compacted == {**start, "summary": 100} and {"task", "instructions.project"} < set(start)
    assert (report["neverUsed"], report["sessions"][0]["id"]) == (["skill.deploy"], "session_1")
