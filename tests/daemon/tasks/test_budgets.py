"""A budget's `notify` command runs once for each threshold, with no shell."""

import json
import sys
import time

import pytest

from agentteam.core import clock
from agentteam.core.clock import DAY, MINUTE
from agentteam.daemon.tasks import budgets
from support.servers import eventually
from support.team import sent

pytestmark = pytest.mark.slow
APPEND = "import sys; print(sys.stdin.read().strip(), sys.argv[1], file=open('told', 'a'))"
NOTIFY = [sys.executable, "-c", APPEND, "$(echo shell); *"]


def configure(machine, notify=NOTIFY, usd=10):
    budget = {"name": "daily", "usd": usd, "period": "day", "timezone": "UTC", "notify": notify}
    prices = {"overrides": {"dollar": {"input": 1000, "output": 0}}}
    machine.configure(json.dumps({"prices": prices, "budgets": [budget]}))


def cost(usd, at):
    return sent(int(usd * 1000), at, model="dollar", cacheRead=0, cacheWrite=0)


def told(machine):
    path = machine.state / "told"
    lines = path.read_text().splitlines() if path.exists() else []
    return [json.loads(line.removesuffix(NOTIFY[-1])) for line in lines]


def watch(machine):
    """Do what a newly started daemon would, until no command runs or is due."""
    machine.restart()
    watcher = budgets.BudgetWatch(machine.service)
    watcher.tick()
    while watcher._running:
        time.sleep(0.01)
        watcher.tick()
    return [notice["threshold"] for notice in told(machine)]


def problems(machine):
    flags = machine.call("now", {})["dataQuality"]
    return [flag["reason"] for flag in flags if flag["code"] == "notify_failed"]


def test_each_threshold_is_told_once_in_each_period(machine):
    configure(machine)
    for usd, expected in ((7.99, []), (0.01, [80]), (1, [80]), (1, [80, 100]), (50, [80, 100])):
        machine.ingest(cost(usd, machine.now))
        assert watch(machine) == expected
    first, second = told(machine)
    assert (first["name"], first["spentUsd"], first["usd"]) == ("daily", 8, 10)
    assert machine.call("now", {})["budgets"][0]["notified"] == [80, 100]
    machine.now += DAY
    assert watch(machine) == [80, 100]
    machine.ingest(cost(11, machine.now))
    assert watch(machine) == [80, 100, 80, 100]
    configure(machine, usd=13)  # a raised budget has new thresholds
    assert watch(machine) == [80, 100, 80, 100, 80]
    assert len({notice["id"] for notice in told(machine)}) == 5 and second["state"] == "spent"


def test_a_command_that_cannot_start_is_reported_and_tried_again(machine):
    configure(machine, [str(machine.home / "missing")])
    machine.ingest(cost(9, machine.now))
    assert watch(machine) == []
    assert "could not be started" in problems(machine)[0]
    configure(machine)
    machine.now += MINUTE
    assert (watch(machine), problems(machine)) == ([80], [])


@pytest.mark.parametrize(
    ("ending", "problem"), [("sys.exit(7)", "status 7"), ("import time; time.sleep(99)", "killed")]
)
def test_a_command_that_fails_is_reported_and_not_repeated(machine, monkeypatch, ending, problem):
    monkeypatch.setattr(budgets, "NOTIFY_SECONDS", 1)
    configure(machine, [sys.executable, "-c", f"{APPEND}; {ending}", NOTIFY[-1]])
    machine.ingest(cost(9, machine.now))
    assert watch(machine) == [80]
    machine.now += 5 * MINUTE
    assert watch(machine) == [80] and problem in problems(machine)[0]


def test_only_a_budget_with_a_command_keeps_the_daemon_up(machine):
    for notify in (None, NOTIFY):
        configure(machine, notify)
        machine.restart()
        assert machine.service.has_work() == bool(notify)


def test_the_daemon_notifies_and_status_exits_for_scripts(real_time_machine):
    machine = real_time_machine
    configure(machine)
    machine.cli("ingest", "-", input=json.dumps(cost(9, clock.now())))
    eventually(lambda: told(machine))
    machine.cli("status", "--check-budgets")
    machine.cli("daemon", "stop")
    machine.cli("ingest", "-", input=json.dumps(cost(2, clock.now())))
    eventually(lambda: len(told(machine)) > 1)
    assert [notice["threshold"] for notice in told(machine)] == [80, 100]
    assert "110%" in machine.cli("status").stdout
    machine.cli("status", "--check-budgets", status=3)
    machine.cli("status", "--check-budgets", "--watch", status=3)
