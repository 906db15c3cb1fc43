"""Codex's rollouts, and the ways in which counting them goes wrong."""

import itertools

import pytest
import zstandard

from agentteam.runtimes.codex.context import split_instructions
from support.logs import (
    codex_line,
    codex_path,
    codex_start,
    stored_calls,
    token_count,
    token_counts,
    usage_record,
)
from support.machine import codes, lines

A, B, C = (100, 0, 10), (150, 90, 20), (170, 140, 30)
SPAWNED = {"source": {"subagent": {"thread_spawn": {"parent_thread_id": "t1"}}}}


def rows(machine, *keys):
    return {tuple(row[key] for key in keys): row["input"] for row in machine.usage(keys)["rows"]}


def test_a_call_exists_only_when_the_total_moves(machine):
    first, second = token_counts([A, A])
    empty = codex_line("event_msg", 0, type="token_count", info=None)
    machine.write(codex_path(), [*codex_start(), empty, first, first, second, second])
    assert machine.totals() == (200, 0, None, 20)


def test_q2_an_absent_cache_write_is_no_reported_zero(machine):
    machine.write(codex_path(), [*codex_start(), *token_counts([A])])
    assert "unreported_cache_write" in codes(machine.usage(), "unsupported")
    machine.write(codex_path("t2"), [*codex_start("t2"), usage_record("r", 1, B, write=7)])
    assert machine.totals() == (250, 90, 7, 30)
    assert not codes(machine.usage()) and machine.usage()["totals"]["limited"] == ["cacheWrite"]


def test_u3_a_total_equal_to_its_last_call_starts_a_generation(machine):
    machine.write(codex_path(), [*codex_start(), *token_counts([A, B]), *token_counts([A, C], 9)])
    assert machine.totals()[0] == 100 + 150 + 100 + 170
    assert not codes(machine.usage())


def test_u3_a_stale_snapshot_adds_nothing_and_is_limited(machine):
    one, two, three, four = token_counts([A, B, C, A])
    machine.write(codex_path(), [*codex_start(), one, two, three, two, three, four])
    assert machine.totals()[0] == 520
    assert codes(machine.usage()) == {"ambiguous_counter"}


def test_u3_a_first_total_that_is_not_its_last_call_has_no_baseline(machine):
    machine.write(codex_path(), [*codex_start(), *token_counts([A, B, C])[1:]])
    assert machine.totals()[0] == 320
    assert codes(machine.usage()) == {"ambiguous_counter"}


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_u4_replays_count_once_and_siblings_each_count(machine, order):
    replay = token_counts([A, B, C], second=50)
    files = [
        (codex_path(), [*codex_start(), *token_counts([A, B])]),
        (codex_path("c1"), [*codex_start("c1", 50, **SPAWNED), *replay]),
        (codex_path("c2"), [*codex_start("c2", 50, **SPAWNED), *replay]),
    ]
    for index in order:
        machine.write(*files[index])
        machine.usage()
    assert rows(machine, "origin") == {("root",): 250, ("subagent",): 340}
    assert not codes(machine.usage())


def test_a_parent_that_goes_on_may_make_the_same_call_as_its_fork(machine):
    later = token_count(90, (250, 90, 30), B)
    machine.write(codex_path(), [*codex_start(), *token_counts([A]), later])
    fork = [*codex_start("f", 50, forked_from_id="t1"), *token_counts([A, B], 50)]
    machine.write(codex_path("f"), fork)
    assert machine.totals()[0] == 400


@pytest.mark.parametrize(("replayed_at", "flags"), [(50, {"unmarked_fork"}), (1, set())])
def test_with_the_parent_gone_its_copies_count_once(machine, replayed_at, flags):
    for fork, own in (("f1", B), ("f2", C)):
        log = [*token_counts([A], replayed_at), *token_counts([own], 60, total=A)]
        marks = [codex_line("event_msg", 60, type="task_started", turn_id="ffffffff-ffff-7")]
        thread = f"01a29352-b200-7{fork}"
        log[1:1] = [] if flags else marks
        machine.write(codex_path(fork), [*codex_start(thread, 50, forked_from_id="t1"), *log])
    assert machine.totals()[0] == 420
    assert codes(machine.usage()) == flags


def test_a_fork_that_starts_at_its_parents_total_repeats_nothing(machine):
    base = {"forked_from_id": "t1", "history_base": {"thread_id": "t1"}}
    repeated, own = token_counts([A, B], 50)
    machine.write(
        codex_path("f"), [*codex_start("f", 50, **base), repeated, usage_record("r", 51, B), own]
    )
    assert machine.totals()[0] == 150
    assert not codes(machine.usage())


def test_archived_and_compressed_forms_count_once(machine):
    log = [*codex_start(), *token_counts([A, B, C])]
    machine.write(codex_path() + ".zst", zstandard.compress(lines(log[:3]).encode()))
    assert machine.totals()[0] == 100
    plain = machine.write(codex_path(), log[:4])
    assert machine.totals()[0] == 250
    plain.unlink()
    machine.write(".codex/archived_sessions/rollout-t1.jsonl", log)
    assert machine.totals()[0] == 420


