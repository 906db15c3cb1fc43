"""`explain`, `sessions` and `usage --by`, from logs to reports."""

import random
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from agentteam.core.clock import DAY, iso
from agentteam.core.errors import InputError
from support import logs
from support.machine import NOON, Machine, lines
from support.timelines import Session, text_of_size


def explain(machine, **request):
    return machine.call("explain", request)


def inputs(report):
    found = Counter()
    for part in report["parts"]:
        found[part["id"]] += part["input"]
    return +found


def shop(name="s1", **fields):
    return Session(name, cwd="/work/shop", **{"gitBranch": "main", **fields})


def with_helper(machine):
    """A session that reads a large file, pauses past the cache's lifetime, and has a sub-agent."""
    main = shop("a1b2c3d4-1").prompt().answer("Read", {"file_path": "/work/shop/big.py"}, 5000)
    main.answer().pause(600).prompt("Go on").answer(miss=True).write(machine, "shop")
    helper = shop("a1b2c3d4-1", agentId="x1", isSidechain=True, start=2000, second=3)
    path = (
        helper.prompt("Look").answer("Grep", {"pattern": "x"}, 300).answer().write(machine, "shop")
    )
    path.with_suffix(".meta.json").write_text('{"agentType": "Explore", "description": "Find it"}')
    return main


def test_a_session_shows_its_additions_misses_and_sub_agents(machine):
    with_helper(machine)
    report = explain(machine, session="a1b2")
    (session,) = report["sessions"]
    assert (session["title"], session["agent"], session["branch"], session["calls"]) == (
        "Fix the login", "shop", "main", 5,
    )  # fmt: skip
    assert (session["startedAt"], session["lastCallAt"]) == (iso(logs.ms(1)), iso(logs.ms(603)))
    assert session["resume"] == "claude --resume a1b2c3d4-1"
    largest = report["additions"][0]
    assert (largest["name"], largest["tokens"], largest["calls"]) == ("big.py", 5000, 2)
    assert largest["costUsd"] == pytest.approx(5000 * (3.75 + 0.3) / 1e6)
    assert [(found["cause"], found["count"]) for found in report["misses"]] == [("idle", 1)]
    assert [(found["type"], found["calls"]) for found in report["subagents"]] == [("Explore", 2)]
    assert all(sum(call["parts"].values()) == call["input"] for call in report["calls"])
    assert explain(machine, session="last")["totals"] == report["totals"]


def test_instruction_files_are_named_by_project(machine):
    for project in ("shop", "blog"):
        files = [
            {"path": f"/work/{project}/CLAUDE.md", "type": "Project", "content": text_of_size(900)},
            {"path": "/home/u/.claude/CLAUDE.md", "type": "User", "content": text_of_size(100)},
        ]
        session = Session(project, cwd=f"/work/{project}").attach("instructions", 1000, files=files)
        session.prompt().answer().answer().write(machine, project)
    labelled = {
        (part["id"], part["label"]): part["input"]
        for part in explain(machine)["parts"]
        if part["id"].startswith("instructions")
    }
    assert labelled == {
        ("instructions.project", "shop/CLAUDE.md"): 1800,
        ("instructions.project", "blog/CLAUDE.md"): 1800,
        ("instructions.user", "~/.claude/CLAUDE.md"): 400,
    }


def test_e3_e8_calls_with_no_line_have_parts_of_their_own_and_rows_keep_the_total(machine):
    kept = shop().prompt().answer()
    kept.records.append(logs.cost_state((500, 0, kept.cached, 30)))
    kept.write(machine, "shop")
    gone = shop("s2", start=7000, second=50).answer().write(machine, "shop")
    machine.ingest({"type": "usage", "agent": "bot", "runtime": "own", "input": 42, "output": 1})
    machine.usage()
    gone.unlink()
    found = inputs(explain(machine))
    assert (found["unlisted_calls"], found["logs_gone"], found["events"]) == (500, 7000, 42)
    rows = {row["branch"]: row["input"] for row in machine.usage(["branch"])["rows"]}
    assert rows == {"main": kept.cached + 500, "(no log)": 7042}
    listed = machine.call("sessions", {})["sessions"]
    assert {row["id"]: row["input"] for row in listed} == {"s1": kept.cached + 500, None: 7042}


def test_e3_totals_from_before_the_state_was_lost_are_logs_gone(machine):
    path = shop().answer().write(machine, "shop")
    machine.usage()
    machine.restart()
    for lost in (path, *machine.state.glob("state.sqlite*")):
        lost.unlink()
    report = explain(machine)
    assert inputs(report) == {"logs_gone": 10_000}
    assert report["parts"][0]["costUsd"] == report["totals"]["costUsd"]


