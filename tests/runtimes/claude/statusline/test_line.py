"""The status line's text, its figures, and what is kept for it."""

import json
import os
import re
import subprocess
import time

import pytest

from agentteam.core import clock
from agentteam.core.clock import DAY, MINUTE
from agentteam.core.home import layout
from agentteam.core.home.locks import lock
from agentteam.daemon.tasks.statusline import FiguresWriter
from support import logs
from support.fuzzing_statusline import try_status_line
from support.limits import claude_limits, redraw, status_line
from support.machine import COMMAND
from support.servers import eventually
from support.team import log_call

FIRST, SECOND = (0, 0, 100_000, 1000), (1000, 100_000, 20_000, 2000)  # $0.39 and $0.138


@pytest.fixture(autouse=True)
def in_utc(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture
def daemon_pass(machine):
    """Stands for a running daemon, and gives a function that makes it read the logs."""
    writer = FiguresWriter(machine.service)

    def run():
        machine.service.catch_up(machine.env)
        writer.refresh()

    with lock(str(machine.state), layout.DAEMON_LOCK):
        yield run


def log(machine, name, counts, **fields):
    second = (machine.now - logs.START) / 1000
    machine.write(logs.claude_path(), [logs.answer(name, second, counts, **fields)], append=True)
    machine.now += 100


def kept(machine):
    return sorted((machine.state / layout.STATUS_LINE).iterdir())


def test_the_line_has_context_costs_cache_and_limits(machine, daemon_pass):
    machine.write(logs.claude_path("s2"), [logs.answer("b", 5, FIRST, session="s2")])
    log(machine, "a", FIRST)
    cache = {"expires_at": machine.now // 1000 + 300, "recache_tokens_if_cold": 100_000}
    given = redraw(FIRST, prompt_cache=cache, rate_limits=claude_limits(99.7, 12, machine.now))
    status_line(machine, given)
    daemon_pass()
    assert status_line(machine, given) == (
        "context 50% · session $0.39 · today $0.78 · cache until 12:05 · "
        "5h 99% until 13:00 · 7d 12%"
    )
    assert "\x1b[31m5h 99% until 13:00\x1b[0m · 7d" in status_line(machine, given, colour=True)
    machine.now += 61 * MINUTE
    assert status_line(machine, given).endswith("today $0.78 · cache cold, +$0.34 · 7d 12%")
    machine.now += 11 * 60 * MINUTE
    assert "today" not in status_line(machine, given)


def test_the_last_call_counts_once_whether_or_not_the_daemon_has_read_it(machine, daemon_pass):
    log(machine, "a", FIRST)
    status_line(machine, redraw(FIRST))
    daemon_pass()
    expected = "session $0.53 · today $0.53"
    assert status_line(machine, redraw(SECOND)).endswith(expected)
    log(machine, "b", (*SECOND[:3], 1), stop=None)  # its reply is still arriving
    daemon_pass()
    assert status_line(machine, redraw(SECOND)).replace("≥", "").endswith(expected)
    log(machine, "b", SECOND)
    daemon_pass()
    assert status_line(machine, redraw(SECOND)).endswith(expected)
    assert round(machine.call("explain", {"session": "s1"})["totals"]["costUsd"], 2) == 0.53


def test_every_call_that_the_daemon_has_yet_to_read_is_taken_from_the_log(machine, daemon_pass):
    log(machine, "a", FIRST)
    given = redraw(FIRST, transcript_path=str(machine.home / logs.claude_path()))
    status_line(machine, given)
    daemon_pass()
    machine.now += MINUTE
    for name, counts in (("b", (*SECOND[:3], 1)), ("b", SECOND), ("c", (0, 0, 100_001, 1000))):
        log(machine, name, counts)
    before = status_line(machine, given)
    daemon_pass()
    assert status_line(machine, given) == before == "context 50% · session $0.92 · today $0.92"
    machine.write(logs.claude_path(), [logs.tool_result(9, text="x" * 2**21)], append=True)
    assert status_line(machine, given).endswith("session ~$0.92 · today ≥$0.92")


def test_a_call_that_cannot_be_priced_yet_is_marked(machine, daemon_pass):
    log(machine, "a", FIRST)
    assert status_line(machine, redraw(FIRST, usd=0.4)) == "context 50% · session ~$0.40"
    daemon_pass()
    switched = redraw(SECOND, usd=2.5, model="claude-opus-4-1")
    assert status_line(machine, switched).endswith("session ~$2.50 · today ≥$0.39")


def test_a_dead_daemons_figures_are_not_shown(machine):
    log(machine, "a", FIRST)
    status_line(machine, redraw(FIRST))
    machine.service.catch_up(machine.env)
    FiguresWriter(machine.service).refresh()
    assert len(kept(machine)) == 2
    assert status_line(machine, redraw(FIRST, usd=7)) == "context 50% · session ~$7.00"


def test_only_numbers_are_kept_under_a_keyed_hash_and_for_a_day(machine, daemon_pass):
    session = "CANARY-session"
    machine.write(logs.claude_path(session), [logs.answer("a", 7199, session=session)])
    given = redraw(session=session, rate_limits=claude_limits(1, 2, machine.now))
    status_line(machine, given)
    daemon_pass()
    record, figures = sorted(kept(machine), key=lambda path: path.name == "figures")
    assert re.fullmatch(r"[0-9a-f]{32}\.json", record.name) and record.stem in figures.read_text()
    for path in (record, figures):
        assert re.fullmatch(r"[][{}:, .0-9e-]+", path.read_text().replace(f'"{record.stem}"', ""))
        assert path.stat().st_mode & 0o077 == 0
    machine.now += DAY - 1
    status_line(machine, given)  # a redraw is no call
    assert machine.service.has_work()
    machine.now += 1
    daemon_pass()
    assert kept(machine) == [] and not machine.service.has_work()


def test_a_damaged_record_or_key_still_gives_a_line(machine, daemon_pass):
    status_line(machine, redraw(FIRST))
    daemon_pass()
    for content in ("", "[1]", '[1, 2, "x", 4, [[1]]]', "{}", "7"):
        for path in kept(machine):
            path.write_text(content)
        assert status_line(machine, redraw(FIRST)) == "context 50% · session ~$0.50"
    (machine.state / layout.KEY).write_text("nonsense")
    assert status_line(machine, redraw(FIRST)) == "context 50% · session ~$0.50"


@pytest.mark.slow
@pytest.mark.parametrize(
    "input", ["", "not json", "[" * 99_999, "null", '{"cost": 1}', "x" * 2**21], ids=len
)
def test_bad_input_exits_with_0_and_starts_nothing(real_time_machine, input):
    done = real_time_machine.cli("statusline", input=input)
    assert (done.stdout, done.stderr) == ("\n", "") and not real_time_machine.state.exists()


@pytest.mark.slow
def test_it_waits_neither_for_the_state_nor_for_the_end_of_its_input(real_time_machine):
    machine = real_time_machine
    reader, writer = os.pipe()
    with (
        lock(str(machine.state), layout.STATE_LOCK),
        open(writer, "w") as pipe,
        open(reader) as end,
    ):
        print(json.dumps(redraw(FIRST)), file=pipe, flush=True)
        command = [*COMMAND, "statusline", "--no-daemon"]
        line = subprocess.check_output(command, stdin=end, env=machine.env, timeout=10)
    assert line.decode() == "context 50% · session ~$0.50\n"


@pytest.mark.slow
def test_it_wakes_the_daemon_which_follows_the_log_until_erased(real_time_machine):
    machine, given = real_time_machine, json.dumps(redraw(None, usd=0))

    def shows(text):
        return text in machine.cli("statusline", input=given).stdout

    log_call(machine, "a", clock.now(), 100_000)
    machine.cli("statusline", input=json.dumps(redraw((100_000, 0, 0, 1))))
    eventually(lambda: shows("session $0.30"))
    log_call(machine, "b", clock.now(), 110_000)
    eventually(lambda: shows("session $0.63"))
    machine.cli("erase", "detail", "--yes")
    assert not (machine.state / layout.STATUS_LINE).exists()


@pytest.mark.parametrize("seed", range(3))
def test_mutated_input_breaks_nothing(machine, seed):
    try_status_line(machine, seed, 30)
