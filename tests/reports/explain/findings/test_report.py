"""Findings in the whole report: from logs to the screen, JSON and Markdown."""

import json
import re

import pytest

from agentteam.core.model.quality import GAPS_BY_CODE
from agentteam.reports.explain.findings.ranking import least_worth
from agentteam.reports.flags import flags_of_gap
from agentteam.runtimes.advice import advice_for
from agentteam.runtimes.registry import RUNTIMES
from support import logs
from support.machine import NOON, Machine

SESSION = "CANARY-session"
WORDS = "the quick brown fox jumps over the lazy dog. "  # about 9 tokens


def wasteful_log():
    """A large instruction file, a large result read twice, a loop and a change of model."""
    file = {"type": "Project", "path": "/work/app/CANARY-rules.md", "content": WORDS * 900}
    records = [logs.attachment(0, "instructions", files=[file]), logs.prompt(0, promptId="p1")]
    read = "Read", {"file_path": "/work/app/CANARY-file.py"}, WORDS * 1500, 13_000
    poll = "Bash", {"command": "CANARY-command"}, "pending", 30
    cached, size = 0, 20_000
    for number, (tool, arguments, output, growth) in enumerate([read, read, *[poll] * 12]):
        use = {"type": "tool_use", "id": f"t{number}", "name": tool, "input": arguments}
        counts = 0, cached, size - cached, 20
        records.append(logs.answer(number, 2 * number + 1, counts, content=[use]))
        records.append(logs.tool_result(2 * number + 2, use["id"], output))
        cached, size = size, size + growth
    records.append(logs.answer("last", 60, (0, 0, size, 20), model="claude-opus-4-6"))
    about = {"sessionId": SESSION, "gitBranch": "CANARY-branch"}
    return [{**record, **about} for record in records]


@pytest.fixture
def host(tmp_path):
    machine = Machine(tmp_path, NOON)
    machine.write(logs.claude_path(SESSION), wasteful_log())
    yield machine
    machine.close()


def test_findings_are_ranked_and_the_same_for_a_range_its_session_and_a_repeat(host):
    found = host.call("explain", {"all": True})["findings"]
    kinds = {"instructions", "tool_results", "repeated_reads", "loop", "cache_change"}
    assert {finding["kind"] for finding in found} == kinds
    savings = [finding["savingUsd"] for finding in found]
    assert savings == sorted(savings, reverse=True)
    assert {finding["sessions"][0]["session"] for finding in found} == {SESSION}
    assert host.call("explain", {"all": True})["findings"] == found
    assert host.call("explain", {"session": SESSION})["findings"] == found


def test_a_run_has_the_findings_of_its_own_calls(host):
    host.analyze()
    host.ingest(logs.launch(), logs.event("tie", session=SESSION, turn="p1"))
    run, session = (host.call("explain", {key: "last"}) for key in ("run", "session"))
    assert run["scope"] == "run"
    assert [f["savingUsd"] for f in run["findings"]] == [
        f["savingUsd"] for f in session["findings"]
    ]


def test_each_runtime_has_findings_of_its_own(host):
    codex = logs.codex_start() + logs.token_counts([(50_000, 0, 10), *[(50_000, 49_920, 10)] * 9])
    host.write(logs.codex_path(), codex)
    found = host.call("explain", {"all": True})["findings"]
    (unlisted,) = [finding for finding in found if finding["runtime"] == "codex"]
    assert "AGENTS.md" in unlisted["action"]
    assert [carrier["session"] for carrier in unlisted["sessions"]] == ["t1"]


def test_the_users_text_is_in_no_sentence(host):
    for finding in host.call("explain", {"all": True})["findings"]:
        details = [fact["detail"] for fact in finding["evidence"]]
        sentences = [finding[key] for key in ("title", "action", "assumes", "copy")]
        assert "CANARY" not in json.dumps(sentences + details)


@pytest.mark.slow
def test_the_first_screen_has_three_findings_and_markdown_has_no_session_text(host):
    def explain(*options):
        return host.cli("explain", "--all", "--no-daemon", *options, env={"COLUMNS": "80"}).stdout

    screen, listed, markdown = explain(), explain("--findings"), explain("--findings", "--markdown")
    assert len(re.findall(r"^Save \$", screen, re.MULTILINE)) == 3
    assert len(screen.splitlines()) <= 40
    assert max(map(len, screen.splitlines())) <= 80
    assert listed.count("Assumes:") == markdown.count("Assumes:") == 5
    assert all(f"CANARY-{name}" in listed for name in ("rules", "file", "command", "session"))
    assert "CANARY" not in markdown + explain("--markdown")


@pytest.mark.slow
def test_a_clean_session_says_that_there_is_nothing_to_change(host):
    calls = [logs.answer("a", 1, (0, 0, 20_000, 500)), logs.answer("b", 9, (0, 20_000, 600, 500))]
    host.write(
        logs.claude_path("clean"),
        [{**call, "sessionId": "clean"} for call in calls],
    )
    screen = host.cli("explain", "--session", "clean", "--no-daemon").stdout
    assert "Nothing to change: the logs show no saving of $0.02 or more." in screen

    unpriced = logs.answer("c", 20, model="a-model-with-no-price", session="clean")
    host.write(logs.claude_path("clean"), [unpriced], append=True)
    screen = host.cli("explain", "--session", "clean", "--no-daemon").stdout
    assert "The usage that is traced and priced shows no saving of $0.02" in screen


@pytest.mark.parametrize(("cost", "least"), [(0.2, 0.02), (3, 0.06), (100, 1), (3000, 15)])
def test_the_least_saving_grows_with_the_bill(cost, least):
    assert least_worth(cost) == pytest.approx(least)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_every_runtime_is_told_of_its_own_instruction_file(runtime):
    action = advice_for(runtime).add_rule("Be brief.")
    assert RUNTIMES[runtime].instruction_files[0] in action.text


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_no_advice_names_another_runtime(runtime):
    advice = advice_for(runtime)
    actions = [
        *(advice.turn_on_caching(), advice.compact_before_break(), advice.compact_at(100_000)),
        *(advice.remove_servers(["a"]), advice.remove_skills(["a"]), advice.inspect_start()),
        *(advice.remove_subagent_types(["a"]), advice.set_subagent_model("cheap", ["a"])),
        *(advice.limit_results(tool, 5000) for tool in RUNTIMES[runtime].own_tools),
    ]
    shared = GAPS_BY_CODE.keys() - {"placeholder_output"}  # which only Claude Code's logs have
    flags = [flag for code in shared for flag in flags_of_gap(code, 1, {}, runtime)]
    said = f"{actions} {[(flag.reason, flag.advice) for flag in flags]}"
    assert not re.findall(rf"\b(?:{'|'.join(RUNTIMES.keys() - {runtime})})\b", said.lower())


@pytest.mark.parametrize(
    ("runtime", "tool", "copy"),
    [
        ("copilot", "view", "Search first"),
        ("copilot", "read_bash", "Filter long output"),
        ("gemini", "read_file", "Search first"),
        ("gemini", "run_shell_command", '"tools": {"truncateToolOutputThreshold": 15000}'),
    ],
)
def test_the_advice_on_long_results_suits_the_tool(runtime, tool, copy):
    assert advice_for(runtime).limit_results(tool, 5000).copy.startswith(copy)
