"""Qwen Code's session logs."""

import pytest

from support.formats.qwen import (
    PROJECT,
    assistant,
    call,
    chained,
    copied,
    event,
    path,
    prompt,
    response,
    system,
    tool_round,
    write,
)
from support.logs import stored_calls
from support.machine import codes


def rows(machine, key):
    return {row[key]: row["input"] for row in machine.usage((key,))["rows"]}


@pytest.mark.parametrize(
    ("protocol", "total", "output", "flags"),
    [
        ("openai", 1050, 50, set()),
        ("gemini", 1070, 70, set()),
        ("openai", 1070, 70, set()),  # a gateway in front of a Gemini model
        ("gemini", 0, 70, set()),
        ("openai", 0, 50, set()),
        ("openai", 999, 50, {"unknown_format"}),
    ],
)
def test_u1_output_has_the_thoughts_once_on_every_protocol(machine, protocol, total, output, flags):
    counts = {"thoughts_token_count": 20, "total_token_count": total}
    write(machine, [response("a", 1, 1000, 300, 50, auth_type=protocol, **counts)])
    assert (machine.totals(), codes(machine.usage())) == ((1000, 300, None, output), flags)


def test_only_an_auth_type_that_names_a_provider_is_one(machine):
    write(machine, [response("a", 1), response("b", 2, auth_type="qwen-oauth")])
    assert [call.provider for call in stored_calls(machine)] == ["", "qwen-oauth"]


def test_u4_the_files_that_repeat_calls_add_nothing(machine):
    helper = response("h", 2, 500, prompt_id="s1#explore-1#0", subagent_name="explore")
    write(machine, [prompt("p", 0), *call("a", 1), helper])
    machine.write(f"{PROJECT}/subagents/s1/agent-explore-1.jsonl", [assistant("other", 2, 500)])
    machine.write(".qwen/usage/token-usage-2026-12.jsonl", [{"id": "new", "inputTokens": 1000}])
    machine.write(f"{PROJECT}/chats/s1.ledger.jsonl", "not a log\n")
    assert rows(machine, "origin") == {"root": 1000, "subagent": 500}
    assert not codes(machine.usage())


def test_each_call_has_its_origin_however_the_lines_arrive(machine):
    compressed = {"compressedHistory": []}
    log = [
        *call("a", 1),
        response("older-subagent", 2, 500, prompt_id="s1#general-purpose-l3#0"),
        response("memory", 3, 400, prompt_id="s1#managed-auto-memory-extractor-d1#0"),
        response("automatic", 4, 2000),
        system("chat_compression", "c1", 4, compressed),
        response("manual", 5, 3000, prompt_id="compress-1798888788742"),
        system("chat_compression", "c2", 5, compressed),
        *call("b", 6),
        system("chat_compression", "with-no-call", 7, compressed),
    ]
    for line in chained(log):
        machine.write(path(), [line], append=True)
        machine.analyze()
    expected = {"root": 2000, "subagent": 500, "background": 400, "compaction": 5000}
    assert (rows(machine, "origin"), codes(machine.usage())) == (expected, set())


def test_u4_a_fork_and_an_archived_log_count_their_calls_once(machine):
    original = [prompt("p", 0), *call("a", 1)]
    write(machine, [*copied(original), *call("b", 5, 2000)], "fork")
    assert machine.totals()[0] == 3000
    machine.write(f"{PROJECT}/chats/archive/s1.jsonl", chained(original))
    assert sorted(session["input"] for session in machine.analyze()["sessions"]) == [1000, 2000]


def test_u10_a_cancelled_call_has_its_input_and_a_lower_bound_for_output(machine):
    write(machine, [*tool_round("a", 1), assistant("cancelled", 2, 2000, 300, 1)])
    assert machine.totals() == (3000, 600, None, 11)
    assert codes(machine.usage()) == {"partial_output"}


@pytest.mark.parametrize(
    ("failed", "flags"),
    [
        (event("api_error", "e", 1, response_id="r1"), {"unfinished_call"}),
        (event("api_error", "e", 1, response_id="r1", status_code=429), set()),
        (event("api_error", "e", 1, response_id=""), set()),
        (response("no-usage", 1, 0, 0, 0), {"unfinished_call"}),
    ],
)
def test_u9_a_cut_stream_is_flagged_and_a_refused_request_is_not(machine, failed, flags):
    write(machine, [prompt("p", 0), failed, *call("a", 2)])
    assert (machine.totals()[0], codes(machine.usage())) == (1000, flags)


def test_the_runtime_folder_moves_the_logs(machine):
    machine.write("elsewhere/projects/-work-shop/chats/s1.jsonl", call("a", 1))
    machine.env["QWEN_RUNTIME_DIR"] = str(machine.home / "elsewhere")
    assert rows(machine, "agent") == {"shop": 1000}


def test_the_ledger_has_the_task_skills_and_tool_output(machine):
    skill = tool_round("a", 1, name="skill", args={"skill": "greet"}, output="s" * 800)
    deferred = {"name": "mcp__tracker__lookup", "arguments": {}}
    lookup = tool_round("b", 2, name="tool_call", args=deferred, output="o" * 1200)
    write(machine, [prompt("p", 0, "CANARY" * 10), *skill, *lookup, *call("c", 3)])
    machine.analyze()
    last = stored_calls(machine)[-1].detail
    assert {block.id: block.size for block in last.held} == {"task": 13, "skill.greet": 158}
    assert (last.tool_output, last.used) == ({"tool.mcp__tracker__lookup": 238}, ("mcp.tracker",))
    assert b"CANARY" not in machine.stored_bytes()
