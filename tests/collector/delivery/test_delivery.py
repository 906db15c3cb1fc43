"""Nothing is lost or doubled on the way to a server, whatever fails."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from agentteam.core.clock import BUCKET, DAY, HOUR
from agentteam.core.errors import UnreachableError
from agentteam.daemon.client import address
from agentteam.tsdb.schema import USAGE
from support import logs
from support.machine import codes, lines
from support.servers import Proxy, eventually
from support.team import (
    EARLIER,
    NOW,
    a_run,
    answer,
    log_call,
    log_turn,
    pending,
    sent,
    settle,
    stored_detail,
    stored_input,
    tie,
    wait_a_minute,
)

pytestmark = pytest.mark.server


def test_a_report_just_after_a_write_includes_it(server, new_machine):
    machine = new_machine(server.settings)
    machine.analyze()
    for count in range(1, 4):
        machine.ingest(*a_run(f"L{count}"))
        summary = machine.analyze()["summary"]
        assert machine.totals()[0] == summary["rootRuntimeInput"] == 2000 * count


def test_kill_9_of_the_server_right_after_a_write(server, new_machine):
    machine = new_machine(server.settings)
    machine.analyze()
    machine.ingest(*a_run())
    detail = set(stored_detail(machine))
    assert stored_input(machine) == 2000
    machine.service.deliver()  # it is readable, which is not yet proof
    server.kill()
    server.start()
    settle(machine)
    assert (stored_input(machine), set(stored_detail(machine))) == (2000, detail)


def test_a_point_is_pending_until_it_is_read_back_a_minute_later(start, new_machine):
    server = start("victoriametrics")
    machine = new_machine(server.settings)
    machine.ingest(sent(5))
    server.flush()
    machine.now += 59_000
    machine.usage()
    assert pending(machine) and machine.service.has_work()
    machine.now += 1000
    machine.usage()
    assert not pending(machine) and not machine.service.has_work()


@pytest.mark.parametrize("from_the_start", [False, True])
def test_an_outage_is_not_no_data_and_collection_carries_on(server, new_machine, from_the_start):
    machine = new_machine(server.settings)
    log_call(machine, "a", EARLIER, 100)
    if not from_the_start:
        assert machine.totals()[0] == 100
    server.kill()
    path = log_call(machine, "b", EARLIER + 1000, 20)
    for report in (machine.usage, machine.analyze, machine.usage):
        with pytest.raises(UnreachableError, match=f"{server.url} cannot be reached"):
            report()
    assert machine.ingest(sent(3))["accepted"] == 1
    assert "cannot be reached" in machine.call("doctor", {})["warnings"][0]
    assert machine.service.sender.has_pending
    path.unlink()
    machine.restart()
    server.start()
    settle(machine)
    assert stored_input(machine) == machine.totals()[0] == 123
    assert machine.call("doctor", {})["warnings"] == []


def test_retries_back_off(server, new_machine):
    asked = []
    with Proxy(server, lambda path, _: asked.append(path) or (503, b"busy")) as proxy:
        machine = new_machine(proxy.settings)
        machine.ingest(sent(1))
        each_try = len(asked)
        for _ in range(300):
            machine.now += 1000
            machine.service.deliver()
        assert len(asked) / each_try == 10  # at 0, 1, 3, 7, 15, 31, 63, 123, 183 and 243 s


def test_p7_a_server_that_hangs_holds_up_nothing(server, new_machine):
    hanging, released = threading.Event(), threading.Event()

    def route(path, _):
        if path.startswith("/write"):
            hanging.set()
            released.wait(60)
        return path

    with Proxy(server, route) as proxy:
        machine = new_machine(proxy.settings + "timeoutSeconds: 90")
        machine.service.wake_sender = lambda: None
        machine.ingest(sent(1))
        sender = threading.Thread(target=machine.service.deliver)
        sender.start()
        assert hanging.wait(30)
        machine.ingest(sent(10))  # it revises the very point that is in flight
        assert machine.totals()[0] == 11
        assert sender.is_alive()
        released.set()
        sender.join()
        machine.service.wake_sender = machine.service.deliver
        settle(machine)
        assert stored_input(machine) == 11


def test_kill_9_of_the_daemon_in_mid_batch(server, new_machine):
    writes = []

    def route(path, _):
        if path.startswith("/write"):
            writes.append(path)
            if len(writes) == 2:  # this batch is stored, and the daemon never hears of it
                os.kill(eventually(lambda: address.find(str(machine.state))).pid, signal.SIGKILL)
        return path

    with Proxy(server, route) as proxy:
        machine = new_machine(proxy.settings, now=None)
        calls = [answer(n, EARLIER - n * BUCKET, 10) for n in range(5000)]
        machine.write(logs.claude_path(), calls)
        machine.cli("daemon", "start")
        eventually(lambda: len(writes) > 1 and not address.find(str(machine.state)))
        assert 0 < stored_input(machine) < 50_000
        machine.cli("daemon", "start")
        eventually(lambda: stored_input(machine) >= 50_000)
        assert stored_input(machine) == 50_000
        assert machine.cli_json("usage", "--all")["totals"]["input"] == 50_000


def test_a_command_without_a_daemon_delivers_before_it_exits(server, new_machine):
    machine = new_machine(server.settings, now=None)
    machine.cli("ingest", "-", "--no-daemon", input=lines([sent(7)]))
    assert stored_input(machine) == 7
    server.stop()
    done = machine.cli("ingest", "-", "--no-daemon", input=lines([sent(2)]))
    assert "Points wait in the outbox" in done.stderr
    failed = machine.cli("usage", "--json", "--no-daemon", status=1)
    assert "cannot be reached" in failed.stderr and not failed.stdout
    server.start()
    machine.cli("usage", "--no-daemon")
    assert stored_input(machine) == 9


def check_a_downward_correction(machine):
    log_turn(machine, "p", EARLIER, 1000)
    log_call(machine, "b", EARLIER + 1, 50, session="s2")
    settle(machine)
    assert stored_input(machine) == 1050
    # The launch's own numbers replace its log's.
    machine.ingest(*tie("p", "app"), sent(400, EARLIER, launch="L"))
    settle(machine)
    assert stored_input(machine) == machine.totals()[0] == 450


def test_a_downward_correction(settings, new_machine):
    check_a_downward_correction(new_machine(settings))


@pytest.mark.parametrize("interval", ["1ms", "1m"])
def test_a_downward_correction_under_dedup(start, new_machine, interval):
    server = start("victoriametrics", f"-dedup.minScrapeInterval={interval}")
    check_a_downward_correction(new_machine(server.settings))


@pytest.mark.parametrize("noticed_by", ["a report", "time"])
def test_a_server_that_lost_everything_is_filled_again(server, new_machine, noticed_by):
    machine = new_machine(server.settings)
    machine.analyze()
    machine.ingest(*a_run())
    settle(machine)
    detail = set(stored_detail(machine))
    server.wipe()
    machine.restart()
    if noticed_by == "time":
        machine.now += 6 * HOUR
    else:
        assert machine.analyze()["summary"]["rootRuntimeInput"] == 2000
    settle(machine)
    assert (stored_input(machine), set(stored_detail(machine))) == (2000, detail)


def test_an_overflow_drops_detail_before_totals_with_a_flag(server, new_machine):
    writable = False
    with Proxy(server, lambda p, _: p if writable or "/write" not in p else (503, b"")) as proxy:
        machine = new_machine(proxy.settings + "outboxPoints: 8")
        machine.analyze()
        machine.ingest(*a_run(inputs=[10] * 40))
        kept = machine.service.use(lambda collector: [*collector.outbox.everything()])
        assert len(kept) == 8
        assert sum(point.sample[2] for point in kept if point.measurement is USAGE) == 400
        assert "outbox_overflow" in codes(machine.analyze())
        assert "outbox_overflow" not in codes(machine.usage())
        writable = True
        settle(machine)
        assert "outbox_overflow" not in codes(machine.analyze())
        assert sum(p.measurement.name == "agentteam_call" for p in stored_detail(machine)) == 40


def test_totals_past_the_retention_are_not_queued_and_the_user_is_told(start, new_machine):
    server = start("victoriametrics", retention="1")
    machine = new_machine(server.settings)
    machine.ingest(sent(1000, NOW - 40 * DAY), sent(5, EARLIER))
    notices = " ".join(machine.service.take_notices())
    assert "retention is 31 days" in notices and "were not sent" in notices
    settle(machine)
    assert (stored_input(machine), machine.totals()[0]) == (5, 1005)
    assert "tsdb_retention" in codes(machine.usage(host="all"))
    assert "tsdb_retention" not in codes(machine.usage(host="all", since="7d"))
    assert "retention is 31 days" in machine.call("doctor", {})["warnings"][0]
    machine.restart()
    machine.usage()
    assert machine.service.take_notices() == []

    server.stop()
    server.retention = "2y"
    server.start()
    machine.restart()
    settle(machine)
    assert stored_input(machine) == 1005


def test_points_that_a_server_silently_drops_are_reported_and_let_the_daemon_rest(
    start, new_machine
):
    server = start("victoriametrics", "-metricsAuthKey=hidden", retention="1")
    machine = new_machine(server.settings)
    machine.ingest(sent(1000, NOW - 40 * DAY), sent(5, EARLIER))
    for _ in range(4):
        assert machine.service.has_work()
        wait_a_minute(machine)
    assert not machine.service.has_work()
    assert "does not keep 3 points" in machine.call("doctor", {})["warnings"][0]
    assert machine.totals()[0] == 1005


def test_points_that_influxdb_turns_down_do_not_hold_up_the_others(start, new_machine):
    server = start("influxdb", data="max-series-per-database = 12")
    machine = new_machine(server.settings)
    machine.ingest(*(sent(1, agent=f"agent {n}") for n in range(30)))
    for _ in range(3):
        wait_a_minute(machine)
    machine.ingest(sent(500))
    assert stored_input(machine) == 500
    assert "max-series-per-database" in machine.call("doctor", {})["warnings"][0]
    wait_a_minute(machine)
    assert (machine.totals()[0], machine.service.has_work()) == (530, False)


def test_a_dedup_interval_that_merges_points_is_named(start, new_machine):
    server = start("victoriametrics", "-dedup.minScrapeInterval=1h")
    machine = new_machine(server.settings)
    machine.analyze()
    machine.ingest(*a_run(inputs=[10] * 40))
    warnings = " ".join(machine.call("doctor", {})["warnings"])
    assert "merges totals" in warnings and "would merge a Run's calls" in warnings
    assert machine.totals()[0] == 400
    assert "tsdb_merges" in codes(machine.usage(host="all"))
    assert stored_detail(machine) == []


def test_the_daemon_delivers_after_an_outage_by_itself(server, new_machine):
    server.kill()
    machine = new_machine(server.settings, now=None)
    machine.cli("ingest", "-", input=lines([sent(7)]))
    log = machine.state / "daemon.log"
    eventually(lambda: "cannot be reached" in log.read_text())
    server.start()
    eventually(lambda: stored_input(machine) == 7)


def test_a_daemon_that_is_interrupted_sends_what_it_has(server, new_machine):
    machine = new_machine(server.settings, now=None)
    machine.cli("ingest", "-", input=lines([sent(1)]))
    eventually(lambda: stored_input(machine))
    machine.cli("ingest", "-", input=lines([sent(20)]))  # while the sender rests
    os.kill(address.find(str(machine.state)).pid, signal.SIGTERM)
    eventually(lambda: not address.find(str(machine.state)))
    assert stored_input(machine) == 21


def test_a_machine_that_only_reads_needs_no_right_to_write(server, new_machine):
    new_machine(f"{server.settings}host: worker").ingest(sent(5))
    server.flush()
    with Proxy(server, lambda path, _: (403, b"") if "/write" in path else path) as proxy:
        viewer = new_machine(proxy.settings)
        assert viewer.usage(host="all")["totals"]["input"] == 5
        assert (viewer.service.take_notices(), viewer.service.has_work()) == ([], False)


def test_a_report_that_waits_for_a_slow_server_holds_up_no_ingest(server, new_machine):
    slow, waiting, released = threading.Event(), threading.Event(), threading.Event()

    def route(path, _):
        if slow.is_set():
            waiting.set()
            released.wait(60)
        return path

    with Proxy(server, route) as proxy, ThreadPoolExecutor() as pool:
        machine = new_machine(proxy.settings + "timeoutSeconds: 90", now=None)
        machine.cli("ingest", "-", input=lines([sent(1)]))
        eventually(lambda: stored_input(machine))
        slow.set()
        report = pool.submit(machine.cli_json, "usage")
        assert waiting.wait(30)
        try:
            for _ in range(3):  # by the last, the report has surely reached the server
                pool.submit(machine.cli, "ingest", "-", input=lines([sent(10)])).result(20)
            assert not report.done()
        finally:
            released.set()
        assert report.result()["totals"]["input"] >= 1
        assert machine.cli_json("usage")["totals"]["input"] == 31


@pytest.mark.parametrize("lost", ["state.sqlite", "tsdb.sqlite"])
def test_a_history_of_many_windows_survives_the_loss_of_a_database(machine, lost):
    for month in range(12):
        call = logs.answer(month, -month * 30 * 86_400, session=f"s{month}")
        path = machine.write(logs.claude_path(f"s{month}"), [call])
        before = machine.usage()["rows"]
        if month % 2:
            path.unlink()
    machine.restart()
    (machine.state / lost).unlink()
    assert len(before) == 12 and machine.usage()["rows"] == before
    machine.restart()
    (machine.state / "tsdb.sqlite").unlink()
    assert machine.usage()["rows"] == before
