"""Cache misses are stored with the totals, equal `explain`'s, and outlast the logs."""

import os
import shutil
import tarfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from agentteam.core import clock
from agentteam.daemon.tasks import misses
from agentteam.daemon.tasks.misses import examine_all
from agentteam.tsdb.schema import MISS, MISS_COST
from support import logs
from support.cache_misses import log_misses
from support.machine import Machine
from support.servers import eventually
from support.team import EARLIER, copy_logs, delete_logs, lose_state, settle, stored

SHARED = os.environ.get("AGENTTEAM_SHARED")
CASES = sorted(Path(SHARED).glob("cases/real/*/home.tar.xz")) if SHARED else []
EXPECTED = {"idle": 10_000, "model_changed": 11_000, "other": 9000}


def stored_misses(machine, measurement=MISS, field="tokens"):
    sums = Counter()
    for point in stored(machine, [measurement]):
        sums[MISS.label(point.labels, "cause")] += point.sample[measurement.position(field)]
    return dict(+sums)


def explained(machine, key="tokens"):
    sums = Counter()
    for row in machine.call("explain", {"all": True})["misses"]:
        sums[row["cause"] if row["cause"] in EXPECTED else "other"] += row[key] or 0
    return dict(sums)


def examine(machine):
    machine.usage()
    examine_all(machine.service)


def test_misses_are_stored_after_the_answer_and_outlast_the_logs(machine):
    log_misses(machine)
    machine.usage()
    assert stored_misses(machine) == {}
    machine.restart()  # the state remembers what is left to do
    examine_all(machine.service)
    before = machine.call("explain", {"all": True})
    assert stored_misses(machine) == explained(machine) == EXPECTED
    delete_logs(machine)
    machine.restart()
    examine(machine)
    after = machine.call("explain", {"all": True})
    assert stored_misses(machine) == EXPECTED and after["misses"] == before["misses"]
    assert sum(part["costUsd"] for part in after["parts"]) == pytest.approx(
        after["totals"]["costUsd"]
    )


def test_a_miss_counts_once_through_growth_copies_and_a_lost_state(machine):
    path = log_misses(machine)
    examine(machine)
    late = logs.answer("late", 3000, (0, 0, 14_000, 5), model="claude-opus-4-1")
    machine.write(logs.claude_path(), [late], append=True)
    machine.write(logs.claude_path(project="moved"), path.read_bytes())
    expected = EXPECTED | {"idle": 23_500}
    for step in (lambda _: None, lose_state, delete_logs, lose_state):
        step(machine)
        examine(machine)
        assert stored_misses(machine) == expected


def test_a_lost_state_inherits_no_bucket_for_its_misses_alone(machine):
    log_misses(machine)
    examine(machine)
    lose_state(machine)
    machine.usage()
    assert machine.service.use(lambda collector: collector.state.inherited) == {}


def test_the_daemon_works_in_slices_and_gives_way_to_reports(machine, monkeypatch):
    monkeypatch.setattr(misses, "_SLICE_SECONDS", 0)
    for session in ("a", "b"):
        log_misses(machine, session=session)
    machine.usage()
    finder = misses.MissFinder(machine.service)
    assert not finder.step() and stored_misses(machine) == {}
    machine.service.reports.last_built -= 60
    assert finder.step() and machine.service.has_work() and stored_misses(machine) == EXPECTED
    assert not finder.step() and not machine.service.has_work()
    assert stored_misses(machine)["idle"] == 20_000


@pytest.mark.slow
@pytest.mark.parametrize("command", [["usage"], ["explain", "--no-daemon"]])
def test_no_more_than_one_command_is_needed(real_time_machine, command):
    machine = real_time_machine
    machine.configure("")
    log_misses(machine, clock.now() - clock.HOUR)
    machine.cli(*command)
    eventually(lambda: stored_misses(machine) == EXPECTED)


@pytest.mark.server
@pytest.mark.slow
def test_a_server_has_them_priced_once_for_two_hosts_with_one_log(server, new_machine):
    first, second = (new_machine(f"{server.settings}host: {name}") for name in "ab")
    log_misses(first, EARLIER)
    copy_logs(first, second)
    for machine in (first, second):
        settle(machine)
        examine(machine)
        settle(machine)
    assert stored_misses(first) == EXPECTED
    dollars = {cause: n / 1e9 for cause, n in stored_misses(first, MISS_COST, "nano_usd").items()}
    assert dollars == pytest.approx(explained(first, "costUsd"), abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.parent.name)
def test_real_logs_store_the_misses_that_explain_finds(tmp_path, case):
    with tarfile.open(case) as archive:
        archive.extractall(tmp_path, filter="data")
    with closing(Machine(tmp_path)) as machine:
        machine.configure("")
        found = machine.call("explain", {"all": True})["misses"]
        tokens, counts = explained(machine), explained(machine, "count")
        examine(machine)
        shutil.rmtree(machine.home)
        machine.restart()
        examine(machine)
        assert (stored_misses(machine), stored_misses(machine, field="count")) == (tokens, counts)
        assert machine.call("explain", {"all": True})["misses"] == list(map(pytest.approx, found))
