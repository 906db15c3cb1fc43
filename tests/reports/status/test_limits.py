"""Subscription limits are the provider's own readings, with their age."""

import json
import os
import tarfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from agentteam.core import limits as bounds
from agentteam.core.clock import DAY, HOUR, MINUTE, iso
from agentteam.tsdb.schema import LIMIT
from support import logs
from support.limits import claude_limits, codex_reading, redraw, status_line, window
from support.machine import Machine
from support.team import log_call, lose_state, settle, stored

SHARED = os.environ.get("AGENTTEAM_SHARED")
NOW = 7200  # the machine's clock, in seconds after START
RESET = NOW + 3 * 3600


def limits(machine, **request):
    return machine.call("now", request)["limits"]


def log(machine, *records, thread="t1", **meta):
    machine.write(logs.codex_path(thread), [*logs.codex_start(thread, **meta), *records])


def five_hours(second, used):
    return codex_reading(second, window(used, 300, RESET))


def test_the_latest_reading_of_any_log_is_shown_with_its_age(machine):
    log(
        machine,
        five_hours(10, 5),
        codex_reading(50, window(41.5, 300, RESET), window(7, 10080, 9e4)),
    )
    log(machine, five_hours(20, 30), thread="t2")
    short, long = limits(machine)
    assert (short["runtime"], short["windowMinutes"], short["usedPercent"]) == ("codex", 300, 41.5)
    assert (short["observedAt"], short["resetsAt"]) == (iso(logs.ms(50)), iso(logs.ms(RESET)))
    assert (long["windowMinutes"], long["usedPercent"], long["name"]) == (10080, 7, None)


def test_a_reading_from_before_a_reset_is_not_current(machine):
    log(machine, codex_reading(10, window(96, 300, NOW + 60)))
    assert limits(machine)[0]["usedPercent"] == 96
    machine.now += MINUTE
    (limit,) = limits(machine)
    assert (limit["current"], limit["usedPercent"], limit["lastUsedPercent"]) == (False, None, 96)
    assert limit["fullAt"] is None and limit["sessions"] == []


def test_a_limit_for_one_model_does_not_hide_the_main_one(machine):
    log(machine, five_hours(10, 60), codex_reading(11, window(2, 300, RESET), limit_id="spark"))
    found = [(limit["name"], limit["usedPercent"]) for limit in limits(machine)]
    assert found == [(None, 60), ("spark", 2)]


def test_a_forks_replay_is_no_new_reading(machine):
    log(machine, five_hours(10, 5), five_hours(2000, 50))
    log(machine, five_hours(3000.1, 5), thread="fork", second=3000, forked_from_id="t1")
    assert limits(machine)[0]["usedPercent"] == 50
    machine.write(logs.codex_path("fork"), [five_hours(3030, 51)], append=True)
    assert limits(machine)[0]["usedPercent"] == 51


def test_an_early_release_gives_the_time_left(machine):
    early = {"used_percent": 9, "window_minutes": 299, "resets_in_seconds": 9000}
    log(machine, codex_reading(100, early))
    assert limits(machine)[0]["resetsAt"] == iso(logs.ms(9100))


@pytest.mark.parametrize(
    "odd", [None, 7, {"used_percent": -1, "window_minutes": 300}, {"used_percent": 5}, {}]
)
def test_with_no_reading_it_says_how_to_get_one(machine, odd):
    log(machine, codex_reading(1, odd), *logs.token_counts([(900, 0, 5)], second=2))
    machine.write(logs.claude_path(), [logs.answer("a", 1)])
    report = machine.call("now", {})
    advice = {f["runtime"]: f["advice"] for f in report["dataQuality"] if f["field"] == "limits"}
    assert report["limits"] == [] and report["today"]["input"] == 1030
    assert "setup claude --statusline" in advice["claude"] and "ChatGPT" in advice["codex"]


