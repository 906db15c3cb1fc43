"""E6: a skill or MCP server counts as used whichever conversation used it, and however."""

import pytest

from support.logs import (
    answer,
    claude_line,
    claude_path,
    codex_line,
    codex_path,
    codex_start,
    kimi_event,
    kimi_path,
    kimi_step,
    stored_calls,
    token_counts,
)


def used(machine):
    machine.analyze()
    return {block for call in stored_calls(machine) for block in call.detail.used}


@pytest.mark.parametrize("copied", [False, True])
def test_a_claude_sub_agent_uses_a_skill_and_a_server(machine, copied):
    content = [
        {"type": "tool_use", "id": "t1", "name": "Skill", "input": {"skill": "sweep"}},
        {"type": "tool_use", "id": "t2", "name": "Skill", "input": {"skill": "CANARY no name"}},
        {"type": "tool_use", "id": "t3", "name": "mcp__db__query", "input": {}},
    ]
    log = [answer("a", 1, content=content), answer("b", 2)]
    if copied:
        machine.write(claude_path(), [claude_line("progress", data={"message": m}) for m in log])
    else:
        machine.write(claude_path("s1/subagents/agent-1"), log)
    assert used(machine) == {"skill.sweep", "mcp.db"}


@pytest.mark.parametrize("meta", [{}, {"thread_source": "subagent"}])
def test_codex_uses_a_skill_by_reading_its_file(machine, meta):
    command = '{"cmd": "cat ~/.codex/skills/.system/sweep/SKILL.md notes/SKILL.md"}'
    call = {"type": "function_call", "name": "exec_command", "call_id": "c", "arguments": command}
    log = [*codex_start(**meta), codex_line("response_item", 0.5, **call)]
    machine.write(codex_path(), [*log, *token_counts([(100, 0, 10)])])
    assert used(machine) == {"skill.sweep"}


def test_a_kimi_sub_agent_uses_a_skill(machine):
    call = kimi_event("tool.call", 2, name="Skill", args={"skill": "sweep"})
    machine.write(kimi_path(agent="agent-1"), [*kimi_step("a", 1), call, *kimi_step("b", 3)])
    assert used(machine) == {"skill.sweep"}
