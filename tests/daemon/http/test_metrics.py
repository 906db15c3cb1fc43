"""`/metrics`, read by a client, by promtool and by a real Prometheus."""

import subprocess
import sys
import threading

import pytest
from prometheus_client.parser import text_string_to_metric_families

from agentteam.collector.prometheus_counters import high_marks
from agentteam.core.clock import DAY
from agentteam.daemon.http.metrics import _Exporter
from support import logs
from support.machine import lines
from support.servers import fetch, free_port, program
from support.team import EARLIER, a_run, log_call, log_turn, sent, tie


class Daemon:
    def __init__(self, machine, port):
        self.machine, self.port = machine, port
        machine.cli("daemon", "start")
        fetch(port, "/metrics")  # it answers once the token is made
        token = (machine.state / "metrics.token").read_text().strip()
        self.headers = {"Authorization": f"Bearer {token}"}

    def text(self):
        status, body = fetch(self.port, "/metrics", headers=self.headers)
        assert status == 200
        return body.decode()

    def scrape(self):
        families = text_string_to_metric_families(self.text())
        return {(s.name, s.labels.get("agent")): s.value for f in families for s in f.samples}


@pytest.fixture
def daemon(new_machine):
    port = free_port()
    return Daemon(new_machine(f"port: {port}", now=None), port)


@pytest.mark.slow
def test_an_appended_line_is_in_the_very_next_scrape(daemon):
    for count in range(1, 4):
        log_call(daemon.machine, count, EARLIER, 100)
        found = daemon.scrape()
        assert found["agentteam_input_tokens_total", "app"] == 100 * count
        assert found["agentteam_model_calls_total", "app"] == count
    daemon.machine.write(logs.claude_path(), '{"type":"assistant","usage":{\n', append=True)
    assert daemon.scrape()["agentteam_collector_skipped_lines", None] == 1


@pytest.mark.slow
def test_its_token_is_private_and_opens_nothing_else(daemon):
    assert (daemon.machine.state / "metrics.token").stat().st_mode & 0o077 == 0
    assert fetch(daemon.port, "/metrics")[0] == 401
    assert fetch(daemon.port, "/metrics", headers={**daemon.headers, "Host": "x.test"})[0] == 403
    for operation in ("usage", "erase", "events"):
        assert fetch(daemon.port, f"/v1/{operation}", "{}", daemon.headers)[0] == 401


@pytest.mark.slow
def test_promtool_accepts_it_and_it_has_no_run_or_session(daemon):
    name = 'a "quoted"\\\n用量'
    daemon.machine.cli("analyze")
    daemon.machine.cli("ingest", "-", input=lines(a_run(agent=name)))
    text, found = daemon.text(), daemon.scrape()
    checking = [program("promtool"), "check", "metrics"]
    done = subprocess.run(checking, input=text, capture_output=True, text=True, env={})
    assert done.returncode == 0, done.stderr
    assert found["agentteam_input_tokens_total", name] == 2000
    assert ("agentteam_cache_read_tokens_total", name) not in found  # Q2
    families = text_string_to_metric_families(text)
    assert {label for f in families for s in f.samples for label in s.labels} == {
        "agent",
        "runtime",
    }


def test_counters_never_go_down(new_machine):
    machine = new_machine("retention: {totalsDays: 8}")

    def counter():
        machine.restart()
        machine.service.catch_up(machine.env)
        return machine.service.use(lambda c: high_marks(c.recorder))[
            "input_tokens", "app", "claude"
        ]

    log_turn(machine, "p", EARLIER, 1000)
    assert counter() == 1000
    machine.ingest(*tie("p", "app"), sent(400, EARLIER, launch="L"))
    assert (machine.totals()[0], counter()) == (400, 1000)
    log_call(machine, "b", EARLIER, 700, session="s2")
    assert counter() == 1100
    machine.now += 9 * DAY
    log_call(machine, "c", machine.now, 5, session="s2")
    assert (machine.totals()[0], counter()) == (5, 1105)


@pytest.mark.server
def test_health_shows_an_outage_and_a_stalled_collector(server, new_machine):
    server.kill()
    machine = new_machine(server.settings)
    machine.ingest(sent(5))
    exporter, found = _Exporter(machine.service), {}

    def scrape():
        found.update({s.name: s.value for family in exporter.collect() for s in family.samples})

    scrape()
    assert (found["agentteam_tsdb_up"], found["agentteam_outbox_points"]) == (0, 1)
    assert found["agentteam_collector_lag_seconds"] == 0
    with machine.service.lock:
        machine.now += 600_000
        scraper = threading.Thread(target=scrape)
        scraper.start()
        scraper.join()
    assert found["agentteam_collector_lag_seconds"] == 600
    assert found["agentteam_input_tokens_total"] == 5


def test_the_default_path_loads_neither_client_library(machine):
    script = (
        "import sys, os; from agentteam.daemon import service;"
        "from agentteam.daemon.http import app;"
        "made = service.Service(os.environ['AGENTTEAM_HOME']); made.catch_up();"
        "print({'influxdb_client', 'prometheus_client', 'urllib3'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], env=machine.env, capture_output=True)
    assert done.stdout == b"set()\n", done.stderr
