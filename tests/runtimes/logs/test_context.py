"""What a context names. E6: a skill or server is used whichever conversation used it."""

import os

import pytest

from agentteam.core.home.keys import Key
from agentteam.runtimes.logs.context import Context, ContextState
from support.logs import (
    OpenCode,
    answer,
    attachment,
    claude_line,
    claude_path,
    codex_line,
    codex_path,
    codex_start,
    event,
    kimi_event,
    kimi_path,
    kimi_step,
    launch,
    opencode_tokens,
    prompt,
    stored_calls,
    token_counts,
    tool_result,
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


@pytest.mark.parametrize("log", ["s1", "s1/subagents/agent-1"])
def test_claude_uses_a_skill_by_a_command_by_its_file_or_by_working_under_it(machine, log):
    path = {"file_path": "/home/me/.claude/skills/read/SKILL.md"}
    read = [{"type": "tool_use", "id": "t1", "name": "Read", "input": path}]
    command = prompt(0, "<command-message>x</command-message><command-name>/typed</command-name>")
    quoted = tool_result(2, text="<command-name>/CANARY</command-name>")
    calls = answer("a", 1, content=read, attributionSkill="under"), quoted, answer("b", 3)
    machine.write(claude_path(log), [command, *calls])
    assert used(machine) == {"skill.typed", "skill.read", "skill.under"}


def never_used(machine):
    """What `analyze` says was never used, which must be what `explain` says."""
    found = {o["id"] for o in machine.analyze()["opportunities"] if o["kind"] != "exposure"}
    assert found == set(machine.call("explain", {})["neverUsed"])
    return found


def test_what_ships_with_claude_code_is_not_the_users(machine):
    listing = attachment(0, "skill_listing", content="- simplify: tidies up\n- deploy: ships it")
    servers = attachment(0, "deferred_tools_delta", addedNames=["mcp__ide__a", "mcp__db__a"])
    machine.write(claude_path(), [listing, servers, answer("a", 1, (5000, 0, 0, 1))])
    assert never_used(machine) == {"skill.deploy", "mcp.db"}


def test_what_ships_with_codex_is_not_the_users(machine):
    listing = (
        "<skills_instructions>\n### Available skills\n"
        "- imagegen: draws (file: /h/.codex/skills/.system/imagegen/SKILL.md)\n"
        "- ops:Deploy: ships (file: /h/.codex/skills/deploy/SKILL.md)"
    )
    message = {"type": "message", "role": "developer", "content": [{"text": listing}]}
    log = [*codex_start(), codex_line("response_item", 0.5, **message)]
    machine.write(codex_path(), [*log, *token_counts([(5000, 0, 10)])])
    assert never_used(machine) == {"skill.ops:Deploy"}


def test_an_opencode_sub_agent_uses_a_skill_and_a_server(machine):
    machine.analyze()
    with OpenCode(machine.home) as store:
        store.session("s1")
        store.call("s1", "m1", 1, opencode_tokens())
        store.session("s2", 2, parent="s1")
        store.call("s2", "m2", 3, opencode_tokens(11))
        for tool, arguments in (("skill", {"name": "sweep"}), ("my_db_query", {})):
            state = {"status": "completed", "input": arguments, "output": "ok"}
            store.part("s2", "m2", type="tool", tool=tool, state=state)
    offered = {"skill.sweep": "listed", "skill.idle": "listed"}
    offered |= {"mcp.my.db": "controllable", "mcp.idle": "controllable"}
    blocks = [{"block": id, "class": c, "size": 9, "fresh": True} for id, c in offered.items()]
    machine.ingest(launch(runtime="opencode"), event("tie", session="s1", turn="m1", blocks=blocks))
    found = {o["id"] for o in machine.analyze()["opportunities"] if o["kind"] != "exposure"}
    assert found == {"skill.idle", "mcp.idle"}


@pytest.mark.parametrize("path", ["/w/app/a/AGENTS.md", "/w/AGENTS.md", "/x/app/../b.md"])
def test_another_instruction_file_is_named_by_its_path_from_the_projects(tmp_path, path):
    key = Key.load(str(tmp_path))
    context = Context(ContextState(), key)
    assert context.instruction_id("/w/app/AGENTS.md") == "instructions.project"
    digest = key.digest(os.path.relpath(path, "/w/app"))
    assert context.instruction_id(path) == f"instructions.project.{digest[:8]}"