@pytest.mark.parametrize(
    ("readings", "pace", "full_in"),
    [
        ([(NOW - 3601, 20), (NOW - 3000, 25), (NOW - 60, 60)], 40, HOUR),
        ([(NOW - 3601, 20), (NOW - 3000, 25), (NOW - 60, 30)], 10, None),  # it resets first
        ([(NOW - 7000, 20), (NOW - 4000, 90)], 0, None),  # nothing was used in the last hour
        ([(NOW - 60, 90)], None, None),  # one reading gives no pace
    ],
)
def test_it_says_when_a_window_will_be_full(machine, readings, pace, full_in):
    log(machine, *(five_hours(*reading) for reading in readings))
    (limit,) = limits(machine, history=True)
    assert limit["percentPerHour"] == pace
    assert limit["fullAt"] == (full_in and iso(machine.now + full_in))
    assert [past["usedPercent"] for past in limit["history"]] == [used for _, used in readings]


def test_the_dearest_sessions_are_ranked_by_their_calls_within_the_window(machine):
    calls = [(9_000_000, 0, 1), (1000, 0, 1)]
    before, inside = logs.token_count(-60, calls[0], calls[0]), (9_001_000, 0, 2)
    log(machine, before, logs.token_count(60, inside, calls[1]), five_hours(61, 3), second=-99)
    log(machine, *logs.token_counts([(5000, 0, 1)]), thread="t2")
    machine.write(logs.claude_path(), [logs.answer("a", 1, (90_000, 0, 0, 1))])
    (limit,) = limits(machine)
    assert [(row["id"], row["input"]) for row in limit["sessions"]] == [("t2", 5000), ("t1", 1000)]
    assert limit["costUsd"] == pytest.approx(sum(row["costUsd"] for row in limit["sessions"]))


def test_the_number_of_series_is_bounded(machine):
    log(machine, *(codex_reading(n, window(1, 300, RESET), limit_id=f"m{n}") for n in range(99)))
    assert len(limits(machine)) == bounds.LIMIT_WINDOWS


def test_a_redraw_of_an_idle_session_does_not_renew_its_reading(machine):
    began, old = machine.now, claude_limits(10, 1, machine.now)
    status_line(machine, redraw(session="idle", rate_limits=old))
    machine.now += MINUTE
    status_line(machine, redraw(session="busy", rate_limits=claude_limits(55.5, 2, began)))
    machine.now += MINUTE
    status_line(machine, redraw(session="idle", rate_limits=old))
    status_line(machine, redraw(session="idle", rate_limits={"seven_day": old["seven_day"]}))
    found = [(row["runtime"], row["usedPercent"], row["observedAt"]) for row in limits(machine)]
    assert found == [("claude", 55.5, iso(began + MINUTE)), ("claude", 2, iso(began + MINUTE))]


@pytest.mark.server
@pytest.mark.slow
def test_readings_reach_every_back_end_and_outlive_the_state(new_machine, settings):
    machine = new_machine(settings)
    log_call(machine, "a", machine.now, 100)
    status_line(machine, redraw(rate_limits=claude_limits(55.5, 2, machine.now)))
    settle(machine)
    machine.now += DAY  # the status line's record expires
    machine.service.catch_up(machine.env)
    lose_state(machine)
    settle(machine)
    used = {point.labels[-1]: point.sample[3] for point in stored(machine, [LIMIT])}
    assert used == {"300": 555_000, "10080": 20_000}
    assert [limit["usedPercent"] for limit in limits(machine)] == [None, 2]


@pytest.mark.skipif(not SHARED, reason="needs AGENTTEAM_SHARED")
def test_a_real_log_gives_its_last_reading(tmp_path):
    with tarfile.open(Path(SHARED, "cases/real/codex-0.144/home.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    paths = list(tmp_path.rglob("*.jsonl"))
    records = [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]
    last = max(
        (r for r in records if r["payload"].get("rate_limits")), key=lambda r: r["timestamp"]
    )
    at = datetime.fromisoformat(last["timestamp"]).timestamp()
    for path in paths:
        os.utime(path, (at, at))
    with closing(Machine(tmp_path, int(at * 1000) + 1000)) as machine:
        found = [
            (limit["usedPercent"], limit["windowMinutes"], limit["resetsAt"], limit["observedAt"])
            for limit in limits(machine)
        ]
    logged = map(last["payload"]["rate_limits"].get, ("primary", "secondary"))
    assert found == [
        (
            one["used_percent"],
            one["window_minutes"],
            iso(one["resets_at"] * 1000),
            last["timestamp"],
        )
        for one in logged
    ]
