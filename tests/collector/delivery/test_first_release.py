"""A server that the first release wrote to, with no writer label and no claims."""

import shutil

import pytest

from agentteam.core.clock import MINUTE
from support.team import EARLIER, copy_logs, log_call, lose_state, sent, settle, stored_input

pytestmark = [pytest.mark.server, pytest.mark.slow]


@pytest.fixture
def host(server, new_machine):
    return lambda name: new_machine(f"{server.settings}host: {name}\n")


@pytest.fixture
def old(host, release):
    """Has sent 3,020 tokens. The log of 20 of them is gone."""
    machine = host("old")
    for number in range(3):
        log_call(machine, number, EARLIER + number * 10 * MINUTE, 1000)
    gone = log_call(machine, "gone", EARLIER - 60 * MINUTE, 20, session="s2")
    release(machine)
    gone.unlink()
    return machine


def check(expected, *machines):
    for machine in machines:
        settle(machine)
    assert stored_input(machines[0]) == expected
    assert machines[0].usage(host="all")["totals"]["input"] == expected


@pytest.mark.parametrize("state_is_lost", [False, True])
def test_its_points_stay_whole_and_are_not_doubled(old, state_is_lost):
    if state_is_lost:
        lose_state(old)
    assert old.totals()[0] == 3020
    log_call(old, "new", EARLIER + 21 * MINUTE, 5)
    check(3025, old)
    assert old.totals()[0] == 3025


def test_the_logs_of_a_host_that_never_upgrades_count_once(old, host):
    new = host("new")
    copy_logs(old, new)
    log_call(new, "new", EARLIER + 21 * MINUTE, 5)
    check(3025, new)
    assert new.totals()[0] == 3005
    check(3025, old, new)


def test_logs_that_it_counted_on_two_hosts_count_once_after_the_upgrade(old, host, release):
    twin = host("twin")
    copy_logs(old, twin)
    release(twin)
    assert stored_input(old) == 6020
    check(3020, old, twin)


def test_two_copies_of_its_state_add_up_after_the_upgrade(old, host):
    copy = host("old")
    shutil.copytree(old.state, copy.state, dirs_exist_ok=True)
    for machine, input in ((old, 300), (copy, 4)):
        machine.ingest(sent(input, EARLIER + input))
        settle(machine)
    check(3324, old, copy)


def test_new_ci_jobs_add_to_its_label(old, host):
    jobs = [host("old") for _ in range(2)]
    for number, job in enumerate(jobs):
        log_call(job, f"job {number}", EARLIER + 1 + number, 100)
    check(3220, *jobs)
