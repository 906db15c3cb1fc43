"""pi's session files."""

import json

import pytest

from support.formats.pi import (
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
from support.logs import SONNET, event, launch, stored_calls
from support.machine import codes

NOTHING = (0, 0, 0, 0)


def rows(machine, key):
    return {row[key]: row["input"] for row in machine.usage([key])["rows"]}


def test_a_reply_has_its_provider_its_answering_model_and_its_logged_cost(machine):
    used = usage(cost=0.25, cacheWrite1h=15)
    answer = reply(1, usage=used, provider="gateway", model="auto", responseModel="own-model")
    machine.write(path(), [header(), answer])
    (call,) = stored_calls(machine)
    assert (call.agent, call.provider, call.model) == ("shop", "gateway", "own-model")
    assert (call.input, call.cache_write_1h) == (130, 15)
    assert machine.usage()["totals"]["costUsd"] == 0.25


@pytest.mark.parametrize("parent", ["parentSession", "branchedFrom"])
def test_u4_a_fork_adds_only_its_own_calls_and_stands_in_for_a_lost_original(machine, parent):
    copied = [reply(1), summary(2)]
    machine.write(path("fork"), [header("fork", 5, **{parent: "/gone"}), *copied, reply(6)])
    assert machine.totals()[0] == 390
    machine.write(path(), [header(), *copied])
    sessions = [call.session for call in stored_calls(machine)]
    assert len(sessions) == 3 and sessions[0] == sessions[1] != sessions[2]


def test_u4_a_session_of_format_1_counts_once_after_it_is_rewritten_with_ids(machine):
    answers = [reply(1, responseId=None), reply(2, responseId=None)]
    bare = [{key: value for key, value in found.items() if key != "id"} for found in answers]
    machine.write(path(), [header(version=1), *bare])
    assert machine.totals()[0] == 260
    machine.write(path(), [header(), *answers, reply(3)])
    assert machine.totals()[0] == 390


def test_u4_entry_ids_that_repeat_in_another_file_are_other_calls(machine):
    machine.write(path(), [header(), reply(1)])
    machine.write(path("s2"), [header("s2"), {**reply(2), "id": "e1"}])
    assert machine.totals()[0] == 260


def test_usage_outside_replies_counts_by_its_origin(machine):
    warm = entry("usage", 4, kind="cache_warm", model=SONNET, usage=usage((0, 50, 0, 0)))
    others = [summary(2), summary(3, kind="branch_summary"), warm, result(5, usage=usage())]
    machine.write(path(), [header(), reply(1), *others])
    expected = {"root": 130, "compaction": 260, "background": 50, "subagent": 130}
    assert rows(machine, "origin") == expected
    assert rows(machine, "model") == {SONNET: 440, "unknown/pi": 130}


@pytest.mark.parametrize(
    "entries",
    [
        [reply(1), entry("model_change", 2, modelId="other"), summary(3)],
        [entry("model_change", 1, modelId="router"), reply(2), summary(3)],
        [reply(1), summary(3, fromHook=True)],
    ],
    ids=["after a switch", "under a router", "by an extension"],
)
def test_u5_a_summary_has_no_model_unless_a_reply_showed_which_is_selected(machine, entries):
    machine.write(path(), [header(), *entries])
    assert rows(machine, "model") == {SONNET: 130, "unknown/pi": 130}


def test_a_summary_of_two_calls_is_no_invocation(machine):
    both = summary(1, summary="History.\n\n---\n\n**Turn Context (split turn):**\n\nTurn.")
    machine.write(path(), [header(), both, summary(2)])
    assert [call.kind for call in stored_calls(machine)] == ["sum", "invocation"]


def test_u9_a_summary_from_before_usage_was_logged_is_flagged(machine):
    machine.write(path(), [header(), reply(1), summary(2, None, fromHook=True)])
    assert not codes(machine.usage())
    machine.write(path(), [summary(3, None)], append=True)
    assert codes(machine.usage()) == {"unlogged_compaction"}


@pytest.mark.parametrize(
    ("own", "models"),
    [
        ({}, {SONNET: 260}),
        ({"usage": usage((20, 200, 40, 10))}, {SONNET: 260}),
        ({"usage": usage((30, 300, 60, 15))}, {"unknown/pi": 390}),
    ],
    ids=["listed", "listed and summed", "the sum has more"],
)
def test_a_subagents_calls_count_once_from_its_parents_tool_result(machine, own, models):
    machine.write(path(), [header(), delegated(5, [prompt(1), reply(2), reply(3)], **own)])
    assert rows(machine, "model") == models
    assert set(rows(machine, "origin")) == {"subagent"}


def test_u4_a_subagent_that_also_has_a_session_of_its_own_counts_once(machine):
    machine.write(path(), [header(), delegated(5, [reply(2)])])
    machine.write(path("child"), [header("child", 1), reply(2)])
    assert machine.totals()[0] == 130


def test_details_of_another_shape_are_flagged_only_if_they_hold_usage(machine):
    machine.write(path(), [header(), reply(1), result(2, details={"results": 1, "messages": []})])
    assert not codes(machine.usage())
    odd = {"results": [{"messages": [{"role": "assistant", "usage": {"tokens": 9}}]}]}
    machine.write(path(), [result(3, details=odd)], append=True)
    assert codes(machine.usage()) == {"unknown_format"}


@pytest.mark.parametrize(
    ("failed", "input", "flags"),
    [
        (reply(2, NOTHING, stopReason="error", content=[], responseId=None), 130, set()),
        (reply(2, (10, 100, 20, 1), stopReason="error"), 260, {"partial_output"}),
        (reply(2, (10, 100, 20, 1), stopReason="aborted"), 260, {"partial_output"}),
        (reply(2, NOTHING, stopReason="aborted"), 130, {"unfinished_call"}),
        (reply(2, NOTHING, stopReason="error"), 130, {"unfinished_call"}),
        (reply(2, (0, 0, 0, 9)), 130, {"unfinished_call", "unreported_cache_read"}),
        (reply(2, stopReason="error", rawStopReason="refusal"), 260, set()),
    ],
    ids=["rejected", "cut", "cancelled", "cancelled early", "cut early", "no input", "refused"],
)
def test_u9_a_failed_call_counts_for_what_is_known_of_it(machine, failed, input, flags):
    machine.write(path(), [header(), reply(1), failed])
    assert (machine.totals()[0], codes(machine.usage())) == (input, flags)


def test_u1_googles_input_included_the_cache_read_in_older_releases(machine):
    older = reply(1, api="google-generative-ai", usage=usage((110, 100, 0, 5), totalTokens=115))
    newer = reply(2, (10, 100, 0, 5), api="google-generative-ai")
    machine.write(path(), [header(), older, newer])
    assert [call.input for call in stored_calls(machine)] == [110, 110]


def test_u3_a_later_format_counts_but_is_flagged(machine):
    machine.write(path(), [header(version=4), reply(1)])
    assert (machine.totals()[0], codes(machine.usage())) == (130, {"unknown_format"})


def test_sessions_are_found_wherever_a_release_or_a_setting_put_them(machine):
    machine.write(".pi/agent/settings.json", json.dumps({"sessionDir": "~/chosen"}))
    machine.write(".pi/agent/2026-01-01_old.jsonl", [header("old"), reply(1)])
    machine.write(".pi/agent/git/package/fixture.jsonl", [header("no session"), reply(2)])
    machine.write("chosen/a.jsonl", [header("a"), reply(3)])
    assert machine.totals()[0] == 260
    machine.write("moved/b.jsonl", [header("b"), reply(4)])
    machine.env["PI_CODING_AGENT_SESSION_DIR"] = str(machine.home / "moved")
    assert machine.totals()[0] == 390


def test_a_run_has_the_entries_that_its_launch_named_and_their_context(machine):
    opening = system(
        1, ["bash", "mcp__db__run"], project_context=instructions(), skills=skills("a")
    )
    patch = system(4, project_context=None)
    machine.write(path(), [header(), opening, prompt(2), reply(3), patch, reply(5), reply(6)])
    machine.analyze()
    ties = [event("tie", session="s1", turn=turn) for turn in ("e3", "e5")]
    machine.ingest(launch(runtime="pi"), *ties)
    assert machine.analyze()["runs"][0]["input"] == 260
    held = [{block.id for block in call.detail.held} for call in stored_calls(machine)]
    assert held[1] >= {"mcp.db", "skills.listing", "system.tools", "task"}
    assert "instructions.project" in held[0] - held[1]
    assert b"CANARY" not in machine.stored_bytes()