def test_e6_only_the_users_own_are_never_used_and_a_sub_agents_use_counts(machine):
    names = ["deploy", "polish", "kit:sweep", "simplify"]
    main = shop().attach("skill_listing", 40, content="\n".join(f"- {n}: Does it" for n in names))
    main.attach("deferred_tools_delta", 20, addedNames=["mcp__db__ask", "mcp__mail__send", "Edit"])
    lines = ["- Explore: Looks", "- critic: Judges", "- tester: Tests"]
    main.attach(
        "agent_listing_delta", 20, addedTypes=["Explore", "critic", "tester"], addedLines=lines
    )
    main.prompt().answer("Agent", {"subagent_type": "tester"}, 9).answer().write(machine, "shop")
    helper = shop(agentId="x1", isSidechain=True).answer("Skill", {"skill": "deploy"}, 9)
    helper.answer("Read", {"file_path": "/plugins/kit/sweep/SKILL.md"}, 9)
    helper.answer("mcp__db__ask", {}, 9).write(machine, "shop")
    assert set(explain(machine)["neverUsed"]) == {"skill.polish", "mcp.mail", "agent.critic"}


def test_e8_any_date_can_be_explained_with_detail_erased(machine):
    shop(second=-40 * DAY / 1000).prompt().answer("Read", {}, 900).answer().write(machine, "shop")
    machine.call("erase", {})
    week = explain(machine)
    assert (week["parts"], week["latestCallAt"][:10]) == ([], "2026-11-10")
    assert inputs(explain(machine, session="s1"))["tool.Read"] == 900


def test_the_period_before_is_given_only_where_history_covers_it(machine):
    shop().answer().write(machine, "shop")
    shop("s2", start=5000, second=-8 * DAY / 1000).answer().write(machine, "shop")
    assert explain(machine)["previous"] is None
    shop("s3", second=-20 * DAY / 1000).answer().write(machine, "shop")
    assert explain(machine)["previous"]["input"] == 5000


def test_a_broken_record_costs_only_its_own_step(machine):
    session = shop().prompt().answer("Read", {}, 900).answer("Bash", {}, 700).answer()
    before, result, after = session.records[:2], session.records[2:3], session.records[3:]
    text = f"{lines(before)}{lines(result)[:60]}\n{lines(after)}"
    machine.write(logs.claude_path("s1", "shop"), text)
    found = inputs(explain(machine))
    assert (found["unexplained"], found["tool.Bash"], found["tool.Read"]) == (2 * 930, 700, 0)


def test_an_unpriced_model_is_explained_in_tokens(machine):
    shop().answer("Read", {}, 900, model="mine").answer(model="mine").write(machine, "shop")
    report = explain(machine)
    assert {part["costUsd"] for part in report["parts"]} == {None}
    assert inputs(report)["tool.Read"] == 900


def test_a_fork_counts_only_its_own_calls_in_the_context_that_it_copied(machine):
    parent = shop().prompt().answer("Read", {}, 900).answer()
    parent.write(machine, "shop")
    fork = shop("s2", start=parent.size, second=20)
    fork.cached, fork.parent = parent.cached, parent.parent
    fork.records = [{**r, "sessionId": "s2", "requestSessionId": "s1"} for r in parent.records]
    fork.prompt("Another way").answer().write(machine, "shop")
    report = explain(machine, session="s2")
    assert (report["totals"]["calls"], inputs(report)["tool.Read"]) == (1, 900)
    assert explain(machine, session="s1")["totals"]["calls"] == 2


def test_a_codex_sub_agent_belongs_to_its_session(machine):
    spawn = {"subagent": {"thread_spawn": {"parent_thread_id": "t1", "agent_role": "auditor"}}}
    for thread, meta in (("t1", {"git": {"branch": "ABC-12-fix"}}), ("t2", {"source": spawn})):
        records = [*logs.codex_start(thread, **meta), logs.usage_record(thread, 5, (900, 0, 9))]
        machine.write(logs.codex_path(thread), records)
    (session,) = machine.call("sessions", {})["sessions"]
    assert (session["id"], session["input"], session["subagents"]) == ("t1", 1800, 1)
    assert explain(machine, session="t1")["subagents"][0]["type"] == "auditor"
    rows = machine.usage(["session", "subagent"])["rows"]
    assert [(row["session"], row["subagent"]) for row in rows] == [
        ("t1", "(main)"),
        ("t1", "auditor"),
    ]
    with pytest.raises(InputError, match="tickets"):
        machine.usage(["ticket"])
    machine.configure("tickets: '[A-Z]+-[0-9]+'")
    assert [row["ticket"] for row in machine.usage(["ticket"])["rows"]] == ["(none)", "ABC-12"]


