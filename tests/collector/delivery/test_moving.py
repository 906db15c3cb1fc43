"""Changing back end or host, losing the state, and sharing a server."""

import random
import shutil
import socket
from collections import Counter

import pytest

from agentteam.core.clock import BUCKET, DAY, HOUR
from agentteam.core.errors import UnreachableError
from agentteam.tsdb.schema import COST, USAGE
from support import logs
from support.machine import codes
from support.servers import Proxy
from support.team import (
    EARLIER,
    NOW,
    a_run,
    delete_logs,
    log_call,
    log_turn,
    lose_state,
    sent,
    settle,
    stored,
    stored_input,
    tie,
)

pytestmark = pytest.mark.server


def by(machine, key, **request):
    return {row[key]: row["input"] for row in machine.usage([key], **request)["rows"]}


def check(machine, expected):
    """In a report at once, and in the TSDB itself once all is delivered."""
    assert machine.totals()[0] == expected
    settle(machine)
    assert stored_input(machine) == machine.usage(host="all")["totals"]["input"] == expected


def test_history_follows_from_back_end_to_back_end_and_back(start, new_machine):
    machine, expected = new_machine(""), 2100
    machine.analyze()
    machine.ingest(*a_run())
    log_call(machine, "old", NOW - 90 * DAY, 100)
    check(machine, expected)
    first, second = start("victoriametrics").settings, start("influxdb").settings
    for number, settings in enumerate([first, second, first, "", second]):
        delete_logs(machine)
        machine.configure(settings + "#" * number)
        log_call(machine, f"new{number}", EARLIER - number, 7, session=f"s{number}")
        check(machine, expected := expected + 7)
        assert machine.analyze(run="last")["summary"]["rootRuntimeInput"] == 2000


@pytest.mark.parametrize("logs_left", ["all", "some", "none"])
def test_lost_state_neither_doubles_nor_lowers(settings, new_machine, logs_left):
    machine = new_machine(settings)
    for number in range(3):  # so that the TSDB has revisions above 1
        log_call(machine, f"a{number}", EARLIER + number, 100)
        machine.usage()
    other = log_call(machine, "b", EARLIER + 1, 20, session="s2")
    log_call(machine, "c", NOW - 50 * DAY, 4, session="s2")
    machine.ingest(sent(1000, EARLIER))
    assert machine.totals()[0] == 1324
    for loss in range(2):
        lose_state(machine)
        if logs_left == "some":
            other.unlink(missing_ok=True)
        elif logs_left == "none":
            delete_logs(machine)
        check(machine, 1324 + loss * 50_000)
        log_call(machine, f"later{loss}", EARLIER + 5000 + loss, 50_000)  # in the same bucket
        check(machine, 1324 + (loss + 1) * 50_000)


@pytest.mark.parametrize("logs_deleted", [False, True])
def test_a_state_lost_in_an_outage_sends_nothing_before_it_has_looked(
    server, new_machine, logs_deleted
):
    readable = True

    def route(path, _):
        return path if readable or path.startswith("/write") else (503, b"")

    with Proxy(server, route) as proxy:
        machine = new_machine(proxy.settings)
        log_call(machine, "a", EARLIER, 100)
        machine.ingest(sent(1000, EARLIER))
        check(machine, 1100)
        lose_state(machine)
        if logs_deleted:
            delete_logs(machine)
        readable = False
        for number in range(1, 4):
            log_call(machine, f"b{number}", EARLIER + number, 1)
            machine.service.catch_up(machine.env)
            machine.ingest(sent(10, EARLIER + number))
        readable = True
        assert stored_input(machine) == 1100
        check(machine, 1133)


def test_an_agents_name_from_a_lost_tie_stays(settings, new_machine):
    machine = new_machine(settings)
    machine.analyze()
    log_turn(machine, "p", EARLIER, 100)
    machine.usage()
    machine.ingest(*tie("p", "reviewer"))
    assert by(machine, "agent") == {"reviewer": 100}
    lose_state(machine)
    log_turn(machine, "q", EARLIER + 1000, 5)
    check(machine, 105)
    assert by(machine, "agent") == {"reviewer": 100, "app": 5}
    summary = machine.analyze()["summary"]
    assert summary["totalObservedInput"] == summary["unattributedUsage"]["input"] == 105


def test_a_call_in_progress_when_the_state_was_lost_is_completed(settings, new_machine):
    machine, second = new_machine(settings), (EARLIER - logs.START) / 1000
    machine.write(logs.claude_path(), [logs.answer("a", second, (100, 0, 0, 1), stop=None)])
    machine.usage()
    lose_state(machine)
    machine.usage()
    machine.write(logs.claude_path(), [logs.answer("a", second, (100, 0, 0, 70))], append=True)
    check(machine, 100)
    assert (machine.totals()[3], codes(machine.usage())) == (70, set())


def test_a_state_restored_from_a_backup_does_not_lower_the_server(server, new_machine, tmp_path):
    machine = new_machine(server.settings)
    machine.ingest(sent(1, EARLIER))
    settle(machine)
    machine.restart()
    shutil.copy(machine.state / "state.sqlite", tmp_path / "backup")
    for number in range(1, 4):
        machine.ingest(sent(10, EARLIER + number))
    lose_state(machine)
    shutil.copy(tmp_path / "backup", machine.state / "state.sqlite")
    server.flush()
    machine.now += 6 * HOUR
    check(machine, 31)
    machine.ingest(sent(100, EARLIER + 9))
    check(machine, 131)


