"""The block ledger, from events and from logs."""

import pytest

from agentteam.core import limits
from support import logs
from support.logs import (
    answer,
    attachment,
    claude_line,
    claude_path,
    event,
    launch,
    prompt,
    tool_result,
    used,
)
from support.machine import codes


@pytest.fixture(autouse=True)
def detail_on(machine):
    machine.analyze()


TOKENS_PER_LETTER = {"claude": 0.2, "gpt": 0.18, "unknown": 0.198}
ESTIMATOR = {"name": "character-classes", "version": 1}


def text(tokens, model="claude"):
    return "x" * round(tokens / TOKENS_PER_LETTER[model])


def block(id, tokens, kind="controllable", **fields):
    return event("context", block=id, text=text(tokens, "unknown"), **{"class": kind, **fields})


def call(name, **fields):
    return used(1000, **{"invocation": name, "exposed": True, **fields})


def ledger(report):
    return {row["id"]: (row["materialized"], row["exposure"]) for row in report["ledger"]["blocks"]}


def states(report, field):
    return {flag["state"] for flag in report["dataQuality"] if flag["field"] == field}


def test_c1_c2_size_counts_each_time_and_exposure_once_per_root_call(machine):
    machine.ingest(
        launch(),
        block("rules", 100),
        block("vendor", 7, "runtime"),
        event("task", text=text(20, "unknown")),
        call("a"),
        call("a"),
        block("rules", 100),
        block("late", 50),
        call("b"),
        call("c", origin="compaction"),
        call("d", origin="subagent"),
    )
    report = machine.analyze()
    assert ledger(report) == {
        "rules": (200, 200),
        "late": (50, 50),
        "task": (20, 40),
        "vendor": (7, 14),
    }
    sizes = {
        "compiled": 277,
        "controllable": 250,
        "requiredPayload": 20,
        "controllableExposure": 250,
        "estimator": ESTIMATOR,
    }
    assert report["runs"][0]["context"] == sizes
    assert [(o["id"], o["shareOfInput"]) for o in report["opportunities"]] == [
        ("rules", 0.1),
        ("late", 0.025),
    ]


def test_c3_exposure_is_judged_apart_from_the_count(machine):
    machine.ingest(launch(), block("rules", 100), call("a", exposed=None))
    report = machine.analyze()
    assert (report["runs"][0]["invocations"], ledger(report)) == (1, {"rules": (100, None)})
    assert states(report, "controllableExposure") == {"unsupported"}
    machine.ingest(call("b"))
    report = machine.analyze()
    assert report["runs"][0]["context"]["controllableExposure"] == 100
    assert states(report, "controllableExposure") == {"limited"}


def test_c4_the_ledger_is_whole_beyond_the_top_and_marked_past_its_bound(machine):
    machine.ingest(launch(), *(block(f"b{n}", 1) for n in range(30)), call("a"))
    report = machine.analyze()
    assert (len(report["opportunities"]), len(ledger(report)), report["ledger"]["truncated"]) == (
        10,
        30,
        False,
    )
    machine.ingest(*(block(f"c{n}", 1) for n in range(limits.LEDGER_ROWS)))
    report = machine.analyze()
    assert report["ledger"]["truncated"] and "ledger_limit" in codes(report)


def test_c5_sizes_are_named_estimates_and_never_added_to_tokens(machine):
    machine.ingest(
        launch(), event("context", block="b", text="用" * 400, **{"class": "runtime"}), call("a")
    )
    report = machine.analyze()
    assert report["ledger"]["estimator"] == ESTIMATOR
    assert (ledger(report)["b"], report["summary"]["totalObservedInput"]) == ((365, 365), 1000)


def test_c5_a_block_is_sized_for_the_model_of_each_call(machine):
    rules = [{"path": "/work/app/CLAUDE.md", "type": "Project", "content": text(1000)}]
    models = ("claude-sonnet-4-5", "claude-opus-4-7", "gpt-5")
    calls = [answer(model, n + 1, model=model) for n, model in enumerate(models)]
    machine.write(claude_path(), [attachment(0, "instructions", files=rules), *calls])
    assert ledger(machine.analyze()) == {"instructions.project": (1000, 1000 + 1350 + 900)}


