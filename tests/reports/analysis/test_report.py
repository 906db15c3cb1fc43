"""`analyze`: scopes, sessions, the switch, retention and privacy."""

import json
import stat

import pytest

from agentteam.core import limits
from agentteam.core.clock import DAY, HOUR, MINUTE, iso
from agentteam.core.errors import InputError, RefusedError
from support.logs import answer, claude_path, event, launch, ms, prompt, used
from support.machine import NOON, codes

AT_NOON = 7200  # seconds after the logs' start


def reasons(report):
    return {e["reason"]: e["input"] for e in report["summary"]["unattributedUsage"]["byReason"]}


def test_r6_sessions_lead_a_report_that_has_no_runs(machine):
    machine.write(claude_path(), [answer(str(n), n, (1000, 0, 0, 1)) for n in range(40)])
    machine.write(claude_path("s1/subagents/agent-1"), [answer("child", 2)])
    report = machine.analyze()
    own = {"sessions": 1, "input": 40_000, "invocations": 40, "averageInputPerInvocation": 1000}
    assert report["summary"]["sessionUsage"].items() >= own.items()
    assert (report["runs"], reasons(report)) == ([], {"no_launch": 40_000, "subagent": 130})
    assert report["sessions"][0]["sideUsage"][0]["input"] == 130
    assert report["headline"].endswith(
        "40 calls of 1,000 on average. It came from many calls, not large ones."
    )


def test_scopes_select_a_window_an_agent_or_a_run(machine):
    machine.analyze()
    for name, agent, second, input in (
        ("L1", "a", 0, 1),
        ("L2", "b", 10, 20),
        ("L3", "a", 6000, 300),
    ):
        machine.ingest(launch(name, second, agent=agent), used(input, name=name, second=second + 1))

    def total(**scope):
        return machine.analyze(**scope)["summary"]["totalObservedInput"]

    assert (total(), total(window="1h"), total(agent="a"), total(agent="nobody")) == (
        321,
        300,
        301,
        None,
    )
    assert (total(run="last"), total(run="last", agent="b")) == (300, 20)
    ref = machine.analyze()["runs"][-1]["runRef"]
    assert (total(run=ref), machine.analyze(run=ref)["scope"]["runRef"]) == (1, ref)


def test_r4_a_window_starts_on_a_buckets_edge(machine):
    machine.analyze()
    machine.ingest(launch(), used(5, second=3599), used(70, second=3600))
    machine.now += 7 * MINUTE
    report = machine.analyze(window="1h")
    assert report["scope"]["since"] == iso(NOON - HOUR)
    assert (report["summary"]["totalObservedInput"], report["runs"][0]["input"]) == (70, 70)


def test_p2_refs_change_with_the_daemon_and_an_old_one_says_so(machine):
    machine.analyze()
    machine.ingest(launch(), used(1))
    before = machine.analyze()["runs"][0]
    assert machine.analyze()["runs"][0]["runRef"] == before["runRef"]
    machine.restart()
    after = machine.analyze()["runs"][0]
    assert (after["runRef"], after["agentRef"]) != (before["runRef"], before["agentRef"])
    with pytest.raises(InputError, match="earlier daemon"):
        machine.analyze(run=before["runRef"])


def test_p4_a_run_holds_nothing_later_than_the_snapshot(machine):
    machine.analyze()
    machine.ingest(launch(), used(1), used(20, second=AT_NOON + 30))
    assert machine.analyze(run="last")["runs"][0]["input"] == 1
    machine.now += MINUTE
    assert machine.analyze(run="last")["runs"][0]["input"] == 21


def test_a_runs_calls_are_in_order_with_cache_misses_marked(machine):
    machine.analyze()
    calls = [(100, 0), (120, 100), (140, 10), (160, None)]
    machine.ingest(launch(), *(used(input, cacheRead=read) for input, read in calls))
    listed = machine.analyze(run="last")["runs"][0]["calls"]
    assert [(c["input"], c["cacheMiss"]) for c in listed] == [
        (100, None),
        (120, False),
        (140, True),
        (160, None),
    ]


def test_p5_a_report_past_its_limit_is_flagged_and_its_summary_whole(machine, monkeypatch):
    monkeypatch.setattr(limits, "REPORT_ROWS", 2)
    machine.analyze()
    for n in range(3):
        machine.ingest(launch(f"L{n}"), used(10, name=f"L{n}"))
    report = machine.analyze()
    assert (len(report["runs"]), report["summary"]["rootRuntimeInput"]) == (2, 30)
    assert "report_limit" in codes(report)