def test_the_same_server_under_another_url_takes_a_waiting_correction(server, new_machine):
    machine = new_machine(server.settings)
    log_turn(machine, "p", EARLIER, 1000)
    check(machine, 1000)
    server.stop()
    machine.ingest(*tie("p", "app"), sent(400, EARLIER, launch="L"))
    server.start()
    with Proxy(server, lambda path, _: path) as proxy:
        machine.configure(proxy.settings)
        check(machine, 400)


def test_a_renamed_host_counts_once(settings, new_machine):
    machine = new_machine(settings)
    for number, host in enumerate(["one", "other", "one", "third"], 1):
        machine.configure(f"{settings}host: {host}\n")
        log_call(machine, number, EARLIER, 100)
        assert by(machine, "host", host="all") == {host: 100 * number}
        check(machine, 100 * number)
    lose_state(machine)
    machine.configure(f"{settings}host: one\n")  # which has only zeros
    assert machine.totals()[0] == 400


def test_embedded_history_outlives_the_state_and_the_machines_name(new_machine):
    machine = new_machine("host: before")
    machine.ingest(sent(100, EARLIER))
    lose_state(machine)
    machine.configure("host: after")
    check(machine, 100)


@pytest.mark.parametrize("name", ["state.sqlite", "tsdb.sqlite"])
def test_a_damaged_file_is_rebuilt_from_the_other(new_machine, name):
    machine = new_machine("")
    gone = log_call(machine, "a", EARLIER, 100)
    log_call(machine, "b", EARLIER + 1, 20, session="s2")
    machine.ingest(sent(3, EARLIER))
    machine.usage()
    machine.restart()
    gone.unlink()
    (machine.state / name).write_bytes(b"not a database" * 1000)
    check(machine, 123)
    assert f"{name} was damaged" in machine.service.take_notices()[0]
    log_call(machine, "c", EARLIER + 2, 4000, session="s2")
    check(machine, 4123)


def test_totals_are_exact_through_random_moves_losses_and_renames(start, new_machine):
    choices = ["", start("victoriametrics").settings, start("influxdb").settings]
    rng, machine = random.Random(7), new_machine("host: h0")
    settings, host, expected, at = "", "h0", Counter(), NOW - 3 * DAY
    for step in range(60):
        at += rng.choice([1, 1000, BUCKET // 3, HOUR])
        input, action = rng.randrange(1, 1000), rng.random()
        if rng.random() < 0.5:
            log_call(machine, step, at, input, session=f"s{step // 4}")
            expected["app"] += input
        else:
            machine.ingest(sent(input, at))
            expected["bot"] += input
        assert by(machine, "agent") == expected, step
        if action < 0.2:
            settle(machine)
            lose_state(machine)
        elif action < 0.4:
            settings = rng.choice(choices)
        elif action < 0.5:
            host = f"h{step}"
        if rng.random() < 0.3 and (files := sorted(machine.home.glob(".claude/*/*/*.jsonl"))):
            rng.choice(files).unlink()
        machine.restart()
        machine.configure(f"{settings}host: {host}")
    assert by(machine, "agent") == expected


def test_a_team_shares_a_server(server, new_machine):
    machines = {name: new_machine(f"{server.settings}host: {name}") for name in ("one", "two")}
    for input, machine in zip((100, 20), machines.values(), strict=True):
        machine.analyze()
        machine.ingest(*a_run(inputs=[input]))
    server.flush()
    one = machines["one"]
    assert by(one, "host", host="all") == {"one": 100, "two": 20}
    assert (by(one, "host"), by(one, "host", host="two")) == ({"one": 100}, {"two": 20})
    assert [run["input"] for run in one.analyze()["runs"]] == [100]
    one.call("erase", {"totals": True})
    assert (stored_input(one, "one"), stored_input(one, "two")) == (0, 20)


def test_stored_costs_follow_a_changed_price_and_a_lost_state(server, new_machine):
    def priced(rate):
        return f"{server.settings}prices: {{overrides: {{m: {{input: {rate}, output: 0}}}}}}"

    machine = new_machine(priced(1))
    for number in range(3):
        machine.ingest(sent(1000, EARLIER + number, model="m"))
    for rate in (1, 20, 300):
        if rate == 300:
            lose_state(machine)
        machine.configure(priced(rate))
        settle(machine)
        assert [point.sample[2:] for point in stored(machine, [COST])] == [(3 * 10**6 * rate, 0)]
        assert len(stored(machine, [USAGE])) == 1


def test_a_server_that_was_never_reached_costs_no_run(new_machine):
    machine = new_machine("")
    machine.analyze()
    machine.ingest(*a_run())
    before = machine.analyze()["summary"]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        machine.configure(
            f"backend: victoriametrics\nurl: http://127.0.0.1:{closed.getsockname()[1]}"
        )
        with pytest.raises(UnreachableError):
            machine.usage()
    machine.configure("")
    assert machine.analyze()["summary"] == before
