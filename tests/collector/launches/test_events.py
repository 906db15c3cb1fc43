"""Events from an orchestrator."""

import os
import subprocess

import pytest

from agentteam.core import limits
from agentteam.core.errors import InputError
from support.logs import event, launch, used
from support.machine import codes, lines


def shares(rows):
    return [(row["reason"], row["input"], row["output"]) for row in rows]


@pytest.fixture(autouse=True)
def detail_on(machine):
    machine.analyze()


def the_run(machine):
    (run,) = machine.analyze()["runs"]
    return run


def flags_of(report, run):
    flags = report["dataQuality"]
    return {(f["state"], f["field"]) for f in flags if f.get("runRef") == run["runRef"]}


def test_r1_r3_a_run_has_its_identity_and_measures(machine):
    machine.ingest(
        launch(model="configured", pid=os.getpid()),
        used(900, 40, invocation="p1", cacheRead=600, model="m1"),
        used(300, 10, invocation="p2", cacheRead=0, model="m2"),
        used(50, 5, invocation="p3", origin="subagent", model="m3"),
    )
    run = the_run(machine)
    expected = {
        "agent": "reviewer",
        "runtime": "claude",
        "models": ["m1", "m2"],
        "root": True,
        "startedAt": "2026-12-20T10:00:00.000Z",
        "activeAtSnapshot": True,
        "input": 1200,
        "uncachedInput": 600,
        "cacheRead": 600,
        "output": 50,
        "observations": 2,
        "invocations": 2,
        "averageInputPerInvocation": 600,
    }
    assert shares(run["sideUsage"]) == [("subagent", 50, 5)]
    assert {key: run[key] for key in expected} == expected


def test_r2_a_run_has_no_end_outcome_or_parent(machine):
    machine.ingest(launch(), used(1), event("exit"))
    run = the_run(machine)
    assert run["activeAtSnapshot"] is False
    assert not [
        key for key in run if any(word in key.lower() for word in ("end", "outcome", "parent"))
    ]


def test_liveness_follows_the_process_and_a_reused_pid_does_not_fool_it(machine):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        machine.ingest(
            launch("live", 3, pid=process.pid),
            launch("reused", 2, pid=process.pid, pidBirth="an earlier process"),
            launch("unnamed", 1),
        )
        assert [run["activeAtSnapshot"] for run in machine.analyze()["runs"]] == [True, False, None]
    assert machine.analyze()["runs"][0]["activeAtSnapshot"] is False


def test_r5_one_observation_without_an_id_takes_away_count_and_average(machine):
    machine.ingest(launch(), used(10, invocation="a"), used(20))
    machine.ingest(launch("L2", 5), used(30, name="L2", invocation="b"))
    report = machine.analyze()
    whole, partial = report["runs"]
    assert (whole["invocations"], partial["invocations"], partial["observations"]) == (1, None, 2)
    assert partial["averageInputPerInvocation"] is None
    assert ("unsupported", "invocations") in flags_of(report, partial)
    assert (report["summary"]["rootRuntimeInput"], report["summary"]["invocations"]) == (60, None)


def test_u5_the_configured_model_never_stands_in(machine):
    machine.ingest(launch(model="configured"), used(10))
    assert [row["model"] for row in machine.usage(["model"])["rows"]] == ["unknown/claude"]
    assert the_run(machine)["models"] == []


def test_u6_a_gauge_is_no_usage_and_a_launch_without_any_is_not_zero(machine):
    machine.ingest(
        launch(runtime="kimi"), event("gauge", used=5, size=9), event("gauge", used=940, size=2000)
    )
    report = machine.analyze()
    (run,) = report["runs"]
    assert (run["gauge"], run["input"], run["invocations"]) == (
        {"used": 940, "size": 2000},
        None,
        None,
    )
    assert ("unsupported", "input") in flags_of(report, run)
    assert machine.totals() == (None, None, None, None)


def test_u4_sending_again_is_harmless_also_after_a_restart(machine):
    batch = [launch(), used(10, id="e1"), used(20, invocation="p1")]
    batch += [event("context", id=1, block="b", text="x" * 40, **{"class": "controllable"})]
    machine.ingest(*batch, *batch)
    machine.restart()
    machine.ingest(*batch)
    run = the_run(machine)
    assert (run["input"], run["context"]["controllable"]) == (30, 8)


