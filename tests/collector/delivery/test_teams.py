"""Several states on one server: each call counts once, wherever it is read."""

import random
import shutil

import pytest

from agentteam.core.clock import BUCKET, DAY, HOUR, MINUTE
from agentteam.core.errors import InputError, UnreachableError
from agentteam.tsdb.schema import COST, USAGE, WRITER
from support.servers import Proxy
from support.team import (
    EARLIER,
    a_run,
    copy_logs,
    delete_logs,
    log_call,
    log_turn,
    lose_state,
    sent,
    settle,
    stored,
    stored_input,
    tie,
    wait_a_minute,
)

pytestmark = pytest.mark.server


@pytest.fixture
def host(server, new_machine):
    return lambda name: new_machine(f"{server.settings}host: {name}\n")


def check(expected, *machines):
    """In every machine's team report, and in the series that a dashboard adds up."""
    for machine in machines:
        machine.service.tsdb.flush()
        assert machine.usage(host="all")["totals"]["input"] == expected
    for machine in machines:
        settle(machine)
    assert stored_input(machines[0]) == expected


def copy_state(source, target):
    source.restart()
    settings = (target.state / "tsdb.yaml").read_text()
    shutil.copytree(source.state, target.state, dirs_exist_ok=True)
    target.configure(settings)


def test_overlapping_ci_jobs_under_one_label_add_up(host):
    jobs = [host("ci") for _ in range(4)]
    for step in range(2):
        for number, job in enumerate(jobs):
            log_call(job, f"{number}.{step}", EARLIER + step * MINUTE - number, 5000)
            job.service.catch_up(job.env)
    check(40_000, *jobs)
    assert jobs[0].totals()[0] == 40_000


@pytest.mark.parametrize("in_ci", [False, True])
def test_jobs_that_use_one_folder_in_turn_add_up(host, monkeypatch, in_ci):
    monkeypatch.setenv("CI", str(in_ci))
    runner = host("ci")
    for number in range(3):  # each job's call is earlier than the last job's
        log_call(runner, number, EARLIER - number, 1000)
        settle(runner)
        lose_state(runner)
        delete_logs(runner)
    check(3000, runner)


def test_two_identical_jobs_count_twice(host):
    jobs = [host("ci"), host("ci")]
    for number, job in enumerate(jobs):
        log_call(job, f"call of job {number}", EARLIER + number, 1000)
        job.ingest(sent(50, EARLIER))  # the same event, to the millisecond
        job.service.catch_up(job.env)
    check(2100, *jobs)


@pytest.mark.parametrize("label", ["same", "other"])
@pytest.mark.parametrize("copy_goes_first", [False, True])
def test_a_copied_state_and_its_original_both_go_on(host, label, copy_goes_first):
    original, copy = host("same"), host(label)
    original.ingest(sent(80_000, EARLIER))
    log_call(original, "a", EARLIER, 10_000)
    settle(original)
    copy_state(original, copy)
    copy_logs(original, copy)
    # On another machine, the copy would not find the original's logs where they were.
    original.home = original.home.rename(original.home.with_name("elsewhere"))
    original.env["HOME"] = str(original.home)
    turns = [(original, 3000), (copy, 500)]
    for machine, input in turns[::-1] if copy_goes_first else turns:
        machine.ingest(sent(input, EARLIER + 1))
        log_call(machine, input, EARLIER + 1, input)
        settle(machine)
    check(97_000, original, copy)
    assert copy.totals()[0] == (97_000 if label == "same" else 91_000)


def test_a_copy_of_a_state_that_inherited_history_does_not_double_it(host):
    original, copy = host("same"), host("same")
    log_call(original, "gone", EARLIER, 1000)
    settle(original)
    lose_state(original)
    delete_logs(original)
    original.ingest(sent(20, EARLIER + 5))
    settle(original)
    copy_state(original, copy)
    copy.ingest(sent(3, EARLIER + 9))
    check(1023, copy, original)