def test_a_branch_and_a_search_narrow_the_totals_too(machine):
    session = shop().prompt().answer()
    first = session.cached
    session.fields["gitBranch"] = "next"
    session.answer().write(machine, "shop")
    shop("s2", second=50).prompt("Write the docs").answer().write(machine, "shop")
    report = explain(machine, branch="next")
    assert report["totals"]["input"] == inputs(report).total() == session.cached
    found = machine.call("sessions", {"search": "LOGIN shop"})
    assert [row["id"] for row in found["sessions"]] == ["s1"]
    assert found["totals"]["input"] == first + session.cached
    latest = machine.call("sessions", {"sort": "time"})["sessions"]
    assert [row["id"] for row in latest] == ["s2", "s1"]


def test_a_run_is_explained_without_the_rest_of_its_session(machine):
    machine.analyze()
    session = Session(promptId="p0").prompt().answer()
    session.fields["promptId"] = "p1"
    session.prompt().answer("Read", {}, 900).answer().write(machine)
    machine.ingest(logs.launch(), logs.event("tie", session="s1", turn="p1"))
    report, run = explain(machine, run="last"), machine.analyze(run="last")["runs"][0]
    assert (report["totals"]["calls"], report["totals"]["input"]) == (2, run["input"])


@pytest.mark.slow
def test_the_commands_fit_80_columns_and_refuse_an_unclear_session(real_time_machine):
    machine = real_time_machine
    assert "No log with usage" in machine.cli("--no-daemon").stdout
    with_helper(machine)
    shop("a1b2ffff-2").prompt("=SUM(1)\x1b[2J").answer().write(machine, "shop")
    shown = [
        machine.cli(*words, env={"COLUMNS": "80"}).stdout
        for words in (["--all"], ["sessions", "--all"], ["explain", "--session", "a1b2c"])
    ]
    assert max(len(line) for text in shown for line in text.splitlines()) <= 80
    assert "a pause let the cache expire" in shown[0] and "\x1b" not in "".join(shown)
    assert "big.py" in shown[2] and "Explore" in shown[2]
    assert ",'=SUM(1)" in machine.cli("sessions", "--all", "--csv").stdout
    for name, said in (("a1b2", "2 sessions begin with"), ("a1b3c3d4", "no session's id")):
        error = machine.cli("explain", "--session", name, status=2).stderr
        assert said in error and "a1b2c3d4-1" in error
    own = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "a1b2ffff-2"}
    assert machine.cli_json("explain", "--session", "current", env=own)["totals"]["calls"] == 1
    machine.cli("explain", "--session", "current", status=2)


def random_session(rng, name):
    session = Session(name, rng.randrange(3000, 30_000), rng.randrange(3000), cwd=f"/work/{name}")
    session.prompt()
    for _ in range(rng.randint(1, 12)):
        if rng.random() < 0.2:
            session.pause(rng.choice([5, 400])).prompt()
        if rng.random() < 0.1:
            session.add(
                logs.claude_line("system", session.second, name, subtype="compact_boundary")
            )
            session.size, session.cached = rng.randrange(2000, 9000), 0
        tool = rng.choice([None, "Read", "Bash", "mcp__db__ask"])
        model = rng.choice([logs.SONNET, logs.SONNET, "claude-opus-4-7"])
        session.answer(tool, {}, rng.randrange(4000), miss=rng.random() < 0.2, model=model)
    return session


@pytest.mark.parametrize("seed", range(6))
def test_e1_e3_a_session_has_the_same_figures_in_every_report_as_its_log_grows(seed):
    rng = random.Random(seed)
    sessions = [random_session(rng, f"s{number}") for number in range(3)]
    with tempfile.TemporaryDirectory() as scratch:
        machine, fresh = (Machine(Path(scratch, name), NOON) for name in ("grown", "fresh"))
        machine.analyze()
        for session in sessions:
            path, cut = logs.claude_path(session.name, session.name), rng.randint(1, 9)
            machine.write(path, session.records[:cut])
            explain(machine)
            machine.write(path, session.records[cut:], append=True)
            fresh.write(path, session.records)
        assert explain(machine)["parts"] == explain(fresh)["parts"]
        for request in ({}, {"since": iso(logs.ms(900))}, {"model": logs.SONNET}, {"agent": "s1"}):
            report = explain(machine, **request)
            usage = machine.call("usage", {"by": [], **request})["totals"]
            assert report["totals"] == usage and inputs(report).total() == (usage["input"] or 0)
            cost = sum(part["costUsd"] for part in report["parts"])
            assert cost == pytest.approx(usage["costUsd"] or 0, abs=1e-6)
            assert "logs_gone" not in inputs(report)
        by_session = {row["session"]: row for row in machine.usage(["session"])["rows"]}
        analyzed = {row["agent"]: row for row in machine.analyze()["sessions"]}
        for row in machine.call("sessions", {})["sessions"]:
            own = explain(machine, session=row["id"])["totals"]
            for key in ("input", "output", "costUsd"):
                others = [found[key] for found in (own, by_session[row["id"]], analyzed[row["id"]])]
                assert others == pytest.approx([row[key]] * 3)
        machine.close()
        fresh.close()