class TestTheSwitch:
    def test_q1_q3_q5_it_starts_off_and_then_only_the_total_is_given(self, machine):
        machine.ingest(launch(), used(10))
        report = machine.analyze(switch="keep")
        summary = report["summary"]
        assert (report["collection"], report["runs"], summary["totalObservedInput"]) == (
            "off",
            [],
            10,
        )
        assert (summary["rootRuntimeInput"], summary["unattributedUsage"]["input"]) == (None, None)
        assert codes(report, "disabled") == {"detail_off"}
        report = machine.analyze()
        assert (report["collection"], reasons(report)) == ("on", {"detail_not_kept": 10})

    def test_q3_stop_reports_first_and_never_turns_it_on(self, machine):
        machine.write(claude_path(), [answer("a", 1)])
        report = machine.analyze(switch="stop")
        assert (report["collection"], report["sessions"]) == ("off", [])
        machine.analyze()
        machine.write(claude_path(), [answer("b", 2)], append=True)
        report = machine.analyze(switch="stop")
        assert (report["collection"], report["sessions"][0]["input"]) == ("off", 260)
        assert not machine.service.switch.on

    def test_q4_an_agent_reads_but_cannot_change_it(self, machine):
        assert machine.analyze(as_agent=True)["collection"] == "off"
        machine.analyze()
        assert machine.analyze(switch="stop", as_agent=True)["collection"] == "on"
        for operation, body in (("switch", {"on": False}), ("erase", {})):
            with pytest.raises(RefusedError):
                machine.call(operation, body, agent=True)
        assert machine.service.switch.on

    def test_q6_turning_it_on_reads_back_seven_days_but_not_what_was_explicitly_off(self, machine):
        machine.write(claude_path(), [answer("old", -8 * 86_400), answer("before", 1)])
        machine.usage()
        machine.analyze(switch="stop")
        machine.now += HOUR
        machine.write(claude_path(), [answer("during", AT_NOON + 60, (1, 0, 0, 1))], append=True)
        machine.usage()
        report = machine.analyze(window="30d")
        assert reasons(report) == {"no_launch": 130, "detail_not_kept": 131}

    def test_a_run_that_was_partly_off_is_limited(self, machine):
        machine.analyze()
        machine.ingest(launch(), used(10))
        machine.analyze(switch="stop")
        machine.now += HOUR
        machine.ingest(used(5, second=AT_NOON + 60))
        report = machine.analyze()
        assert (report["runs"][0]["input"], reasons(report)) == (10, {"detail_not_kept": 5})
        assert "partly_off" in codes(report)


class TestPrivacy:
    RAW_IDS = (b"raw-launch", b"raw-call", b"raw-turn", b"raw-session", b"raw-answer")

    @pytest.fixture
    def run_label(self, machine):
        machine.analyze()
        about = {"session": "raw-session"}
        log = [prompt(1, promptId="raw-turn", **about), answer("raw-answer", 2, **about)]
        machine.write(claude_path("raw-session"), log)
        block = {"block": "secret.block", "class": "controllable", "text": "CANARY-block"}
        machine.ingest(
            launch("raw-launch"),
            event("tie", "raw-launch", turn="raw-turn", **about),
            launch("other"),
            event("context", "other", **block),
            event("task", "other", text="CANARY-task"),
            used(5, name="other", invocation="raw-call", exposed=True),
        )
        assert len(machine.analyze()["runs"]) == 2
        launches = machine.service.use(lambda collector: collector.recorder.launches.by_key)
        return next(iter(launches.values())).label.encode()

    def test_p1_no_text_is_stored_and_no_raw_id_or_path_enters_the_tsdb(self, machine, run_label):
        report = json.dumps(machine.analyze()).encode()
        tsdb = b"".join(path.read_bytes() for path in machine.state.glob("tsdb.sqlite*"))
        assert run_label in tsdb
        assert b"CANARY-" not in machine.stored_bytes() + report
        assert not [raw for raw in (*self.RAW_IDS, b"/work/") if raw in tsdb + report]

    def test_p5_after_seven_days_no_byte_of_a_run_is_left_and_the_totals_are(
        self, machine, run_label
    ):
        machine.now = ms(0) + 7 * DAY - 1
        assert len(machine.analyze(window="7d")["runs"]) == 2
        machine.now = ms(0) + 7 * DAY + 1
        assert machine.analyze(window="30d")["runs"] == []
        machine.now = NOON + 7 * DAY + HOUR
        assert machine.totals()[0] == 135
        stored = machine.stored_bytes()
        assert not [
            trace for trace in (*self.RAW_IDS, run_label, b"secret.block") if trace in stored
        ]

    def test_erased_detail_leaves_no_byte_and_is_not_read_back(self, machine, run_label):
        machine.call("erase", {})
        stored = machine.stored_bytes()
        assert not [
            trace for trace in (*self.RAW_IDS, run_label, b"secret.block") if trace in stored
        ]
        report = machine.analyze()
        assert (report["runs"], reasons(report)) == ([], {"detail_not_kept": 135})

    def test_only_its_owner_can_read_the_state(self, machine, run_label):
        paths = [machine.state, *machine.state.rglob("*")]
        assert not [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077]

    def test_p6_reports_come_from_the_tsdb_alone(self, machine, run_label):
        machine.service.tsdb.delete("detail", "", machine.now + DAY)
        assert machine.analyze()["runs"] == []


def test_current_is_the_callers_own_run_and_never_the_latest(machine):
    machine.analyze()
    machine.ingest(launch("mine"), used(1, name="mine"), launch("later", 5), used(20, name="later"))
    assert machine.analyze(run="current", launch="mine", as_agent=True)["runs"][0]["input"] == 1
    for launch_id in (None, "unknown"):
        with pytest.raises(InputError, match="`current` is the Run that this command runs inside"):
            machine.analyze(run="current", launch=launch_id)
