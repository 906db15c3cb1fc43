"""What a pi session shows of each call's context."""

from support.formats.pi import (
    chain,
    delegated,
    entry,
    header,
    instructions,
    path,
    prompt,
    reply,
    result,
    skills,
    summary,
    system,
    usage,
)
from support.logs import SONNET
from support.timelines import explained, text_of_size

READ = ("read", {"path": "a.py"})


def call(second, input, output=20, **fields):
    return reply(second, (input, 0, 0, output), **fields)


def test_the_prompt_is_split_and_what_was_offered_but_not_used_is_named(machine):
    servers = "Servers:\n- mcp__docs (codemode): Finds pages\n- mcp__mail (codemode)"
    files = instructions() + instructions(file="/home/me/.pi/agent/AGENTS.md")
    sections = {"project_context": files, "skills": skills("a", "b"), "mcp_servers": servers}
    entries = [
        system(1, ["bash", "mcp__db__run"], **sections),
        prompt(2),
        call(3, 400, tool=("read", {"path": "/skills/a/SKILL.md"})),
        result(4, text_of_size(500), nestedCalls={"calls": [{"name": "mcp__docs__find"}]}),
        call(5, 920),
        entry("session_info", 6, name="Tidy the shop"),
    ]
    machine.write(path("named otherwise"), [header(), *chain(entries)])
    report, (start, grown) = explained(machine)
    assert {"instructions.project", "instructions.user", "mcp.db", "skills.listing"} < set(start)
    assert grown["skill.a"] == 500
    assert sorted(report["neverUsed"]) == ["mcp.db", "mcp.mail", "skill.b"]
    session = report["sessions"][0]
    assert (session["id"], session["title"]) == ("s1", "Tidy the shop")


def test_going_back_in_the_tree_drops_the_branch_that_was_left(machine):
    entries = [
        *(prompt(1), call(2, 5000)),
        *(prompt(3), call(4, 5030, tool=READ), result(5, text_of_size(1000)), call(6, 6050)),
        summary(7, None, "branch_summary", summary=text_of_size(200), parentId="e2"),
        call(8, 5220),
    ]
    machine.write(path(), [header(), *chain(entries)])
    _, (start, _, left, returned) = explained(machine)
    assert left["tool.read"] == 1000
    assert returned == {**start, "model.text": 20, "summary": 200}


def test_a_compaction_keeps_the_entries_that_it_names(machine):
    entries = [
        *(prompt(1), call(2, 5000, tool=READ), result(3, text_of_size(3000))),
        *(call(4, 8020, tool=("bash", {})), result(5, text_of_size(1000)), call(6, 9040)),
        summary(7, (900, 0, 0, 100), summary=text_of_size(100), firstKeptEntryId="e4"),
        call(8, 6130),
    ]
    machine.write(path(), [header(), *chain(entries)])
    _, (*_, transcript, compacted) = explained(machine)
    assert not {"start.unlisted", "tool.bash"} & set(transcript)
    assert compacted["tool.bash"] == 1000 and "tool.read" not in compacted
    assert 90 < compacted["summary"] < 120


def test_a_subagent_has_its_type_and_cache_warming_reads_the_roots_context(machine):
    child = [prompt(3), call(4, 700, tool=READ), result(5, text_of_size(300)), call(6, 1020)]
    warm = entry("usage", 8, kind="cache_warm", model=SONNET, usage=usage((0, 5000, 0, 1)))
    entries = [prompt(1), call(2, 5000, tool=("subagent", {})), delegated(7, child), warm]
    machine.write(path(), [header(), *chain(entries)])
    _, calls = explained(machine)
    assert calls[2]["tool.read"] == 300 and calls[3] == calls[0]
    rows = machine.usage(["subagent"])["rows"]
    assert {row["subagent"]: row["input"] for row in rows}["worker"] == 1720
