"""P5: Run detail lives for seven days at most, on every back end."""

import pytest

from agentteam.core.clock import BUCKET, DAY, HOUR
from agentteam.core.errors import UnreachableError
from support.machine import codes
from support.servers import Proxy
from support.team import EARLIER, NOW, a_run, pending, sent, settle, stored_detail, stored_input

pytestmark = pytest.mark.server


def with_a_run(machine, **run):
    machine.analyze()
    machine.ingest(*a_run(**run))
    return machine


def test_detail_is_read_until_its_seventh_day_ends_and_is_gone_by_then(settings, new_machine):
    machine = with_a_run(new_machine(settings, NOW - 4 * DAY), at=EARLIER - 4 * DAY)
    settle(machine)
    assert stored_detail(machine)
    machine.now = EARLIER + 3 * DAY - BUCKET
    assert [run["input"] for run in machine.analyze(window="7d")["runs"]] == [2000]
    machine.now = EARLIER + 3 * DAY + 1
    machine.service.catch_up()
    assert not [p for p in stored_detail(machine) if p.sample[0] <= EARLIER - 4 * DAY]
    machine.now += 3 * HOUR  # the launch was last heard of two hours after its calls
    assert machine.analyze(window="30d")["runs"] == stored_detail(machine) == []
    assert stored_input(machine) == 2000


def test_detail_in_the_outbox_expires_in_an_outage(server, new_machine):
    server.kill()
    machine = new_machine(server.settings)
    machine.call("switch", {"on": True})
    machine.ingest(*a_run())
    assert b"rules" in machine.stored_bytes()
    machine.now += 7 * DAY + BUCKET
    machine.service.catch_up()
    assert pending(machine) == 1
    assert b"rules" not in machine.stored_bytes()


def test_moving_to_a_server_leaves_no_detail_in_the_embedded_file(server, new_machine):
    machine = with_a_run(new_machine(""))
    machine.restart()
    assert b"rules" in (machine.state / "tsdb.sqlite").read_bytes()
    machine.configure(server.settings)
    machine.usage()
    assert b"rules" not in (machine.state / "tsdb.sqlite").read_bytes()
    assert stored_detail(machine)


def test_influxdb_gets_a_policy_for_each_family(start, new_machine):
    server = start("influxdb")
    with_a_run(new_machine(server.settings))
    policies = {row[0]: row[1] for row in server.query("SHOW RETENTION POLICIES")[0]["values"]}
    assert (policies["agentteam_long"], policies["agentteam_7d"]) == ("0s", "168h0m0s")
    for policy, label in (("agentteam_long", "long"), ("agentteam_7d", "7d")):
        series = server.query(f"SELECT * FROM {policy}./.*/ GROUP BY *")
        assert {each["tags"]["retention"] for each in series} == {label}


def test_run_url_takes_the_detail_and_totals_do_not_depend_on_it(start, new_machine):
    main = start("victoriametrics")
    runs = start("victoriametrics", "-deleteAuthKey=hidden", retention="7d")
    machine = with_a_run(new_machine(f"{main.settings}runUrl: {runs.url}"))
    for server, label in ((main, "long"), (runs, "7d")):
        assert {each["metric"]["retention"] for each in server.export('{host!=""}')} == {label}
    assert machine.call("doctor", {})["warnings"] == []
    runs.kill()
    machine.ingest(*a_run("L2"))
    assert machine.totals()[0] == stored_input(machine) == 4000
    with pytest.raises(UnreachableError, match=runs.url):
        machine.analyze()


def test_a_server_that_can_neither_expire_nor_delete_gets_no_detail(start, new_machine):
    server = start("victoriametrics", "-deleteAuthKey=hidden")
    machine = with_a_run(new_machine(server.settings))
    assert "Run detail is not sent" in " ".join(machine.service.take_notices())
    settle(machine)
    assert server.export('{retention="7d"}') == []
    report = machine.analyze()
    assert "evidence_not_sent" in codes(report)
    assert (report["summary"]["totalObservedInput"], report["runs"]) == (2000, [])
    assert "neither expires" in machine.call("doctor", {})["warnings"][0]
    assert "evidence_not_sent" not in codes(machine.usage())


def test_erasing_detail_reaches_the_server_or_says_that_it_did_not(server, new_machine):
    up = True
    with Proxy(server, lambda path, _: path if up else (503, b"")) as proxy:
        machine = with_a_run(new_machine(proxy.settings))
        up = False
        with pytest.raises(UnreachableError, match="on this machine only"):
            machine.call("erase", {})
        up = True
        machine.call("erase", {})
        settle(machine)
        assert (stored_detail(machine), stored_input(machine)) == ([], 2000)


def test_totals_days_holds_on_every_back_end(settings, new_machine):
    machine = new_machine(settings)
    machine.ingest(sent(1000, NOW - 20 * DAY), sent(5, EARLIER))
    settle(machine)
    machine.configure(settings + "retention: {totalsDays: 10}")
    assert machine.totals()[0] == 5
    settle(machine)
    if "victoriametrics" in settings:
        assert "cannot delete totals by their age" in machine.call("doctor", {})["warnings"][0]
    else:
        assert stored_input(machine) == 5


def test_leaving_victoriametrics_says_what_stays_there(start, new_machine):
    main, runs = start("victoriametrics"), start("victoriametrics", retention="7d")
    machine = with_a_run(new_machine(main.settings))
    machine.service.take_notices()
    machine.configure(f"{main.settings}runUrl: {runs.url}")
    settle(machine)
    assert machine.service.take_notices() == [] and runs.export('{retention="7d"}')
    machine.now += 8 * DAY  # what the main instance was sent before is still deleted in time
    machine.service.catch_up()
    assert main.export('{retention="7d"}') == []
    machine.ingest(*a_run("L2", machine.now - HOUR))
    machine.configure("")
    machine.usage()
    assert "no longer deletes the Run detail" in " ".join(machine.service.take_notices())
