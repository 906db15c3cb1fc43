"""What Qwen Code's logs show of each call's context."""

import pytest

from support.formats.qwen import PROJECT, call, event, prompt, response, system, tool_round, write
from support.timelines import explained, text_of_size

LARGE = text_of_size(4000)
READ = [prompt("p", 0), *tool_round("a", 1, 9000, output=LARGE), *call("b", 2, 13_000)]


def about(tokens):
    return pytest.approx(tokens, rel=0.05)


def test_a_session_has_its_parts_title_and_branch(machine):
    skill = tool_round("c", 4, 13_020, "skill", {"skill": "greet"}, LARGE)
    title = system("custom_title", "t", 5, {"customTitle": "Fix the cart"})
    write(machine, [*READ, prompt("q", 3), *skill, title, *call("d", 6, 17_020)])
    report, contexts = explained(machine)
    assert (contexts[-1]["tool.read_file"], contexts[-1]["skill.greet"]) == (about(4000),) * 2
    (session,) = report["sessions"]
    assert (session["title"], session["branch"]) == ("Fix the cart", "main")


def test_a_rewind_goes_on_from_its_parent(machine):
    log = [*READ, prompt("q", 3), *tool_round("c", 4, 13_020, "glob", output=LARGE)]
    log += [*call("d", 5, 17_020), system("rewind", "r", 6, {}, parentUuid="b-said")]
    write(machine, [*log, prompt("s", 7), *call("e", 8, 13_020)])
    *_, before, after = explained(machine)[1]
    assert (before["tool.glob"], after.get("tool.glob")) == (about(4000), None)
    assert after["tool.read_file"] == before["tool.read_file"]


def test_a_compaction_reads_the_context_and_leaves_its_summary(machine):
    history = [{"role": "user", "parts": [{"text": text_of_size(500)}]}]
    compaction = system("chat_compression", "done", 3, {"compressedHistory": history})
    write(machine, [*READ, response("sum", 3, 13_100), compaction, *call("c", 4, 9500)])
    *_, summarizing, after = explained(machine)[1]
    assert summarizing["tool.read_file"] == about(4000)
    assert (after.get("tool.read_file"), after["summary"]) == (None, about(500))


@pytest.mark.parametrize("has_own_log", [True, False])
def test_a_subagent_is_explained_from_its_own_log_or_else_from_events(machine, has_own_log):
    whose = {"prompt_id": "s1#explore-1#0", "subagent_name": "explore"}
    searched = event("tool_call", "ran", 3, function_name="glob", content_length=14_000, **whose)
    helper = [response("h1", 3, 5000, **whose), searched, response("h2", 4, 9000, **whose)]
    write(machine, [*READ, *helper])
    if has_own_log:
        own = [
            prompt("job", 3),
            *tool_round("x", 3, 5000, "glob", output=LARGE),
            *call("y", 4, 9000),
        ]
        machine.write(f"{PROJECT}/subagents/s1/agent-explore-1.jsonl", own)
    report, contexts = explained(machine)
    assert [(found["type"], found["calls"]) for found in report["subagents"]] == [("explore", 2)]
    assert (contexts[-1]["tool.glob"], "task" in contexts[-1]) == (about(4000), has_own_log)
