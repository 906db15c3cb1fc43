"""VictoriaMetrics under flags that change what it stores or answers."""

import pytest

from agentteam.core.clock import DAY
from agentteam.core.errors import UnreachableError
from support.machine import codes, lines
from support.team import EARLIER, NOW, a_run, log_call, sent, settle, stored_detail, stored_input

pytestmark = pytest.mark.server


@pytest.mark.parametrize("more", [(), ("-metricsAuthKey=hidden",)])
def test_a_server_that_denies_queries_outside_its_retention(start, new_machine, more):
    server = start("victoriametrics", "-denyQueriesOutsideRetention", *more, retention="1")
    machine = new_machine(server.settings)
    machine.analyze()
    machine.ingest(sent(7, NOW - 40 * DAY), *a_run())
    assert stored_input(machine) == 2000 and stored_detail(machine)
    assert machine.totals()[0] == 2007


def test_a_server_that_skips_single_fields_keeps_the_flags(start, new_machine):
    server = start("victoriametrics", "-influxSkipSingleField")
    worker = new_machine(f"{server.settings}host: worker")
    log_call(worker, "cut", EARLIER, 100, stop=None)
    settle(worker)
    viewer = new_machine(f"{server.settings}host: viewer")
    assert codes(viewer.usage(host="worker")) == codes(worker.usage()) != set()


def test_a_refused_export_shows_the_servers_reason(start, new_machine):
    server = start("victoriametrics", "-search.maxExportSeries=8")
    machine = new_machine(server.settings)
    machine.ingest(*(sent(1, agent=f"agent {number}") for number in range(9)))
    server.flush()
    with pytest.raises(UnreachableError, match=r"number of matching .*exceeds 8"):
        machine.usage()


def test_it_never_loads_influxdb_client(start, new_machine):
    machine = new_machine(start("victoriametrics").settings, now=None)
    tracing = {"PYTHONPROFILEIMPORTTIME": "1"}
    done = machine.cli("ingest", "-", "--no-daemon", input=lines([sent(7)]), env=tracing)
    assert stored_input(machine) == 7
    assert "urllib3" in done.stderr and "influxdb_client" not in done.stderr
