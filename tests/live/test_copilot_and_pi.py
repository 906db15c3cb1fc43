"""The Runs of Copilot CLI and pi. To keep the suite short, each test checks several things."""

import json
import signal
import threading
from pathlib import Path

from support.live import (
    AGENTTEAM,
    Terminal,
    beside,
    delegating,
    expect_runs,
    expect_total,
    runs_of,
    served,
    wait_for,
)
from support.provider import Reply
from support.runtimes import only

RUN = [*AGENTTEAM, "run", "--"]
both = only("copilot", "pi")


@both
def test_simple_resumed_and_subagent_launches(box, runtime):
    simple = box.provider.job()
    box.run(runtime.headless(simple.prompt))
    (session,) = runtime.sessions(box)
    too_large = Reply(runtime.shell().tools, extra_input=165_000)
    resumed = box.provider.job(runtime.shell(), runtime.shell(), too_large)
    box.run(runtime.headless(resumed.prompt, resume=session))
    parent = delegating(box, runtime)
    box.run(runtime.headless(parent.prompt))

    runs = runs_of(expect_runs(box, simple, resumed, parent))
    assert beside(runs[1], "compaction") == [served(simple, resumed, origin="compaction")[:2]]
    assert beside(runs[2], "subagent") == [served(parent, origin="subagent")[:2]]
    expect_total(box)


@both
def test_setup_alone_and_with_run_changes_no_request_and_can_be_removed(box, runtime):
    box.set_up(runtime)
    plain, wrapped = delegating(box, runtime), box.provider.job()
    box.call(*runtime.headless(plain.prompt))
    (session,) = runtime.sessions(box)
    box.run(runtime.headless(wrapped.prompt))
    box.token("setup", runtime.name, "--remove")
    bare = box.provider.job()
    box.call(*runtime.headless(bare.prompt, resume=session))

    report = expect_runs(box, plain, wrapped)
    assert report["summary"]["sessionUsage"]["input"] == served(bare)[0]
    recorded, unrecorded = wrapped.served()[0].request, bare.served()[0].request
    assert recorded["tools"] == unrecorded["tools"] and "agentteam" not in json.dumps(recorded)


@both
def test_launches_that_share_a_session_or_begin_another_have_only_their_own_calls(box, runtime):
    terminal = Terminal(box, [*RUN, runtime.name], runtime.ready)
    terminal.ask(first := box.provider.job())
    (session,) = wait_for(lambda: runtime.sessions(box))
    other, plain = box.provider.job(runtime.shell()), box.provider.job()
    box.run(runtime.headless(other.prompt, resume=session))
    box.call(*runtime.headless(plain.prompt, resume=session))
    terminal.ask(last := box.provider.job())
    terminal.clear(runtime, last)
    terminal.ask(afresh := box.provider.job())

    assert len(runtime.sessions(box)) == 2
    report = expect_runs(box, (first, last, afresh), other)
    assert report["summary"]["sessionUsage"]["input"] == served(plain)[0]


@only("pi")
def test_a_killed_pi_keeps_its_finished_calls_and_a_fork_has_only_its_own(box, runtime):
    killed = box.provider.job(runtime.shell(), Reply(held=threading.Event()))
    process = box.start(*RUN, *runtime.headless(killed.prompt))
    wait_for(killed.waiting.is_set)
    process.send_signal(signal.SIGKILL)
    box.finish(process, status=-signal.SIGKILL)
    (session,) = runtime.sessions(box)
    forked = box.provider.job(runtime.shell())
    box.run(runtime.fork(box, forked.prompt, session))

    report = expect_runs(box, killed, forked)
    assert [run["activeAtSnapshot"] for run in report["runs"]] == [False, False]
    expect_total(box)


@only("pi")
def test_pis_commands_and_its_ban_on_extensions_are_left_as_they_are(box, runtime):
    assert box.run(["pi", "list"]).stdout == box.call("pi", "list").stdout
    job = box.provider.job()
    assert "no figures" in box.run(["pi", "--no-extensions", "--print", job.prompt]).stderr
    assert {run["input"] for run in box.analyze()["runs"]} == {None}


@only("copilot")
def test_copilot_gets_no_hooks_under_a_policy_against_them(box, runtime):
    box.manage("github-copilot/managed-settings.json", '{"allowManagedHooksOnly": true}')
    roots = "ssl/certs/ca-certificates.crt"  # it needs some, even offline
    box.manage(roots, Path("/etc", roots).read_text())
    assert "allowManagedHooksOnly" in box.token("setup", "copilot", status=1).stderr
    assert "no figures" in box.run(runtime.headless(box.provider.job().prompt)).stderr
    assert not (box.state / "plugins").exists()
    expect_total(box)