def test_c5_an_events_text_is_sized_for_its_launchs_model(machine):
    sent = event("context", block="b", text=text(1000), **{"class": "runtime"})
    machine.ingest(launch(model="claude-opus-4-7"), sent, call("a"))
    assert ledger(machine.analyze()) == {"b": (1350, 1350)}


def test_c5_a_senders_own_sizes_are_named_so_and_never_added_to_estimates(machine):
    measured = event("context", block="own", size=700, **{"class": "controllable"})
    machine.ingest(launch(), measured, call("a"))
    report = machine.analyze()
    assert report["ledger"]["estimator"] == {"name": "sender", "version": 1}
    assert (report["ledger"]["unexplained"], "mixed_estimators" in codes(report)) == (300, False)

    machine.ingest(block("rules", 100), call("b"))
    report = machine.analyze()
    [other] = report["ledger"]["others"]
    assert (ledger(report), ledger({"ledger": other})) == (
        {"own": (700, 1400)},
        {"rules": (100, 100)},
    )
    assert (other["estimator"], report["ledger"]["unexplained"]) == (ESTIMATOR, None)
    run = report["runs"][0]
    assert (run["context"]["controllable"], run["context"]["requiredPayload"]) == (700, None)
    assert "controllable" in run["limited"] and "mixed_estimators" in codes(report)


def claude_context(second):
    files = [
        {"path": "/home/me/.claude/CLAUDE.md", "type": "User", "content": text(10)},
        {"path": "/work/app/CLAUDE.md", "type": "Project", "content": text(200)},
    ]
    listing = "- greet: says hello\n- deploy: ships it now"
    return [
        attachment(second, "instructions", files=files),
        attachment(second, "skill_listing", content=listing),
    ]


def claude_call(name, second, tool=None, **fields):
    content = [{"type": "tool_use", "id": "t1", "name": tool}] if tool else []
    request = claude_line("api-request", second, id=name, shapeHash="h", **fields)
    return [
        request,
        answer(name, second, (5000, 0, 0, 1), requestRef=name, content=content, **fields),
    ]


@pytest.fixture
def claude_log():
    tools = [{"name": "Bash"}, {"name": "mcp__used__find"}, {"name": "mcp__idle__find"}]
    shape = claude_line(
        "api-request-shape", 0, shapeHash="h", shape={"system": text(300), "tools": tools}
    )
    skill = prompt(3, "Base directory for this skill: /s/greet\n" + text(40), isMeta=True)
    return [
        *[prompt(0, text(5), promptId="p1"), *claude_context(0), shape],
        *[*claude_call("a", 1, "mcp__used__find"), tool_result(2, text=text(1000)), skill],
        *claude_call("b", 4),
    ]


def test_r6_a_session_has_its_ledger_and_names_what_was_never_used(machine, claude_log):
    machine.write(claude_path(), claude_log)
    report = machine.analyze()
    found = ledger(report["sessions"][0])
    assert found["instructions.project"] == (200, 400)
    assert (found["system.prompt"], found["skill.greet"], found["task"]) == (
        (300, 600),
        (50, 50),
        (5, 10),
    )
    assert report["ledger"]["toolOutput"] == [
        {"tool": "mcp__used__find", "materialized": 1000, "exposure": 1000}
    ]
    assert report["ledger"]["unexplained"] == 10_000 - 1000 - sum(e for _, e in found.values())
    unused = {o["id"] for o in report["opportunities"] if o["kind"] != "exposure"}
    assert unused == {"mcp.idle", "skill.deploy"}


def test_c2_exposure_goes_through_a_resume_and_ends_at_compaction(machine, claude_log):
    machine.write(claude_path(), claude_log)
    machine.analyze()
    machine.restart()
    resumed = [prompt(10, text(6), promptId="p2"), *claude_call("c", 11)]
    compacted = [
        claude_line("system", 12, subtype="compact_boundary"),
        *claude_context(12),
        *claude_call("d", 13),
    ]
    machine.write(claude_path(), resumed + compacted, append=True)
    machine.ingest(launch(second=9), event("tie", session="s1", turn="p2"))
    report = machine.analyze(run="last")
    found = ledger(report)
    assert (found["instructions.project"], found["skill.greet"], found["task"]) == (
        (200, 400),
        (0, 50),
        (6, 11),
    )
    assert [each["afterCompaction"] for each in report["runs"][0]["calls"]] == [False, True]


