"""Active sessions have the figures that `explain --session` gives, and the state of their cache."""

from uuid import UUID

import pytest

from agentteam.core.clock import HOUR, iso
from agentteam.reports.status import sessions as building
from support import logs
from support.formats import copilot, gemini, qwen
from support.limits import redraw, status_line

NOW = 7200  # the machine's clock, in seconds after START


def active(machine):
    return machine.call("now", {})["sessions"]


def test_a_session_has_its_context_cost_pace_and_cache(machine):
    hourly = {"cache_creation": {"ephemeral_1h_input_tokens": 1000}}
    machine.write(
        logs.claude_path(),
        [
            logs.answer("a", 10, (0, 0, 49_000, 100)),
            logs.answer("b", NOW - 120, (0, 49_000, 1000, 100), usage=hourly),
        ],
    )
    helper = logs.answer("c", NOW - 60, (1000, 0, 0, 0), isSidechain=True, agentId="x")
    machine.write(logs.claude_path("s1/subagents/agent-x"), [helper])
    machine.write(logs.claude_path("old"), [logs.answer("d", NOW - 3700, session="old")])
    (session,) = active(machine)
    assert session["costUsd"] == machine.call("explain", {"session": "s1"})["totals"]["costUsd"]
    assert (session["id"], session["subagents"], session["calls"]) == ("s1", 1, 3)
    assert session["context"] == {"used": 50_000, "size": 200_000}
    # Sonnet costs $3 for a million tokens in, $0.30 read, $6 written for an hour, and $15 out.
    assert session["usdPerHour"] == pytest.approx(4 * (0.0147 + 0.006 + 0.0015 + 0.003))
    assert session["cacheExpiresAt"] == iso(logs.ms(NOW - 120) + HOUR)
    assert session["missCostUsd"] == pytest.approx(50_000 * 5.7e-6)
    assert session["cacheLifetime"] == "logged"


def test_a_context_size_is_reported_or_listed_but_never_below_the_context(machine):
    machine.write(logs.claude_path(), [logs.answer("a", NOW - 9, (300_000, 0, 0, 1))])
    (session,) = active(machine)
    assert (session["context"]["size"], session["cacheExpiresAt"]) == (None, None)
    status_line(machine, redraw() | {"context_window": {"context_window_size": 1_000_000}})
    assert active(machine)[0]["context"] == {"used": 300_000, "size": 1_000_000}


def test_a_working_subagent_keeps_its_session_active(machine):
    (count,) = logs.token_counts([(9000, 4000, 5)])
    count["payload"]["info"]["model_context_window"] = 258_400
    root, child, grandchild = (str(UUID(int=number)) for number in (1, 2, 3))
    machine.write(logs.codex_path(root), [*logs.codex_start(root), count])
    for thread, parent, second in ((child, root, 9), (grandchild, child, NOW - 30)):
        start = logs.codex_start(thread, second - 5, parent_thread_id=parent)
        machine.write(
            logs.codex_path(thread), [*start, *logs.token_counts([(second, 0, 1)], second)]
        )
    (session,) = active(machine)
    assert (session["id"], session["input"], session["subagents"]) == (root, 9009 + NOW - 30, 2)
    assert session["context"] == {"used": 9000, "size": 258_400}
    assert session["cacheLifetime"] == "assumed"


def test_every_runtime_with_a_timeline_is_listed_latest_first(machine):
    machine.write(logs.kimi_path(), logs.kimi_step("k", NOW - 50))
    with logs.OpenCode(machine.home) as opencode:
        opencode.session("ses_1")
        opencode.call("ses_1", "m1", NOW - 40, logs.opencode_tokens())
        found = [(row["runtime"], row["context"]["used"]) for row in active(machine)]
    assert found == [("opencode", 130), ("kimi", 130)]


def test_a_model_with_no_price_has_no_cost_and_no_pace(machine):
    machine.write(logs.claude_path(), [logs.answer("a", NOW - 9, model="in-house")])
    (session,) = active(machine)
    assert [session[key] for key in ("costUsd", "usdPerHour", "missCostUsd")] == [None] * 3


def test_today_is_that_of_usage_in_the_callers_zone(machine):
    machine.write(logs.claude_path(), [logs.answer("a", 60), logs.answer("b", NOW - 60)])
    for zone, day, calls in (("UTC", "2026-12-20", 2), ("Pacific/Auckland", "2026-12-21", 1)):
        today = machine.call("now", {"timezone": zone})["today"]
        assert today == machine.usage(since=day, timezone=zone)["totals"]
        assert today["calls"] == calls


def test_a_list_that_is_cut_says_so(machine):
    for number in range(building.MOST_SESSIONS + 2):
        call = logs.answer(number, NOW - 100 + number, session=f"s{number}")
        machine.write(logs.claude_path(f"s{number}"), [call])
    report = machine.call("now", {})
    assert len(report["sessions"]) == building.MOST_SESSIONS
    assert "session_limit" in {flag["code"] for flag in report["dataQuality"]}


def test_a_context_size_is_the_one_that_the_runtime_works_with(machine):
    response, answer = qwen.call("a", NOW - 9)
    qwen.write(machine, [response, {**answer, "contextWindowSize": 131_072}], "q")
    turn = copilot.turn(NOW - 9, maxPromptTokens=128_000)
    machine.write(copilot.path(), [copilot.start(), *turn])
    gemini.write(machine, [gemini.prompt("p", NOW - 10), gemini.answer("a", NOW - 9)], "g")
    sizes = {session["runtime"]: session["context"]["size"] for session in active(machine)}
    assert sizes == {"qwen": 131_072, "copilot": 128_000, "gemini": 1_048_576}
