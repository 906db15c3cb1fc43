"""U11: a release that reads logs differently corrects what an earlier release counted."""

import shutil
from contextlib import contextmanager

import pytest
from msgspec.structs import replace

from agentteam.collector import log_pass
from agentteam.collector.repair.upgrade import Repair
from agentteam.core.clock import DAY
from agentteam.core.model import quality
from agentteam.runtimes.claude import adapter as claude
from support import team
from support.logs import answer, claude_path, cost_state, event, launch, prompt, used
from support.machine import codes

SUB_AGENT = claude_path("s1/subagents/agent-a")


def call(name, second, input, **fields):
    return answer(name, second, (input, 0, 0, 1), **fields)


def overcounts(calls):
    return [replace(found, input=found.input * 2) for found in calls]


def other_keys(calls):
    return [replace(found, key=found.key ^ 1) for found in calls]


def counts_twice(calls):
    return calls + other_keys(calls)


def skips_the_first(calls):
    gap = replace(calls[0], key=calls[0].key ^ 1, kind="none", flags=quality.UNKNOWN_FORMAT)
    return [replace(gap, input=0, output=0), *calls[1:]]


def other_project(calls):
    return [replace(found, agent="1", project=0) for found in calls]


FAULTS = [overcounts, other_keys, counts_twice, skips_the_first, other_project]


@pytest.fixture(params=["with provenance", "as in format 1"])
def earlier_release(request):
    """Within this context, a machine reads Claude Code's logs with a fault."""

    @contextmanager
    def release(machine, fault):
        current = claude.ADAPTER

        def read(job, ctx):
            decoded = current.read(job, ctx)
            return replace(decoded, observations=fault(decoded.observations))

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(claude, "ADAPTER", current._replace(revision=0, read=read))
            yield
            machine.service.catch_up(machine.env)
        if request.param == "as in format 1":
            machine.service.use(drop_provenance)
        machine.restart()

    return release


def drop_provenance(collector):
    with collector.transaction() as recorder:
        for session in recorder.observations.sessions():
            for stored in recorder.observations.of_session(session):
                recorder.observations.replace(replace(stored, source=0))
        recorder.state.db.execute("DELETE FROM session_logs")


def by_agent(machine):
    return {row["agent"]: row["input"] for row in machine.usage(["agent"])["rows"]}


def three_logs(machine):
    machine.write(claude_path(), [call("a", 1, 100), call("b", 9, 20), cost_state((1125, 0, 0, 4))])
    machine.write(SUB_AGENT, [call("c", 5, 1000)])
    machine.write(claude_path("s2"), [call("d", 20, 50_000, session="s2")])
    return 51_125


@pytest.mark.parametrize("fault", FAULTS)
def test_whole_logs_end_as_a_first_import_would(machine, earlier_release, fault):
    with earlier_release(machine, fault):
        total = three_logs(machine)
        machine.analyze()
    assert (by_agent(machine), codes(machine.usage())) == ({"app": total}, set())
    assert "3 of them were read again" in machine.service.take_notices()[0]
    report = machine.analyze()
    assert sorted((s["agent"], s["input"]) for s in report["sessions"]) == [
        ("app", 120),
        ("app", 50_000),
    ]


@pytest.mark.parametrize("fault", [overcounts, other_keys])
@pytest.mark.parametrize("loss", ["all", "sub-agent", "root", "last line"])
def test_a_session_with_missing_records_stays_and_can_grow(machine, earlier_release, fault, loss):
    factor = 2 if fault is overcounts else 1
    with earlier_release(machine, fault):
        root = machine.write(claude_path(), [call("a", 1, 100), call("b", 9, 20)])
        side = machine.write(SUB_AGENT, [call("c", 5, 1000)])
        machine.write(claude_path("s2"), [call("d", 20, 50_000, session="s2")])
    for path in {"all": [root, side], "sub-agent": [side], "root": [root]}.get(loss, ()):
        path.unlink()
    if loss == "last line":
        machine.write(claude_path(), [call("a", 1, 100)])
    assert machine.totals()[0] == 1120 * factor + 50_000
    machine.write(claude_path(), [call("e", 30, 7)], append=True)
    machine.analyze()  # turning detail on reads every log from its start once more
    assert machine.totals()[0] == 1120 * factor + 50_007


def test_a_log_that_was_cut_before_the_upgrade_stays(machine, earlier_release):
    with earlier_release(machine, other_keys):
        machine.write(claude_path(), [call("a", 1, 100), call("b", 9, 20)])
        machine.service.catch_up(machine.env)
        machine.write(claude_path(), [call("a", 1, 100)])
    assert machine.totals()[0] == 120


