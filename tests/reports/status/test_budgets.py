"""Where a budget stands, and what it says when that is not known exactly."""

from datetime import datetime

import pytest

from agentteam.core.clock import iso
from agentteam.core.errors import InputError
from agentteam.reports.status.budgets import period_of
from support import logs
from support.servers import free_port
from support.team import EARLIER, log_call, settle

PRICES = "prices: {overrides: {dollar: {input: 1000, output: 0}}}\n"  # $1 for 1,000 tokens


def spend(machine, usd, second=0, project="app", model="dollar"):
    name = f"{project}{second}"
    call = logs.answer(name, second, (usd * 1000, 0, 0, 0), model=model, cwd=f"/work/{project}")
    machine.write(logs.claude_path(name, project), [call | {"sessionId": name}])


def budgets(machine, *entries):
    machine.configure(f"{PRICES}budgets: [{', '.join(entries)}]")
    return machine.call("now", {})["budgets"]


def test_a_budget_covers_its_period_and_its_filters(machine):
    spend(machine, 8)
    spend(machine, 2, project="shop")
    spend(machine, 29, second=-3 * 86_400)
    spend(machine, 500, second=-25 * 86_400)
    found = budgets(
        machine,
        "{name: day, usd: 12.5, period: day, timezone: UTC}",
        "{name: month, usd: 39, period: Month, timezone: UTC}",
        "{name: shop, usd: 20, period: week, agent: shop, timezone: UTC}",
        "{name: codex, usd: 1, period: day, runtime: codex}",
    )
    assert [(row["spentUsd"], row["state"]) for row in found] == [
        *((10, "warning"), (39, "spent"), (2, "ok"), (0, "ok"))
    ]
    # It is noon on Sunday the 20th of December.
    assert [row["projectedUsd"] for row in found] == pytest.approx([20, 62, 2 * 7 / 6.5, 0])
    assert not any(row["limited"] for row in found)


@pytest.mark.parametrize(
    ("period", "first_weekday", "start", "end"),
    [
        ("day", 0, "2026-10-24T22:00", "2026-10-25T23:00"),  # summer time ends
        ("week", 0, "2026-10-18T22:00", "2026-10-25T23:00"),
        ("week", 6, "2026-10-24T22:00", "2026-10-31T23:00"),
        ("month", 0, "2026-09-30T22:00", "2026-10-31T23:00"),
    ],
)
def test_periods_follow_the_calendar_of_their_zone(period, first_weekday, start, end):
    now = int(datetime.fromisoformat("2026-10-25T12:00Z").timestamp() * 1000)
    edges = period_of(period, "Europe/Berlin", now, first_weekday)
    assert [iso(edge)[:16] for edge in edges] == [start, end]


def test_a_budget_on_a_lower_bound_says_so(machine):
    entry = "{name: day, usd: 10, period: day}"
    spend(machine, 5, model="in-house")
    (budget,) = budgets(machine, entry)
    assert (budget["spentUsd"], budget["projectedUsd"], budget["state"]) == (None, None, "unknown")
    spend(machine, 3, second=1)
    (budget,) = budgets(machine, entry)
    assert (budget["spentUsd"], budget["limited"]) == (3, ["spentUsd", "projectedUsd"])


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{name: a, usd: 0, period: day}", "usd"),
        ("{name: a, usd: $5, period: day}", "usd"),
        ("{name: a, usd: true, period: day}", "usd"),
        ("{name: a, usd: 5, period: year}", "period"),
        ("{name: a, usd: 5, period: day, timezone: Mars}", "known zone"),
        ("{name: a, usd: 5, period: day, notify: say hello}", "no shell"),
        ("{name: a, usd: 5, period: day}, {name: A, usd: 6, period: day}", "two entries"),
    ],
)
def test_a_bad_budget_is_refused_by_its_line(machine, entry, message):
    with pytest.raises(InputError, match=f"line 2.*{message}"):
        budgets(machine, entry)


@pytest.mark.parametrize(
    ("scope", "flagged"),
    [
        ("agent: shpo", {"unknown_agent"}),
        ("agent: shop", set()),  # it has calls, though none in the period
        ("agent: store", set()),
        ("host: 'here,thre'", {"unknown_host"}),
        ("host: here", set()),
        ("host: all", set()),
    ],
)
def test_a_misspelled_filter_is_flagged_and_does_not_pass_for_thrift(machine, scope, flagged):
    spend(machine, 3)
    spend(machine, 2, second=-25 * 86_400, project="shop")
    budget = f"{{name: a, usd: 9, period: day, {scope}}}"
    machine.configure(f"{PRICES}host: here\nprojects: {{app: store}}\nbudgets: [{budget}]")
    codes = {flag["code"] for flag in machine.call("now", {})["dataQuality"]}
    assert codes & {"unknown_agent", "unknown_host"} == flagged


def test_an_outage_leaves_only_other_hosts_budgets_unknown(machine):
    spend(machine, 3)
    machine.configure(
        f"{PRICES}backend: victoriametrics\nurl: http://127.0.0.1:{free_port()}\nbudgets:\n"
        "- {name: mine, usd: 9, period: day}\n- {name: ours, usd: 9, period: day, team: web}"
    )
    report = machine.call("now", {})
    assert [(row["spentUsd"], row["state"]) for row in report["budgets"]] == [
        *((3, "ok"), (None, "unknown"))
    ]
    assert "tsdb_unreachable" in {flag["code"] for flag in report["dataQuality"]}


@pytest.mark.server
@pytest.mark.slow
def test_three_hosts_of_two_users(start, new_machine):
    server = start("victoriametrics")
    filters = ["user: ann", "user: bob", "team: web", "host: 'a,c'", "agent: app", "user: anne"]
    entries = "".join(
        f"- {{name: b{number}, usd: 99, period: day, timezone: UTC, {scope}}}\n"
        for number, scope in enumerate(filters)
    )
    for host, user, usd in (("a", "ann", 1), ("b", "ann", 2), ("c", "bob", 4)):
        about = f"host: {host}\nuser: {user}\nteam: web\nbudgets:\n{entries}"
        machine = new_machine(server.settings + PRICES + about)
        log_call(machine, host, EARLIER + usd, usd * 1000, session=host, model="dollar")
        settle(machine)
    report = machine.call("now", {})
    assert [budget["spentUsd"] for budget in report["budgets"]] == [3, 4, 7, 5, 4, 0]
    assert "unknown_owner" in {flag["code"] for flag in report["dataQuality"]}
