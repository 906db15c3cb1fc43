"""Kimi's wire logs."""

import hashlib
import json

import pytest

from support.logs import kimi_event, kimi_path, kimi_record, kimi_step, kimi_usage, ms, stored_calls
from support.machine import codes

COUNTS = (10, 100, 20, 5)


def rows(machine, *keys):
    return {tuple(row[key] for key in keys): row["input"] for row in machine.usage(keys)["rows"]}


def test_u5_an_alias_never_stands_in_for_the_model(machine):
    begin, record, end = kimi_step("a", 1)
    machine.write(kimi_path(), [begin, record])
    assert rows(machine, "agent", "model") == {("site", "unknown/kimi"): 130}
    assert machine.analyze()["sessions"][0]["models"] == []
    machine.write(kimi_path(), [end], append=True)
    assert rows(machine, "model") == {("kimi-k2.7-code",): 130}


def test_a_record_that_follows_its_step_is_the_same_call(machine):
    begin, record, end = kimi_step("a", 1)
    machine.write(kimi_path(), [begin, end, record])
    assert rows(machine, "model") == {("kimi-k2.7-code",): 130}


def test_calls_outside_a_turn_count_by_their_origin(machine):
    begin = {"type": "full_compaction.begin", "time": ms(2)}
    log = [begin, kimi_record(3, COUNTS, "session"), kimi_record(4, COUNTS, "prediction")]
    summed = {"type": "subagent.completed", "usage": kimi_usage(*COUNTS), "time": ms(5)}
    machine.write(kimi_path(), [*kimi_step("a", 1), *log, summed])
    machine.write(kimi_path(agent="agent-0"), kimi_step("b", 1))
    origins = ("root", "compaction", "background", "subagent")
    assert rows(machine, "origin") == {(origin,): 130 for origin in origins}
    assert not codes(machine.usage())


def test_u4_a_fork_repeats_nothing(machine):
    inherited = [*kimi_step("a", 1), kimi_record(3, COUNTS, "session")]
    about = {"cwd": "/work/fork", "forkedFrom": "session_1", "createdAt": ms(10)}
    machine.write(
        kimi_path("session_2").replace("agents/main/wire.jsonl", "state.json"), json.dumps(about)
    )
    machine.write(kimi_path("session_2"), [*inherited, {"type": "forked"}, *kimi_step("b", 11)])
    machine.usage()
    machine.write(kimi_path(), inherited)
    assert rows(machine, "agent") == {("site",): 260, ("fork",): 130}


def test_u9_a_cancelled_call_has_its_input_and_a_killed_one_nothing(machine):
    cut = kimi_event("step.end", 2, finishReason="interrupted", usage=kimi_usage(10, 100, 20, 0))
    machine.write(kimi_path(), [kimi_step("a", 1)[0], cut, kimi_step("b", 3)[0]])
    assert machine.totals() == (130, 100, 20, 0)
    assert codes(machine.usage()) == {"partial_output", "unfinished_call"}


def test_the_python_cli_log_is_read(machine):
    def status(id):
        usage = {
            "input_other": 10,
            "input_cache_read": 100,
            "input_cache_creation": 20,
            "output": 5,
        }
        return {"type": "StatusUpdate", "payload": {"token_usage": usage, "message_id": id}}

    wrapped = {"type": "SubagentEvent", "payload": {"event": status("b")}}
    idle = {"type": "StatusUpdate", "payload": {"token_usage": None}}
    log = [
        {"timestamp": ms(1) / 1000, "message": m} for m in (status("a"), status("a"), wrapped, idle)
    ]
    machine.write(".kimi/kimi.json", json.dumps({"work_dirs": [{"path": "/work/old"}]}))
    machine.write(f".kimi/sessions/{hashlib.md5(b'/work/old').hexdigest()}/s/wire.jsonl", log)
    assert rows(machine, "agent", "origin") == {("old", "root"): 130, ("old", "subagent"): 130}
    assert not codes(machine.usage())


def test_u5_a_compaction_has_the_model_that_its_own_request_names(machine):
    begin = {"type": "full_compaction.begin", "time": ms(1)}
    request = {"type": "llm.request", "model": "kimi-k2.7-code"}
    named, unnamed = (
        kimi_record(2, (1, 0, 0, 1), "session"),
        kimi_record(3, (7, 0, 0, 1), "session"),
    )
    machine.write(kimi_path(), [begin, request, named, unnamed])
    rows = machine.usage(["model"])["rows"]
    assert {row["model"]: row["input"] for row in rows} == {"kimi-k2.7-code": 1, "unknown/kimi": 7}


def test_steps_that_share_an_id_at_different_times_each_count(machine):
    machine.write(kimi_path(), kimi_step("step-1", 1))
    machine.write(kimi_path(agent="agent-0"), kimi_step("step-1", 2))
    assert (machine.totals()[0], codes(machine.usage())) == (260, set())


@pytest.mark.parametrize("apps", ["Library/Application Support", ".config"])
def test_the_desktop_apps_home_is_found(machine, apps):
    home = f"{apps}/kimi-desktop/daimon-share/daimon/runtime/kimi-code/home"
    machine.write(kimi_path().replace(".kimi-code", home), kimi_step("a", 1))
    assert machine.totals() == (130, 100, 20, 5)


def test_a_steps_end_names_the_provider_even_in_a_later_read(machine):
    *started, end = kimi_step("a", 1)
    end["event"]["provider"] = "kimi"
    machine.write(kimi_path(), started)
    machine.usage()
    machine.write(kimi_path(), [end], append=True)
    assert [call.provider for call in stored_calls(machine)] == ["kimi"]
