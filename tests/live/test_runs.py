"""Each Run's root input, output and invocation count equal the provider's ledger (R1 to R5)."""

import json
import shlex
import signal
import threading
from datetime import UTC, datetime, timedelta

import pytest

from agentteam.core.model.events import ExitEvent
from agentteam.runtimes import registry
from support.live import (
    AGENTTEAM,
    AcpClient,
    Terminal,
    beside,
    expect_runs,
    runs_of,
    served,
    wait_for,
)
from support.provider import Reply
from support.runtimes import having, only
from support.runtimes.base import ECHO
from support.spooled import spooled

RUN = [*AGENTTEAM, "run", "--"]


def limited(report):
    return [flag for flag in report["dataQuality"] if flag["state"] == "limited"]


def interrupted_status(box, runtime):
    """Return the status with which the runtime ends at SIGINT when it is not recorded."""
    job = box.provider.job(Reply(held=threading.Event()))
    process = box.start(*runtime.headless(job.prompt))
    wait_for(job.waiting.is_set)
    process.send_signal(signal.SIGINT)
    return box.finish(process, status=None).returncode


def test_simple_multi_tool_resume_and_fork(box, runtime):
    before = datetime.now(UTC) - timedelta(milliseconds=50)
    simple = box.provider.job()
    box.run(runtime.headless(simple.prompt), "--agent", "reviewer")
    after = datetime.now(UTC)
    (session,) = runtime.sessions(box)

    resumed = box.provider.job(runtime.shell(ECHO, ECHO), runtime.shell())
    box.run(runtime.headless(resumed.prompt, resume=session))

    forked = box.provider.job(runtime.shell())
    box.run(runtime.fork(box, forked.prompt, session))
    assert len(runtime.sessions(box)) == 2

    report = expect_runs(box, simple, resumed, forked)
    runs = runs_of(report)
    assert [run["agent"] for run in runs] == ["reviewer", "project", "project"]
    assert before < datetime.fromisoformat(runs[0]["startedAt"]) < after
    assert {(run["runtime"], run["activeAtSnapshot"]) for run in runs} == {(runtime.name, False)}
    assert runs[0]["models"] == [simple.served()[0].request["model"]]
    assert report["summary"]["unattributedUsage"]["input"] == 0, "U4: copies count once"
    assert limited(report) == []


@having("subagents")
def test_subagent_calls_are_beside_the_run_and_never_in_root(box, runtime):
    job = box.provider.job(subagent=[runtime.shell()])
    job.script["root"] = runtime.delegate(job)
    box.run(runtime.headless(job.prompt))

    (run,) = expect_runs(box, job)["runs"]
    assert beside(run, "subagent") == [served(job, origin="subagent")[:2]]


def test_compaction_is_beside_the_run_and_never_in_root(box, runtime):
    too_large = Reply(runtime.shell().tools, extra_input=165_000)
    job = box.provider.job(runtime.shell(), runtime.shell(), too_large)
    box.run(runtime.headless(job.prompt))

    (run,) = expect_runs(box, job)["runs"]
    assert beside(run, runtime.compaction_reason) == [served(job, origin="compaction")[:2]]


def test_terminal_ui_with_a_cleared_session_is_one_run(box, runtime):
    terminal = Terminal(box, [*RUN, runtime.name], runtime.ready)
    terminal.ask(first := box.provider.job(runtime.shell()))
    (run,) = expect_runs(box, first)["runs"]
    assert run["activeAtSnapshot"] is True

    terminal.clear(runtime, first)
    terminal.ask(second := box.provider.job())
    terminal.leave()

    (run,) = expect_runs(box, (first, second))["runs"]
    assert len(runtime.sessions(box)) == 2
    assert run["activeAtSnapshot"] is False


@having("acp")
def test_acp_launch_has_its_logged_usage_and_the_last_gauge(box, runtime):
    """U6: `usage_update` is a gauge, and adds nothing."""
    client = AcpClient(box, [*RUN, runtime.name, *runtime.acp])
    session = client.open()
    client.ask(session, first := box.provider.job(runtime.shell()))
    client.ask(client.open("session/fork", sessionId=session), second := box.provider.job())
    client.leave()

    (run,) = expect_runs(box, (first, second))["runs"]
    assert run["gauge"] == client.gauges[-1] != client.gauges[0]