def test_a_moved_state_can_correct_its_history_after_a_day(host):
    original, moved = host("same"), host("same")
    log_turn(original, "p", EARLIER, 1000)
    log_call(original, "b", EARLIER + 1, 50, session="s2")
    settle(original)
    moved.now = original.now
    copy_state(original, moved)
    check(1050, moved)
    correction = *tie("p", "app"), sent(400, EARLIER, launch="L", invocation="i")
    moved.ingest(*correction)
    moved.now += DAY
    settle(moved)
    check(450, moved)
    assert moved.totals()[0] == 450
    original.now = moved.now  # it runs again after all
    original.ingest(*correction, sent(7, EARLIER + 2))
    check(457, original, moved)


def test_a_copy_leaves_the_history_to_an_original_that_went_on(host):
    original, copy = host("same"), host("same")
    original.ingest(sent(1000, EARLIER))
    settle(original)
    copy_state(original, copy)
    original.ingest(sent(20, EARLIER + 1))  # before the copy first runs
    settle(original)
    copy.now = original.now
    settle(copy)
    copy.now += DAY
    settle(copy)
    check(1020, copy)


def test_a_copy_keeps_its_runs_apart(host):
    original, copy = host("same"), host("same")
    original.analyze()
    original.ingest(*a_run())
    copy_state(original, copy)
    copy.ingest(*a_run("L2", EARLIER + HOUR, inputs=[7]))
    settle(copy)
    assert [run["input"] for run in original.analyze()["runs"]] == [2000]
    assert sorted(run["input"] for run in copy.analyze()["runs"]) == [7, 2000]


def test_the_same_logs_on_a_new_laptop_count_once(host):
    old, new = host("old"), host("new")
    for number in range(3):
        log_call(old, number, EARLIER + number * 10 * MINUTE, 1000)
    settle(old)
    cost = sum(point.sample[2] for point in stored(old, [COST]))
    copy_logs(old, new)
    check(3000, new)
    assert new.totals()[0] == old.totals()[0] == 3000
    assert new.usage(host="old,new")["totals"]["input"] == 3000
    assert sum(point.sample[2] for point in stored(old, [COST])) == cost > 0
    # The same session goes on, and another begins, within a bucket that both have.
    log_call(new, "later", EARLIER + 21 * MINUTE, 200)
    log_call(new, "other", EARLIER + 1, 50, session="s2")
    check(3250, new)
    rows = new.usage(["host"], host="all")["rows"]
    assert {row["host"]: row["input"] for row in rows} == {"old": 3000, "new": 250}


def test_the_same_calls_count_once_under_different_agents(host):
    one, two = host("one"), host("two")
    log_turn(one, "p", EARLIER, 1000)
    one.ingest(*tie("p", "reviewer"))
    settle(one)
    copy_logs(one, two)
    check(1000, two, one)


def test_a_teams_totals_are_not_split_by_logs_that_another_host_counts(host):
    one, two = host("one"), host("two")
    log_call(one, 0, EARLIER, 1000)
    settle(one)
    copy_logs(one, two)
    log_call(two, "own", EARLIER + HOUR, 50, session="s2")
    check(1050, two, one)
    assert one.usage(["session"], host="all")["totals"]["input"] == 1050
    assert two.usage(["session"])["totals"]["input"] == 1050
    with pytest.raises(InputError, match="another host counts"):
        two.usage(["session"], host="all")


@pytest.mark.parametrize("survivor", ["one", "two"])
def test_two_hosts_that_claim_a_call_at_once_settle_it(server, new_machine, survivor):
    blind = True

    def route(path, _):
        empty = b'{"results":[]}' if path.startswith("/query") else b""
        return (200, empty) if blind and ("export" in path or "/query" in path) else path

    first = new_machine(f"{server.settings}host: one")
    log_call(first, "a", EARLIER, 1000)
    first.service.catch_up(first.env)
    with Proxy(server, route) as proxy:
        second = new_machine(f"{proxy.settings}host: two")
        copy_logs(first, second)
        second.service.catch_up(second.env)
        blind = False
        assert stored_input(first) == 2000
        settle(first if survivor == "one" else second)
        assert stored_input(first) == 1000
        check(1000, first, second)


