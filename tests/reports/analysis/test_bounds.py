"""Which figures of an analysis are lower bounds, and which calls can be counted."""

from support import logs
from support.logs import answer, claude_line, claude_path, event, launch, prompt, used

MEASURED = {"input", "uncachedInput", "cacheRead", "output", "invocations"}


def short(row):
    return MEASURED & set(row["limited"])


def fields(report):
    return {flag["field"] for flag in report["dataQuality"] if flag["state"] == "limited"}


def test_u9_only_the_killed_session_is_a_lower_bound(machine):
    cut = claude_line("api-request", 2, id="cut")
    machine.write(claude_path(), [answer("a", 1, (900, 0, 0, 1)), cut])
    machine.write(claude_path("s2"), [answer("b", 1, session="s2")])
    report = machine.analyze()
    assert [short(session) for session in report["sessions"]] == [MEASURED, set()]
    assert short(report["summary"]["sessionUsage"]) == {"input", "invocations"}
    assert short(report["summary"]["unattributedUsage"]) == {"input", "output"}
    assert report["headline"].startswith("At least 1,030 input")


def test_u10_a_placeholder_output_leaves_a_runs_input_exact(machine):
    machine.analyze()
    machine.write(
        claude_path(), [prompt(promptId="p"), answer("a", 1, stop=None, version="2.1.50")]
    )
    machine.ingest(launch(), event("tie", session="s1", turn="p"))
    report = machine.analyze()
    summary = report["summary"]
    assert short(report["runs"][0]) == short(summary) == {"output"}
    assert not {"totalObservedInput", "rootRuntimeInput"} & {*summary["limited"], *fields(report)}
    assert summary["unattributedUsage"]["limited"] == []


def test_u10_a_sessions_gap_leaves_the_runs_exact(machine):
    machine.analyze()
    machine.write(claude_path(), [answer("a", 1), claude_line("api-request", 2, id="cut")])
    machine.ingest(launch(), used(50, invocation="1", cacheRead=0))
    report = machine.analyze()
    assert short(report["runs"][0]) == short(report["summary"]) == set()
    assert "totalObservedInput" in report["summary"]["limited"]
    assert "output" not in fields(report)


def older_codex(machine, thread, calls):
    rules = f"# AGENTS.md instructions for /w\n<INSTRUCTIONS>{'x' * 400}</INSTRUCTIONS>"
    message = logs.codex_line(
        "response_item", 1, type="message", role="user", content=[{"text": rules}]
    )
    records = [*logs.codex_start(thread), message, *logs.token_counts(calls, second=2)]
    machine.write(logs.codex_path(thread), records)


def test_r5_an_older_codexs_calls_count_as_in_usage(machine):
    older_codex(machine, "t1", [(1000, 0, 1), (2000, 900, 1)])
    own = machine.analyze()["summary"]["sessionUsage"]
    assert (own["invocations"], own["averageInputPerInvocation"]) == (2, 1500)
    assert machine.usage()["totals"]["calls"] == 2


def test_a_blocks_size_is_not_added_up_over_sessions(machine):
    older_codex(machine, "t1", [(1000, 0, 1)])
    [alone] = machine.analyze()["ledger"]["blocks"]
    older_codex(machine, "t2", [(1100, 0, 1), (1200, 0, 1)])
    [shared] = machine.analyze()["ledger"]["blocks"]
    assert (shared["size"], shared["exposure"]) == (alone["size"], 3 * alone["size"])


def test_a_blocks_size_is_not_added_up_where_its_calls_are_unknown(machine):
    machine.analyze()
    for name in ("L1", "L2"):
        block = event("context", name, block="rules", text="x" * 400, **{"class": "controllable"})
        machine.ingest(launch(name), block, used(500, name=name, second=2))
    [block] = machine.analyze()["ledger"]["blocks"]
    assert (block["materialized"], block["exposure"]) == (2 * block["size"], None)