def test_a_launch_that_declares_blocks_uses_those_alone(machine, claude_log):
    machine.write(claude_path(), claude_log)
    machine.ingest(launch(), event("tie", session="s1", turn="p1"))
    machine.analyze()
    machine.ingest(block("platform.rules", 70, second=0))
    assert ledger(machine.analyze(run="last")) == {"platform.rules": (70, 140)}


def test_a_context_record_of_an_unknown_shape_limits_exposure_and_loses_no_usage(
    machine, claude_log
):
    machine.write(
        claude_path(), [*claude_log, attachment(5, "instructions", files=7), *claude_call("c", 6)]
    )
    report = machine.analyze()
    assert report["summary"]["totalObservedInput"] == 15_000
    assert states(report, "controllableExposure") == {"limited"}


def test_a_codex_fork_carries_the_blocks_in_its_parents_log(machine):
    files = f"{text(3, 'gpt')}\n--- project-doc ---\n{text(90, 'gpt')}"
    rules = f"# AGENTS.md instructions for /w\n<INSTRUCTIONS>{files}</INSTRUCTIONS>"
    message = logs.codex_line(
        "response_item", 1, type="message", role="user", content=[{"text": rules}]
    )
    parent = [*logs.codex_start(), message, logs.usage_record("a", 2, (100, 0, 1))]
    machine.write(logs.codex_path(), [{**line, "ordinal": n} for n, line in enumerate(parent)])
    base = {"thread_id": "t1", "end_ordinal_exclusive": 4}
    start = logs.codex_start("f", 5, forked_from_id="t1", history_base=base)
    machine.write(logs.codex_path("f"), [*start, logs.usage_record("b", 6, (100, 0, 1))])
    assert ledger(machine.analyze()) == {
        "instructions.project": (90, 180),
        "instructions.user": (3, 6),
    }


def test_t1_a_task_is_what_the_operator_typed_and_is_stable_across_restarts(machine):
    def fingerprint(name, *extra):
        log = [
            prompt(1, "Fix it", promptId=name, session=name),
            *extra,
            answer(name, 3, session=name),
        ]
        machine.write(claude_path(name), log)
        machine.ingest(launch(name), event("tie", name, session=name, turn=name))
        report = machine.analyze(run="last")
        machine.restart()
        return report["comparability"]["taskPayload"]

    plain = fingerprint("a")
    assert plain == fingerprint("b", prompt(2, "<task-notification>done", session="b"))
    assert plain != fingerprint("c", prompt(2, "And this", session="c"))
    assert plain != fingerprint("d", prompt(2, [{"type": "image"}], session="d"))


@pytest.mark.parametrize("names", [{}, {"names": ["deploy"]}])
def test_p1_a_list_in_a_skills_description_is_not_taken_for_skills(machine, names):
    listing = "- deploy: ships it\n- CANARY-step: first\n- 先备份数据库\n- canary and more: x"
    log = [attachment(0, "skill_listing", content=listing, **names), answer("a", 1)]
    machine.write(claude_path(), log)
    unused = [o["id"] for o in machine.analyze()["opportunities"] if o["kind"] == "unused_skill"]
    assert unused == ["skill.deploy"]


@pytest.mark.parametrize(
    ("tasks", "state"),
    [
        ([], "none"),
        ([{"text": "a"}], "single"),
        ([{"text": "a"}, {"text": "b"}], "several"),
        ([{"text": "a"}, {"text": "a", "attachments": 1}], "unavailable"),
    ],
)
def test_t2_t3_no_payload_is_ignored_and_an_unavailable_one_fails_closed(machine, tasks, state):
    machine.ingest(
        launch(), block("rules", 1), *(event("task", **task) for task in tasks), call("a")
    )
    found = machine.analyze(run="last")["comparability"]
    assert (found["taskState"], found["taskPayload"] is not None) == (state, state == "single")