def test_calls_come_back_when_the_host_that_counted_them_erases(host):
    one, two = host("one"), host("two")
    log_call(one, "a", EARLIER, 1000)
    settle(one)
    copy_logs(one, two)
    settle(two)
    one.call("erase", {"totals": True})
    two.now += 6 * HOUR
    settle(two)
    assert stored_input(two, "two") == stored_input(two) == 1000


def test_a_downward_correction_of_shared_calls_reaches_the_server(host):
    machines = [host("one"), host("two")]
    for machine in machines:
        log_turn(machine, "p", EARLIER, 1000)
        log_call(machine, "b", EARLIER + 1, 50, session="s2")
        settle(machine)
    check(1050, *machines)
    for machine in machines:  # the launch's own numbers replace its log's
        machine.ingest(*tie("p", "app"), sent(400, EARLIER, launch="L", invocation="i"))
        settle(machine)
    check(450, *machines)


def test_a_lost_state_carries_on_its_own_series(host):
    machine = host("one")
    log_call(machine, "a", EARLIER, 1000)
    settle(machine)
    lose_state(machine)
    check(1000, machine)
    assert len(stored(machine, [USAGE])) == 1 < len(stored(machine, [WRITER]))


def test_a_lost_state_under_a_new_label_takes_its_history_along(server, host):
    machine = host("before")
    log_call(machine, "a", EARLIER, 1000)
    machine.ingest(sent(3, EARLIER))
    settle(machine)
    lose_state(machine)
    machine.configure(f"{server.settings}host: after")
    check(1003, machine)
    assert (machine.totals()[0], stored_input(machine, "before")) == (1003, 0)


def test_a_state_made_in_another_folder_neither_doubles_nor_loses(host):
    before, after = host("one"), host("one")
    log_call(before, "a", EARLIER, 1000)
    gone = log_call(before, "b", EARLIER + 1, 20, session="s2")
    before.ingest(sent(3, EARLIER))
    settle(before)
    gone.unlink()
    copy_logs(before, after)
    check(1023, after)
    assert after.totals()[0] == 1023


@pytest.mark.parametrize("seed", range(3))
def test_synced_logs_and_private_ones_count_once_in_any_order(start, new_machine, seed):
    rng, server = random.Random(seed), start("influxdb")
    machines = [new_machine(f"{server.settings}host: {name}") for name in "aab"]
    synced, seen, expected, at = [], [0, 0, 0], 0, EARLIER
    for step in range(30):
        at += rng.choice([1, 777, BUCKET // 5])
        input, index = rng.randrange(1, 1000), rng.randrange(3)
        machine, expected = machines[index], expected + input
        if rng.random() < 0.3:
            log_call(machine, step, at, input, session=f"private{index}")
        else:
            synced.append((step, at, input, rng.choice(["s1", "s2"])))
        for *call, session in synced[seen[index] :]:
            log_call(machine, *call, session=session)
        seen[index] = len(synced)
        wait_a_minute(machine) if step % 3 else machine.service.catch_up(machine.env)
    for machine in machines * 2:
        settle(machine)
    check(expected, *machines)


def test_erase_does_not_trust_a_server_that_only_says_that_it_deleted(server, new_machine):
    class Deaf(Proxy):
        def answer(self, path, headers, body):
            if "delete_series" in path or b"DELETE" in (body or b""):
                return 200, b'{"results":[]}'
            return super().answer(path, headers, body)

    with Deaf(server, lambda path, _: path) as proxy:
        machine = new_machine(proxy.settings)
        machine.analyze()
        machine.ingest(*a_run())
        with pytest.raises(UnreachableError, match=r"on this machine only.*still has"):
            machine.call("erase", {})
