"""What a Codex rollout shows of each call's context."""

import pytest

from support import logs
from support.timelines import explained

OUTPUT = "abcde" * 1000  # 900 tokens on GPT


def item(second, **payload):
    return logs.codex_line("response_item", second, **payload)


def message(role, text, second=0):
    return item(second, type="message", role=role, content=[{"type": "input_text", "text": text}])


def shell(command):
    call = item(
        1, type="function_call", name="exec", call_id="c", arguments=f'{{"cmd": "{command}"}}'
    )
    return call, item(2, type="function_call_output", call_id="c", output=OUTPUT)


@pytest.mark.parametrize("usage_first", [True, False], ids=["0.104", "0.144"])
def test_a_tools_output_is_in_the_next_call_wherever_the_usage_line_stands(machine, usage_first):
    first, second = logs.token_counts([(5000, 0, 20), (5920, 5000, 5)])
    call, output = shell("cat a.py")
    middle = [call, first, output, first] if usage_first else [call, output, first]
    machine.write(logs.codex_path(), [*logs.codex_start(), message("user", "Go"), *middle, second])
    report, (before, after) = explained(machine)
    assert (before.get("tool.exec"), after["tool.exec"], after["model.tool_calls"]) == (
        None,
        900,
        20,
    )
    assert (report["additions"][0]["name"], report["sessions"][0]["title"]) == ("cat a.py", "Go")


def test_e6_a_skill_is_used_by_reading_its_file_and_built_in_ones_are_not_the_users(machine):
    places = {"sweep": "", "polish": "", "imagegen": ".system/"}
    entries = "\n".join(f"- {n}: (file: /h/skills/{p}{n}/SKILL.md)" for n, p in places.items())
    listing = message("developer", f"<skills_instructions>\n### Available skills\n{entries}\n")
    first, second = logs.token_counts([(5000, 0, 20), (5920, 5000, 5)])
    records = [listing, *shell("cat /h/skills/sweep/SKILL.md"), first, second]
    machine.write(logs.codex_path(), [*logs.codex_start(), *records])
    report, contexts = explained(machine)
    assert (report["neverUsed"], contexts[1]["skill.sweep"]) == (["skill.polish"], 900)


def test_a_compaction_reads_the_context_and_leaves_its_summary(machine):
    records = [
        *(*logs.codex_start(), *shell("ls")),
        logs.usage_record("a", 1, (5000, 0, 20)),
        logs.usage_record("b", 2, (5920, 0, 90)),
        logs.codex_line("compacted", 3, message="abcde" * 100, compaction_response_id="b"),
        logs.usage_record("c", 4, (5090, 0, 5)),
    ]
    machine.write(logs.codex_path(), records)
    report, contexts = explained(machine)
    assert (contexts[1]["tool.exec"], report["misses"]) == (900, [])
    assert contexts[2] == {"start.unlisted": 5000, "summary": 90}
