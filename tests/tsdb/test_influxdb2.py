"""InfluxDB 2, against a stand-in written from its API reference."""

import pytest

from agentteam.core.clock import DAY
from agentteam.core.errors import UnreachableError
from support.machine import codes
from support.server_influxdb2 import InfluxDb2
from support.team import a_run, sent, settle, stored_detail, stored_input

pytestmark = pytest.mark.server
LONG, WEEK = "agentteam/agentteam_long", "agentteam/agentteam_7d"


@pytest.fixture
def server(tmp_path, cleanup):
    return cleanup.enter_context(InfluxDb2(tmp_path / "influxdb2"))


def with_a_run(machine):
    machine.call("switch", {"on": True})
    machine.ingest(*a_run())
    return machine


def test_buckets_are_made_and_both_families_are_written_through_its_own_api(server, new_machine):
    machine = with_a_run(new_machine(server.settings))
    seconds = {name: b["retentionRules"][0]["everySeconds"] for name, b in server.buckets.items()}
    assert seconds == {LONG: 0, WEEK: 7 * 86_400}
    assert stored_input(machine) == 2000 and stored_detail(machine)
    assert machine.call("doctor", {})["warnings"] == []
    assert "/api/v2/write" in server.paths and "/write" not in server.paths


def test_erase_deletes_this_hosts_detail_and_then_its_totals(server, new_machine):
    mine, other = (with_a_run(new_machine(f"{server.settings}host: {name}")) for name in "ab")
    other.ingest(sent(5))
    mine.call("erase", {})
    assert {point.labels[0] for point in stored_detail(mine)} == {"b"}
    assert stored_input(mine, "a") == 2000
    mine.call("erase", {"totals": True})
    assert stored_input(mine, "a") == 0 < stored_input(mine, "b")


def test_detail_in_a_bucket_that_keeps_it_longer_is_deleted_after_seven_days(server, new_machine):
    server.create_bucket(WEEK, 0)
    machine = with_a_run(new_machine(server.settings))
    assert stored_detail(machine)
    machine.now += 8 * DAY
    settle(machine)
    assert (stored_detail(machine), stored_input(machine)) == ([], 2000)


def test_a_token_with_few_rights_is_told_what_to_ask_for(server, new_machine):
    server.may.clear()
    machine = with_a_run(new_machine(server.settings))
    assert f"influx bucket create --name {LONG}" in machine.call("doctor", {})["warnings"][0]
    server.create_bucket(LONG, 0)
    server.create_bucket(WEEK, 7 * 86_400)
    assert machine.call("doctor", {})["warnings"] == []
    assert stored_input(machine) == 2000 and stored_detail(machine)
    with pytest.raises(UnreachableError, match=r"on this machine only.*insufficient permissions"):
        machine.call("erase", {})


def test_a_version_1_login_still_sends_totals(server, new_machine):
    server.create_bucket(LONG, 0)
    url = server.url.replace("//", "//me:x@")
    machine = with_a_run(new_machine(f"backend: influxdb\nurl: {url}"))
    assert stored_input(machine) == 2000
    assert "evidence_not_sent" in codes(machine.analyze())
    assert "API token" in machine.call("doctor", {})["warnings"][0]
