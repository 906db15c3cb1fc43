"""Gemini CLI's logs."""

import hashlib
import json

import pytest

from agentteam.core.clock import DAY
from agentteam.runtimes.adapters import ADAPTERS
from support.formats.gemini import (
    CHATS,
    TOUCH,
    answer,
    compaction,
    message,
    prompt,
    reopen,
    response,
    tool_round,
    write,
)
from support.logs import stored_calls
from support.machine import codes

MADE_UP = message("gemini", "made-up", 9, [{"text": "CANARY interrupted"}], tokens=None)


def rows(machine, key):
    return {row[key]: row["input"] for row in machine.usage((key,))["rows"]}


@pytest.mark.parametrize(
    ("tokens", "counted", "flags"),
    [
        ({}, (1000, 300, None, 50), set()),
        ({"tool": 200, "total": 1250}, (1200, 300, None, 50), set()),
        ({"total": 1010}, (1000, 300, None, 10), set()),  # the output has the thoughts already
        ({"total": 0}, (1000, 300, None, 50), set()),
        ({"total": 7}, (1000, 300, None, 50), {"unknown_format"}),
        ({"cached": 5000}, (1000, 1000, None, 50), {"unknown_format"}),
    ],
)
def test_u1_thoughts_are_output_and_tool_tokens_are_input(machine, tokens, counted, flags):
    write(machine, [answer("a", 1, thoughts=40, tokens=tokens)])
    assert (machine.totals(), codes(machine.usage())) == (counted, flags)


def test_a_message_that_is_written_again_is_one_call(machine):
    first = tool_round("a", 1)
    write(machine, [prompt("p", 0), *first, answer("b", 2, 2000), first[2]])
    assert [call.input for call in stored_calls(machine)] == [1000, 2000]
    assert not codes(machine.usage())


def test_a_rewound_call_still_counts(machine):
    write(machine, [prompt("p", 0), answer("a", 1), {"$rewindTo": "p"}, TOUCH])
    assert (machine.totals()[0], codes(machine.usage())) == (1000, set())


@pytest.mark.parametrize("ending", [[{"$rewindTo": "p"}], [reopen(), TOUCH, MADE_UP]])
def test_u9_a_call_that_is_cancelled_or_killed_is_flagged(machine, ending):
    write(machine, [prompt("p", 0), *tool_round("a", 1), *ending])
    assert (machine.totals()[0], codes(machine.usage())) == (1000, {"unfinished_call"})


def test_messages_that_the_runtime_makes_up_without_losing_a_call_raise_no_flag(machine):
    refused = message("user", "no", 3, [response("t", output="[Operation Cancelled] by you")])
    binary = message("gemini", "ack", 2, [{"text": "Received.", "thought": True}], tokens=None)
    write(machine, [*tool_round("a", 1), binary, answer("b", 3), refused, MADE_UP])
    assert (machine.totals()[0], codes(machine.usage())) == (2000, set())


def test_an_answer_without_usage_is_flagged_until_its_numbers_come(machine):
    write(machine, [prompt("p", 0), {**answer("a", 1), "tokens": None}])
    assert codes(machine.usage()) == {"unfinished_call"}
    machine.write(f"{CHATS}/session-1-s1.jsonl", [answer("a", 1)], append=True)
    assert (machine.totals()[0], codes(machine.usage())) == (1000, set())


def test_a_compaction_is_flagged_and_a_resume_is_not(machine):
    log = [prompt("p", 0), answer("a", 1), reopen(), TOUCH, prompt("q", 2, "<state_snapshot>?")]
    write(machine, [*log, answer("b", 3)])
    assert not codes(machine.usage())
    more = [*compaction("sum", 4, prompt("copy", 4), removes=["a"]), answer("c", 5)]
    machine.write(f"{CHATS}/session-1-s1.jsonl", more, append=True)
    assert (machine.totals()[0], codes(machine.usage())) == (3000, {"unlogged_compaction"})


