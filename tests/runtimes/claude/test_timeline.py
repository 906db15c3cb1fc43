"""What a Claude Code log shows of each call's context."""

from support import logs
from support.timelines import Session, explained, text_of_size


def test_a_rewind_goes_on_from_its_parent_and_is_the_cause_of_a_miss(machine):
    session = Session().prompt().answer()
    parent, size = session.parent, session.size
    session.prompt().answer("Read", {}, 5000).answer()
    session.parent, session.size = parent, size
    session.prompt("Another way").answer(miss=True).write(machine)
    report, contexts = explained(machine)
    assert (contexts[2]["tool.Read"], contexts[3].get("tool.Read")) == (5000, None)
    assert [miss["cause"] for miss in report["misses"]] == ["history_changed"]


def test_a_sub_agent_that_only_progress_lines_show_has_a_timeline_of_its_own(machine):
    helper = Session(agentId="x", start=3000, second=1).prompt().answer("Grep", {}, 800).answer()
    session = Session().prompt().answer("Task", {"subagent_type": "Explore"}, 50)
    tool_call = session.records[1]["message"]["content"][0]["id"]
    for record in helper.records:
        data = {"type": "agent_progress", "agentId": "x", "message": record}
        session.add(logs.claude_line("progress", 2, data=data, parentToolUseID=tool_call))
    session.pause(9).answer().write(machine)
    report, contexts = explained(machine)
    assert [(found["type"], found["calls"]) for found in report["subagents"]] == [("Explore", 2)]
    assert [found.get("tool.Grep") for found in contexts] == [None, None, 800, None]


def test_a_compaction_in_a_log_of_its_own_reads_the_roots_context(machine):
    session = Session().prompt().answer("Read", {}, 5000).answer()
    session.write(machine)
    Session(agentId="acompact-1", start=session.size, second=9).prompt().answer().write(machine)
    report, contexts = explained(machine)
    assert contexts[-1]["tool.Read"] == 5000 and report["misses"] == []


def test_only_tools_that_are_sent_count_as_a_change_of_tools(machine):
    def request(name, *tools):
        shape = {"system": text_of_size(9000), "tools": [{"name": "Read"}, *tools]}
        session.records.append({"type": "api-request-shape", "shapeHash": name, "shape": shape})
        session.records.append({"type": "api-request", "shapeHash": name})

    session = Session().prompt()
    for name, tools in enumerate(
        ([], [{"name": "mcp__a__b", "defer_loading": True}], [{"name": "B"}])
    ):
        request(str(name), *tools)
        session.answer(miss=True)
    session.write(machine)
    report, contexts = explained(machine)
    assert [found["miss"] and found["miss"]["cause"] for found in report["calls"]] == [
        None, "unknown", "tools_changed",
    ]  # fmt: skip
    assert "start.unlisted" not in contexts[0]


def test_a_title_that_the_user_gave_outranks_the_models_and_the_prompt(machine):
    session = Session().prompt().answer()
    titles = []
    for line in (
        {"type": "summary", "summary": "Of another session", "leafUuid": "elsewhere"},
        {"type": "custom-title", "customTitle": "Mine"},
        {"type": "ai-title", "aiTitle": "The model's"},
    ):
        session.records.append(line)
        session.write(machine)
        titles.append(explained(machine)[0]["sessions"][0]["title"])
    assert titles == ["Fix the login", "Mine", "Mine"]