def test_a_log_that_comes_back_or_has_moved_is_repaired_then(machine, earlier_release):
    with earlier_release(machine, lambda calls: other_keys(overcounts(calls))):
        log = machine.write(claude_path(), [call("a", 1, 100)])
    log.unlink()
    assert machine.totals()[0] == 200
    machine.write(claude_path(project="moved"), [call("a", 1, 100)])
    assert machine.totals()[0] == 100


def test_a_forks_copy_of_a_deleted_call_is_known_under_a_new_key(machine, earlier_release):
    with earlier_release(machine, other_keys):
        parent = machine.write(claude_path(), [call("a", 1, 100)])
        machine.service.catch_up(machine.env)
        fork = [call("a", 1, 100, session="f"), call("b", 9, 7, session="f")]
        machine.write(claude_path("f"), fork)
    parent.unlink()
    assert machine.totals()[0] == 107


@pytest.mark.parametrize("fault", [overcounts, other_keys, skips_the_first])
def test_old_calls_keep_their_launchs_agent_and_an_orchestrators_numbers(
    machine, earlier_release, fault
):
    with earlier_release(machine, fault):
        for name, session, second in (("L1", "s1", 0), ("L2", "s2", 100)):
            turn = [
                prompt(second + 1, promptId=name, session=session),
                call(f"{name}a", second + 2, 100, session=session),
                call(f"{name}b", second + 3, 20, session=session),
                cost_state((125, 0, 0, 3), start=second, session=session),
            ]
            machine.write(claude_path(session), turn)
            tie = event("tie", name, second + 1, session=session, turn=name)
            machine.ingest(launch(name, second, agent=f"agent-{name}"), tie)
        machine.ingest(used(9000, name="L2", second=102))
        machine.service.catch_up(machine.env)
        machine.now += 9 * DAY
    assert by_agent(machine) == {"agent-L1": 125, "agent-L2": 9000}


def test_a_recent_run_is_corrected_too(machine, earlier_release):
    with earlier_release(machine, lambda calls: other_keys(overcounts(calls))):
        machine.analyze()
        machine.write(claude_path(), [prompt(1, promptId="p"), call("a", 2, 100)])
        machine.ingest(launch(), event("tie", session="s1", turn="p"))
    (run,) = machine.analyze(run="last")["runs"]
    assert (run["agent"], run["input"], len(run["calls"])) == ("reviewer", 100, 1)


def test_erased_detail_is_never_restored(machine, earlier_release):
    with earlier_release(machine, other_keys):
        total = three_logs(machine)
        assert machine.analyze()["sessions"]
        machine.call("erase", {"totals": False})
        machine.analyze()
    report = machine.analyze()
    assert (report["summary"]["totalObservedInput"], report["sessions"]) == (total, [])
    assert not team.stored_detail(machine)


@pytest.mark.parametrize("step", ["stage", "correct", "add"])
def test_a_repair_that_is_stopped_midway_shows_progress_and_goes_on(
    machine, earlier_release, monkeypatch, step
):
    with earlier_release(machine, skips_the_first):
        total = three_logs(machine)
    monkeypatch.setattr(log_pass, "_OBSERVATIONS_PER_COMMIT", 0)
    real, seen = getattr(Repair, step), []

    def stopping(*arguments):
        seen.append(machine.service.progress)
        if len(seen) == 2:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(Repair, step, stopping)
    with pytest.raises(KeyboardInterrupt):
        machine.totals()
    assert 0 < seen[0][0] < seen[1][0] <= seen[1][1]
    machine.restart()
    machine.write(claude_path("s2"), [call("e", 30, 7, session="s2")], append=True)
    assert (machine.totals()[0], codes(machine.usage())) == (total + 7, set())


@pytest.mark.server
@pytest.mark.slow
def test_every_back_end_holds_the_corrected_totals(new_machine, settings, earlier_release):
    machine = new_machine(settings)
    with earlier_release(machine, lambda calls: other_project(other_keys(overcounts(calls)))):
        team.log_call(machine, "a", team.EARLIER, 100)
        gone = team.log_call(machine, "b", team.EARLIER, 5000, session="gone/s2")
        team.settle(machine)
    shutil.rmtree(gone.parent)
    team.settle(machine)
    assert by_agent(machine) == {"app": 100, "1": 10_000}
    assert team.stored_input(machine) == 10_100