@pytest.mark.parametrize("record_first", [True, False])
def test_u7_one_file_holds_both_eras_and_only_records_have_ids(machine, record_first):
    old, new = token_counts([A, B])
    totals = new["payload"]["info"]["total_token_usage"]
    pair = [usage_record("r", 2, B, thread_token_usage=totals), new]
    machine.write(codex_path(), [*codex_start(), old, *(pair if record_first else pair[::-1])])
    machine.write(codex_path("t2"), [*codex_start("t2"), usage_record("r2", 2, C)])
    sessions = {s["input"]: s["invocations"] for s in machine.analyze()["sessions"]}
    assert sessions == {250: 2, 170: 1}


def test_a_compaction_is_known_by_the_line_after_it_and_goes_to_the_old_model(machine):
    machine.write(codex_path(), [*codex_start(), usage_record("c", 1, A, model="gpt-5.5")])
    machine.usage()
    compacted = codex_line("compacted", 2, compaction_response_id="c")
    machine.write(codex_path(), [compacted], append=True)
    assert rows(machine, "origin", "model") == {("compaction", "gpt-5.3-codex"): 100}
    assert not codes(machine.usage())


def test_a_compaction_without_a_record_is_limited(machine):
    machine.write(codex_path(), [*codex_start(), *token_counts([A]), codex_line("compacted", 2)])
    assert codes(machine.usage()) == {"unlogged_compaction"}


def test_u3_a_failed_sum_check_is_limited(machine):
    record = usage_record("r", 1, A)
    record["payload"]["usage"]["total_tokens"] = 999
    machine.write(codex_path(), [*codex_start(), record])
    assert "unknown_format" in codes(machine.usage())


def test_u9_title_calls_are_stated_once_as_unsupported(machine):
    for thread in ("t1", "t2"):
        machine.write(codex_path(thread), [*codex_start(thread), usage_record(thread, 1, A)])
    flags = [flag for flag in machine.usage()["dataQuality"] if flag["code"] == "unlogged_calls"]
    assert [(flag["state"], flag["runtime"]) for flag in flags] == [("unsupported", "codex")]


@pytest.mark.parametrize("fork_first", [True, False])
def test_u4_a_fork_of_a_deleted_fork_repeats_nothing_of_the_first(machine, fork_first):
    calls = token_counts([(100, 0, 1), (200, 0, 1), (400, 0, 1)])
    calls[1]["timestamp"] = codex_start(second=11)[0]["timestamp"]
    calls[2]["timestamp"] = codex_start(second=21)[0]["timestamp"]
    first = [*codex_start("a"), calls[0]]
    deleted = [*codex_start("b", 10, forked_from_id="a"), *first, calls[1]]
    files = [("a", first), ("c", [*codex_start("c", 20, forked_from_id="b"), *deleted, calls[2]])]
    for name, records in files[::-1] if fork_first else files:
        machine.write(codex_path(name), records)
        machine.usage()
    assert machine.totals()[0] == 700


def test_u4_a_replay_that_leaves_calls_out_repeats_nothing(machine):
    calls = [(100, 0, 1), (200, 0, 1), (400, 0, 1)]
    machine.write(codex_path("a"), [*codex_start("a"), *token_counts(calls)])
    first, _, third, own = token_counts([*calls, (800, 0, 1)], second=11)
    machine.write(codex_path("b"), [*codex_start("b", 10, forked_from_id="a"), first, third, own])
    assert (machine.totals()[0], codes(machine.usage())) == (1500, set())


@pytest.mark.parametrize("shown_by", [["item"], ["event"], ["event", "item"]])
def test_a_web_search_counts_once_and_opening_a_page_is_none(machine, shown_by):
    types = {"item": ("response_item", "web_search_call"), "event": ("event_msg", "web_search_end")}
    searches = [
        codex_line(types[name][0], 0.5, type=types[name][1], action={"type": action})
        for action in ("search", "open_page", "search")
        for name in shown_by
    ]
    start = codex_start(model_provider="azure")
    machine.write(codex_path(), [*start, *searches, *token_counts([A, B])])
    found = [(call.provider, call.web_searches) for call in stored_calls(machine)]
    assert found == [("azure", 2), ("azure", 0)]


def test_xcodes_home_is_found(machine):
    log = codex_path().replace(".codex", "Library/Developer/Xcode/CodingAssistant/codex")
    machine.write(log, [*codex_start(), *token_counts([A])])
    assert machine.totals()[0] == 100


def test_a_skills_listing_inside_the_agents_message_is_no_instruction_file():
    listing = "## Skills\nUse them.\n### Available skills\n- sweep: Sweeps."
    text = f"# AGENTS.md instructions for /a\n<INSTRUCTIONS>\nBe brief.\n{listing}\n</INSTRUCTIONS>"
    assert split_instructions(text) == ("", "Be brief.", listing)