def test_two_launches_at_once_in_one_folder(box, runtime):
    """R2: the second lies wholly within the first one's turn."""
    go_on = threading.Event()
    slow = box.provider.job(runtime.shell(), Reply(runtime.shell().tools, held=go_on))
    process = box.start(*RUN, *runtime.headless(slow.prompt))
    wait_for(slow.waiting.is_set)
    quick = box.provider.job(runtime.shell())
    box.run(runtime.headless(quick.prompt))
    go_on.set()
    box.finish(process)

    expect_runs(box, slow, quick)


@having("shared_sessions")
def test_two_launches_take_turns_on_one_session(box, runtime):
    """R2: a shared session ties nothing; the plain launch in between belongs to no Run."""
    terminal = Terminal(box, [*RUN, runtime.name], runtime.ready)
    terminal.ask(first := box.provider.job())
    (session,) = wait_for(lambda: runtime.sessions(box))
    wait_for(lambda: runtime.is_idle(box))
    other = box.provider.job(runtime.shell())
    box.run(runtime.headless(other.prompt, resume=session))
    plain = box.provider.job()
    box.call(*runtime.headless(plain.prompt, resume=session))
    terminal.ask(last := box.provider.job())
    terminal.leave()

    report = expect_runs(box, (first, last), other)
    assert runtime.sessions(box) == {session}
    assert report["summary"]["sessionUsage"]["input"] == served(plain)[0]


@pytest.mark.parametrize("set_up", [False, True], ids=["run", "run+setup"])
def test_a_nested_runtime_never_joins_the_outer_run(box, runtime, set_up):
    if set_up:
        box.set_up(runtime)
    outer = box.provider.job(runtime.shell("sh ../nested.sh"))
    inner = box.provider.job(runtime.shell())
    box.write("nested.sh", f"exec {shlex.join(runtime.headless(inner.prompt))} <&- >/dev/null 2>&1")
    box.run(runtime.headless(outer.prompt), "--agent", "outer")

    if set_up or runtime.inherits_recording:
        runs = runs_of(expect_runs(box, outer, inner))
        assert [run["agent"] for run in runs] == ["outer", "project"]
    else:
        report = expect_runs(box, outer)
        assert report["summary"]["sessionUsage"]["input"] == served(inner)[0]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=lambda stop: stop.name)
def test_a_stopped_launch_keeps_its_finished_calls(box, runtime, stop):
    never = threading.Event()
    job = box.provider.job(runtime.shell(), Reply(held=never))
    process = box.start(*RUN, *runtime.headless(job.prompt))
    wait_for(job.waiting.is_set)
    expect_runs(box, job)  # while the turn is still open
    (session,) = runtime.sessions(box)
    process.send_signal(stop)
    status = box.finish(process, status=None).returncode
    if stop == signal.SIGINT:  # each runtime has a status of its own, which must be passed on
        assert status == interrupted_status(box, runtime)
    else:
        assert status == -stop

    resumed = box.provider.job()
    box.run(runtime.headless(resumed.prompt, resume=session))
    report = expect_runs(box, job, resumed)
    assert [run["activeAtSnapshot"] for run in report["runs"]] == [False, False]


def test_a_later_plain_resume_leaves_the_run_as_it_was(box, runtime):
    box.run(runtime.headless((job := box.provider.job()).prompt), "--no-daemon")
    wait_for(lambda: any(isinstance(event, ExitEvent) for event in spooled(box.state)))
    (session,) = runtime.sessions(box)
    box.call(*runtime.headless(box.provider.job().prompt, resume=session))

    expect_runs(box, job)
    assert limited(box.analyze("--run", "last")) == []


