"""`demo`, and the history that it invents."""

import pytest

from agentteam.cli.commands.demo.logs import write_demo
from agentteam.core.home.switch import Switch
from support.machine import NOON, Machine, codes

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    made = Machine(tmp_path_factory.mktemp("sample"), NOON)
    Switch.turn(str(made.state), on=True, now=NOON)
    write_demo(made.home, made.state, NOON)
    yield made
    made.close()


def test_demo_leads_with_explain_fits_80_columns_and_touches_nothing_of_the_users(machine):
    shown = machine.cli("demo").stdout
    assert shown.index("Where it went") < shown.index("Read: src/api/schema.generated.ts")
    assert max(map(len, shown.splitlines())) <= 80
    assert not machine.state.exists()


def test_the_week_has_what_real_histories_have(sample):
    week = sample.call("explain", {})
    assert {miss["cause"] for miss in week["misses"]} == {"idle", "model_changed"}
    assert {"mcp.browser", "skill.deploy"} < set(week["neverUsed"])
    assert not {"mcp.tracker", "skill.migrate"} & set(week["neverUsed"])
    assert {"summary", "skill.migrate", "tool.Agent"} < {part["id"] for part in week["parts"]}
    assert len({session["branch"] for session in week["sessions"]}) > 5
    analysis = sample.analyze(window="3d")
    assert analysis["runs"] and analysis["sessions"] and not codes(analysis)


def test_the_numbers_fit_the_text(sample):
    parts = sample.call("explain", {"all": True})["parts"]
    assert "unexplained" not in {part["id"] for part in parts}
    dearest = sample.call("sessions", {})["sessions"][0]
    largest = sample.call("explain", {"session": dearest["id"]})["additions"][0]
    assert largest["tokens"] == pytest.approx(24_000, rel=0.01)


def test_the_history_is_seeded(tmp_path):
    first, second = (write_demo(tmp_path / name, tmp_path / name, NOON) for name in "ab")
    assert first == second