def test_u4_a_call_replayed_by_another_launch_stays_with_the_first(machine):
    machine.ingest(launch(), used(20, invocation="p1"))
    machine.ingest(launch("L2", 5), used(20, name="L2", second=6, invocation="p1"))
    machine.ingest(launch("L3", 7), used(35, name="L3", second=8, invocation="p1"))
    assert [run["input"] for run in machine.analyze()["runs"]] == [35, None, 20]


def test_a_call_whose_output_grows_is_revised(machine):
    machine.ingest(launch(), used(20, 1, invocation="p1"))
    machine.ingest(used(20, 9, invocation="p1"))
    run = machine.analyze(run="last")["runs"][0]
    assert (run["output"], [call["output"] for call in run["calls"]]) == (9, [9])


def test_u3_a_counter_needs_an_earlier_snapshot_of_its_scope_and_generation(machine):
    def total(input, scope="t1", generation=1, **more):
        return used(input, 0, counter={"scope": scope, "generation": generation, **more})

    machine.ingest(launch(), total(0), total(100), total(40, "t2", fromZero=True))
    machine.restart()
    machine.ingest(total(250), total(250))
    assert (machine.totals()[0], codes(machine.usage())) == (290, set())
    machine.ingest(total(70, generation=2), total(100, generation=2), total(5), total(260))
    assert (machine.totals()[0], codes(machine.usage())) == (330, {"ambiguous_counter"})
    assert the_run(machine)["invocations"] is None


def test_usage_with_no_launch_is_unattributed(machine):
    machine.ingest({"type": "usage", "agent": "batch", "runtime": "own", "input": 7, "output": 1})
    summary = machine.analyze()["summary"]
    assert shares(summary["unattributedUsage"]["byReason"]) == [("no_launch", 7, 1)]


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        (used(-1), "input"),
        (used("many"), "input"),
        (used(10**15), "input"),
        (used(1, cacheRead=2), "cacheRead"),
        (used(1, origin="boss"), "origin"),
        (used(1, inptu=1), "inptu"),
        (used(1, name="L9"), "launch"),
        (used(1, at="2026-12-20T10:00:00"), "at"),
        (used(1, at="2999-01-01T00:00:00Z"), "at"),
        ({"type": "usage", "input": 1, "output": 1}, "launch"),
        ({"type": "finish"}, "type"),
        (launch(agent="someone else"), "agent"),
        (launch("L2", agent="x" * 201), "agent"),
        (event("context", block="b", text="x", **{"class": "mine"}), "class"),
    ],
)
def test_a_bad_event_names_its_line_and_field_and_nothing_is_kept(machine, bad, named):
    with pytest.raises(InputError, match=f"^line 3: .*{named}"):
        machine.ingest(launch(), used(10, id="a"), bad)
    assert machine.analyze()["runs"] == []
    machine.ingest(launch(), used(10, id="a"))
    assert machine.totals()[0] == 10


def test_events_as_editors_save_them_give_the_same(machine):
    text = lines([launch(), used(10), event("task", text="cut \ud83d")])
    machine.call("events", ("\ufeff" + text.replace("\n", "\r\n\r\n").rstrip()).encode())
    assert the_run(machine)["input"] == 10


def test_a_batch_or_line_past_its_limit_is_refused(machine, monkeypatch):
    monkeypatch.setattr(limits, "EVENT_BATCH", 2)
    with pytest.raises(InputError, match="at most 2 events"):
        machine.ingest(launch(), used(1), used(1))
    with pytest.raises(InputError, match="line 2: longer than 8 MiB"):
        machine.ingest(launch(), event("task", text="x" * limits.EVENT_LINE_BYTES))


def test_agents_and_models_past_their_caps_overflow_and_keep_the_totals_whole(machine):
    machine.configure("limits: {agents: 2, models: 1}")
    for n in range(4):
        machine.ingest(launch(f"L{n}", agent=f"a{n}"), used(10, name=f"L{n}", model=f"m{n}"))
        machine.restart()
    report = machine.usage(["agent", "model"])
    assert {(row["agent"], row["model"]): row["input"] for row in report["rows"]} == {
        ("a0", "m0"): 10,
        ("a1", "(overflow)"): 10,
        ("(overflow)", "(overflow)"): 20,
    }
    assert codes(report) == {"agent_overflow", "model_overflow"}
    assert machine.analyze()["summary"]["rootRuntimeInput"] == 40


def test_a_whole_number_with_a_point_is_a_count_and_a_fraction_is_not(machine):
    machine.ingest(launch(), used(900.0, 4.0, cacheRead=6e2))
    assert machine.totals() == (900, 600, None, 4)
    with pytest.raises(InputError, match=r"line 1: `output`"):
        machine.ingest(used(900.0, 4.5))