@only("claude")
def test_with_hooks_off_a_new_session_is_tied_and_a_resumed_one_is_not(box, runtime):
    new = box.provider.job(runtime.shell())
    box.run([*runtime.headless(new.prompt), "--bare"])
    assert limited(expect_runs(box, new)) == []

    (session,) = runtime.sessions(box)
    resumed = box.provider.job()
    warned = box.run([*runtime.headless(resumed.prompt, resume=session), "--bare"]).stderr
    report = box.analyze()
    assert "no figures" in warned
    assert [run["input"] for run in runs_of(report)] == [served(new)[0], None]
    assert report["summary"]["sessionUsage"]["input"] == served(resumed)[0]


def test_an_agent_can_name_its_own_run(box, runtime):
    """`--run last` would be the later launch."""
    go_on = threading.Event()
    analyze = shlex.join([*AGENTTEAM, "analyze", "--run", "current", "--json"])
    job = box.provider.job(Reply(runtime.shell(f"{analyze} > ../own.json").tools, held=go_on))
    box.analyze()  # so that the agent's command does not wait for a daemon to start
    process = box.start(*RUN[:-1], "--agent", "mine", "--", *runtime.headless(job.prompt))
    wait_for(job.waiting.is_set)
    box.run(runtime.headless(box.provider.job().prompt), "--agent", "later")
    go_on.set()
    box.finish(process)

    report = json.loads((box.home / "own.json").read_text())
    assert [run["agent"] for run in report["runs"]] == ["mine"]


def test_the_specs_variables_name_an_agent_and_its_session(box, runtime):
    spec = registry.RUNTIMES[runtime.name]
    names = " ".join([spec.session_variable, *spec.agent_markers])
    box.run(runtime.headless(box.provider.job(runtime.shell(f"printenv {names} > ../seen")).prompt))

    session, *markers = (box.home / "seen").read_text().split()
    assert ({session}, len(markers)) == (runtime.sessions(box), len(spec.agent_markers))


@only("codex")
def test_a_codex_review_is_shown_beside_its_run(box, runtime):
    """Codex does a review in a sub-agent, and logs no turn of the root thread for it."""
    go_on = threading.Event()
    job = box.provider.job(subagent=[Reply(held=go_on)])
    process = box.start(*RUN, "codex", "exec", "review", job.prompt)
    wait_for(job.waiting.is_set)
    threading.Timer(1, go_on.set).start()  # a real review outlasts many readings of the lock
    box.finish(process)

    expected = [served(job, origin="subagent")[:2]]
    wait_for(lambda: [beside(run, "subagent") for run in box.analyze()["runs"]] == [expected])


@only("codex")
def test_codex_terminal_ui_stays_off_the_shared_server(box, runtime):
    plain = Terminal(box, ["codex"], runtime.ready)  # which starts that server
    plain.ask(shared := box.provider.job())
    terminal = Terminal(box, [*RUN, "codex"], runtime.ready)
    terminal.ask(own := box.provider.job(runtime.shell('echo "$AGENTTEAM_LAUNCH" > ../seen')))

    report = expect_runs(box, own)
    assert (box.home / "seen").read_text().startswith("codex ")
    assert report["summary"]["sessionUsage"]["input"] == served(shared)[0]


@having("no_log_flag")
def test_a_launch_without_a_log_is_unsupported_not_zero(box, runtime):
    result = box.run([*runtime.headless(box.provider.job().prompt), runtime.no_log_flag])

    report = box.analyze()
    (run,) = report["runs"]
    assert "writes no log" in result.stderr
    assert run["input"] is None
    assert ("unsupported", "input") in {(f["state"], f["field"]) for f in report["dataQuality"]}


@only("codex", "kimi")
def test_a_launcher_between_run_and_the_runtime_changes_nothing(box, runtime):
    box.set_up(runtime)
    wrapper = box.write("wrapper", f'#!/bin/sh\n{runtime.name} "$@"\nexit $?\n')
    wrapper.chmod(0o755)
    job = box.provider.job(runtime.shell())
    box.run([wrapper, *runtime.headless(job.prompt)[1:]], "--runtime", runtime.name)

    expect_runs(box, job)