def test_a_line_that_repeats_the_history_adds_only_what_is_new(machine):
    history = [prompt("p", 0), answer("a", 1)]
    write(machine, [*history, {"$set": {"messages": [*history, answer("b", 2, 500)]}}])
    assert (machine.totals()[0], codes(machine.usage())) == (1500, set())
    compacted = {"$set": {"messages": compaction("sum", 4)[1:3]}}
    machine.write(f"{CHATS}/session-1-s1.jsonl", [compacted, compacted], append=True)
    assert (machine.totals()[0], codes(machine.usage())) == (1500, {"unlogged_compaction"})


def test_u4_an_imported_session_counts_its_copies_where_they_were_made(machine):
    write(machine, [answer("a", 1), answer("b", 11, 2000)], "copy", start=10)
    assert machine.totals()[0] == 3000
    write(machine, [answer("a", 1)])
    assert sorted(session["input"] for session in machine.analyze()["sessions"]) == [1000, 2000]


def test_u4_the_copies_that_upgrades_leave_count_once_and_under_their_project(machine):
    digest = hashlib.sha256(b"/work/shop").hexdigest()
    old = write(machine, [answer("a", 1)], name="session-1.json", projectHash=digest)
    machine.write(".gemini/projects.json", json.dumps({"projects": {"/work/shop": "shop"}}))
    machine.write(f".gemini/tmp/{digest}/chats/session-1.json", old.read_bytes())
    old.unlink()
    assert rows(machine, "agent") == {"shop": 1000}
    write(machine, [answer("a", 1)], name="session-1.json")
    write(machine, [answer("a", 1), answer("b", 2, 500)], name="session-1.jsonl")
    assert rows(machine, "agent") == {"shop": 1500}


def test_a_subagent_counts_in_its_parents_session(machine):
    write(machine, [answer("a", 1)])
    write(machine, [answer("b", 2, 500)], "helper", name="s1/helper.jsonl", kind="subagent")
    assert rows(machine, "origin") == {"root": 1000, "subagent": 500}
    assert len({call.session for call in stored_calls(machine)}) == 1


def test_the_variable_replaces_the_users_home_and_other_files_are_not_logs(machine):
    write(machine, [answer("a", 1)])
    machine.write(".gemini/tmp/shop/logs.json", "[]")
    (machine.home / "moved").mkdir()
    (machine.home / ".gemini").rename(machine.home / "moved/.gemini")
    machine.env["GEMINI_CLI_HOME"] = str(machine.home / "moved")
    assert (machine.totals()[0], codes(machine.usage())) == (1000, set())


@pytest.mark.parametrize(
    ("retention", "days"),
    [("{}", 30), ('{"maxAge": "2w", /* ours */}', 14), ('{"enabled": false}', None), ("7", 30)],
)
def test_logs_last_as_long_as_the_settings_say(machine, retention, days):
    file = machine.write("settings.json", f'{{"general": {{"sessionRetention": {retention}}}}}')
    assert ADAPTERS["gemini"].log_lifetime(str(file.parent)) == (days and days * DAY)


def test_the_ledger_has_instructions_skills_and_each_result_once(machine):
    rules = "--- Context from: /w/GEMINI.md ---\n{}\n--- End of Context from: /w/GEMINI.md ---"
    opening = prompt("context", 0, f"<session_context>{rules.format('r' * 400)}</session_context>")
    skill = tool_round("a", 1, name="activate_skill", args={"name": "greet"}, output="s" * 800)
    log = [opening, prompt("p", 0), *skill, *tool_round("b", 2, output="o" * 1200), answer("c", 3)]
    write(machine, log)
    (session,) = machine.analyze()["sessions"]
    last = stored_calls(machine)[-1].detail
    sizes = {block.id: block.size for block in last.held}
    assert (sizes["instructions.project"], sizes["skill.greet"]) == (79, 158)
    assert (last.tool_output, last.complete) == ({"tool.read_file": 238}, False)
    assert session["input"] == 3000 and b"CANARY" not in machine.stored_bytes()
