"""What a Copilot CLI session shows of each call's context."""

import pytest

from support.formats.copilot import (
    add_rows,
    compaction,
    event,
    older_turn,
    path,
    prompt,
    row,
    shutdown,
    start,
    tool_run,
    turn,
    usage,
)
from support.timelines import explained, text_of_size

SYSTEM = """Be useful.
<available_skills>
<skill><name>deploy</name><location>project</location></skill>
<skill><name>notes</name><location>project</location></skill>
<skill><name>customize</name><location>builtin</location></skill>
</available_skills>
<custom_instruction>
Keep it short.
</custom_instruction>
"""


def call(second, input, tool=None, **fields):
    return turn(second, (input, 0, 0, 20), tool=tool and (tool, {}), **fields)


def test_the_prompt_is_split_and_the_session_has_its_name_and_branch(machine):
    loaded = event("skill.invoked", 3, name="notes", content=text_of_size(500))
    opening = [start(), prompt(1), event("system.message", 1, content=SYSTEM)]
    calls = [*call(2, 5000, toolTokenCount=2000), loaded, *call(4, 5520, toolTokenCount=2000)]
    machine.write(path(), [*opening, *calls])
    machine.write(".copilot/session-state/s1/workspace.yaml", "id: s1\nname: 'Fix: the docs'\n")
    report, (first, grown) = explained(machine)
    assert {"instructions.project", "skills.listing", "system.tools", "task"} < set(first)
    assert grown == {**first, "model.text": 20, "skill.notes": 500}
    assert report["neverUsed"] == ["skill.deploy"]
    session = report["sessions"][0]
    assert (session["id"], session["title"], session["branch"]) == ("s1", "Fix: the docs", "fix")


def test_a_compaction_keeps_the_prompts_and_what_came_while_it_ran(machine):
    begin, end = compaction(5, usage((8500, 0, 0, 100)), summaryContent=text_of_size(100))
    before = [prompt(1), *call(2, 5000, "view"), *tool_run(3, "view", text_of_size(3000))]
    during = [*call(5.1, 8040, "bash"), *tool_run(6, "bash", text_of_size(1000))]
    end["timestamp"] = during[-1]["timestamp"]
    machine.write(path(), [start(), *before, *call(4, 8020), begin, *during, end, *call(7, 6120)])
    _, (first, _, _, summarizing, compacted) = explained(machine)
    assert summarizing["tool.view"] == 3000 and "tool.bash" not in summarizing
    assert compacted["task"] == first["task"] and "tool.view" not in compacted
    assert 980 < compacted["tool.bash"] < 1020 and 90 < compacted["summary"] < 110


def test_a_subagent_has_its_own_context_and_its_type(machine):
    child = [
        event("subagent.started", 3, "a", toolCallId="t", agentName="explore"),
        *call(4, 700, "grep", agent="a"),
        *tool_run(5, "grep", text_of_size(300), "a"),
        *call(6, 1020, agent="a"),
    ]
    report = tool_run(7, "task", text_of_size(100))
    machine.write(path(), [start(), *call(2, 5000, "task"), *child, *report, *call(8, 5120)])
    _, calls = explained(machine)
    assert calls[2]["tool.grep"] == 300 and calls[3]["tool.task"] == 100
    rows = machine.usage(["subagent"])["rows"]
    assert {found["subagent"]: found["input"] for found in rows}["explore"] == 1720


def test_an_older_releases_rows_are_explained_by_its_messages(machine):
    asks = older_turn(2, toolRequests=[{"toolCallId": "t", "name": "view"}])
    log = [prompt(1), *asks, *tool_run(3, "view", text_of_size(900)), *older_turn(4)]
    machine.write(path(), [start(version="1.0.83"), *log])
    add_rows(machine.home, [row(2, (5000, 0, 0, 20)), row(4, (5920, 0, 0, 20))])
    assert explained(machine)[1][1]["tool.view"] == 900


def test_e3_a_session_with_only_a_total_is_listed_with_unlisted_calls(machine):
    log = [prompt(1, "Fix the docs"), *older_turn(2), shutdown(3, (5000, 0, 0, 20))]
    machine.write(path(), [start(version="1.0.40"), *log])
    report = machine.call("explain", {"all": True})
    assert {part["id"]: part["input"] for part in report["parts"]}["unlisted_calls"] == 5000
    assert (report["sessions"][0]["id"], report["sessions"][0]["title"]) == ("s1", "Fix the docs")


@pytest.mark.parametrize("size", [-2, -(2**63), 10**30, "40", [40]])
def test_an_impossible_size_of_the_tool_definitions_is_left_out(machine, size):
    machine.write(path(), [start(), *turn(1, (5000, 0, 0, 9), toolTokenCount=size)])
    assert explained(machine)[1] == [{"start.unlisted": 5000}]
