"""What a Gemini CLI log shows of each call's context."""

import pytest

from support.formats.gemini import TOUCH, answer, compaction, prompt, response, tool_round, write
from support.timelines import explained, text_of_size

LARGE = text_of_size(4000)


def instructions(path, text):
    return f"--- Context from: {path} ---\n{text}\n--- End of Context from: {path} ---"


def opening():
    rules = instructions("/work/shop/GEMINI.md", text_of_size(1000))
    return [prompt("context", 0, f"<session_context>{rules}</session_context>"), prompt("p", 0)]


def about(tokens):
    return pytest.approx(tokens, rel=0.05)


@pytest.mark.parametrize("name", ["session-1-s1.jsonl", "session-1-s1.json"])
def test_a_result_that_is_logged_twice_counts_once_in_either_format(machine, name):
    log = [*opening(), *tool_round("a", 1, 9000, output=LARGE), answer("b", 2, 13_000)]
    write(machine, log, name=name, summary="Fix the cart")
    report, contexts = explained(machine)
    assert [found.get("tool.read_file") for found in contexts] == [None, about(4000)]
    assert contexts[0]["instructions.project"] == pytest.approx(1000, rel=0.25)
    assert report["sessions"][0]["title"] == "Fix the cart"


def test_instructions_that_a_tool_discovers_are_not_its_output(machine):
    found = instructions("/work/shop/api/GEMINI.md", LARGE)
    output = f"{LARGE}\n\n--- Newly Discovered Project Context ---\n{found}"
    write(
        machine, [prompt("p", 0), *tool_round("a", 1, 9000, output=output), answer("b", 2, 17_000)]
    )
    last = explained(machine)[1][-1]
    assert (last["tool.read_file"], last["instructions.project"]) == (about(4000), about(4000))


@pytest.mark.parametrize("place", ["p", "q"])
def test_a_rewind_drops_what_followed_its_prompt(machine, place):
    log = [
        *opening(),
        answer("a", 1, 9000),
        prompt("q", 2),
        *tool_round("b", 3, 9020, output=LARGE),
    ]
    log += [answer("c", 4, 13_000), {"$rewindTo": place}, prompt("r", 5), answer("d", 6, 9020)]
    write(machine, log)
    contexts = explained(machine)[1]
    assert [found.get("tool.read_file") for found in contexts] == [None, None, about(4000), None]
    assert ("model.text" in contexts[-1]) == (place == "q")


def test_a_compaction_leaves_its_summary_and_the_instructions(machine):
    log = [*opening(), *tool_round("a", 1, 9000, output=LARGE), answer("b", 2, 13_000)]
    write(machine, [*log, *compaction("sum", 3), prompt("q", 4), answer("c", 5, 9150)])
    first, _, last = explained(machine)[1]
    assert "tool.read_file" not in last and last["summary"] > 100
    assert last["instructions.project"] == first["instructions.project"]


def test_a_result_that_waits_during_a_compaction_outlasts_it(machine):
    *called, result, _ = tool_round("a", 1, 9000, output=LARGE)
    write(machine, [*opening(), *called, *compaction("sum", 3), result, answer("b", 4, 13_150)])
    assert explained(machine)[1][-1]["tool.read_file"] == about(4000)


def test_a_subagents_instructions_are_not_its_task(machine):
    loaded = f"\n<loaded_context>{instructions('/work/shop/GEMINI.md', LARGE)}</loaded_context>"
    log = [prompt("job", 3, f"{loaded}Look"), answer("c", 4, 9000)]
    write(machine, log, "h", name="s1/h.jsonl", kind="subagent")
    (context,) = explained(machine)[1]
    assert context["task"] < 10 and context["instructions.project"] > 3000


def test_a_masked_result_leaves_the_context(machine):
    masked = {"id": "a-result", "content": [response("a-tool", output="<tool_output_masked>")]}
    log = [*opening(), *tool_round("a", 1, 9000, output=LARGE)]
    log += [*tool_round("b", 2, 13_000, "glob", output=LARGE), answer("c", 3, 17_000)]
    write(machine, [*log, {"$patch": {"updates": [masked]}}, TOUCH, answer("d", 4, 13_030)])
    last = explained(machine)[1][-1]
    assert (last.get("tool.read_file"), last["tool.glob"]) == (None, about(4000))


def test_a_skill_is_a_part_and_a_subagent_has_the_type_that_its_parent_asked_for(machine):
    skill = tool_round("a", 1, 9000, "activate_skill", {"name": "greet"}, LARGE)
    asked = tool_round("b", 2, 13_000, "invoke_agent", {"agent_name": "reviewer"}, agentId="h")
    write(machine, [prompt("p", 0), *skill, *asked])
    write(machine, [prompt("job", 3), answer("c", 4)], "h", name="s1/h.jsonl", kind="subagent")
    report, contexts = explained(machine)
    assert contexts[1]["skill.greet"] == about(4000)
    assert [(found["type"], found["calls"]) for found in report["subagents"]] == [("reviewer", 1)]
