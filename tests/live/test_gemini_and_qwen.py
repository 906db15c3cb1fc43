"""The Runs of Gemini CLI and Qwen Code. Both start slowly, so each test checks several things."""

import json
import shlex
import time

from support.live import (
    AGENTTEAM,
    Terminal,
    beside,
    delegating,
    expect_runs,
    expect_total,
    runs_of,
    served,
)
from support.runtimes import only


@only("gemini", "qwen")
def test_simple_resumed_and_subagent_launches_after_setup(box, runtime):
    box.set_up(runtime)
    simple = box.provider.job()
    box.call(*runtime.headless(simple.prompt))
    (session,) = runtime.sessions(box)
    resumed = delegating(box, runtime)
    box.run(runtime.headless(resumed.prompt, resume=session))

    run = runs_of(expect_runs(box, simple, resumed))[1]
    assert beside(run, "subagent") == [served(resumed, origin="subagent")[:2]]
    if runtime.name == "gemini":  # a hook that answered would reduce the history to its text
        assert "functionResponse" in json.dumps(resumed.served()[-1].request["contents"])
    expect_total(box)


@only("gemini", "qwen")
def test_a_nested_launch_is_a_run_of_its_own(box, runtime):
    box.set_up(runtime)
    outer, inner = box.provider.job(), box.provider.job()
    # The outer requests must not show the inner job's number, by which the provider knows it.
    script = box.write("inner.sh", f"exec {shlex.join(runtime.headless(inner.prompt))} >&2 2>&-")
    outer.script["root"] = [runtime.shell(f"exec sh {script}")]
    box.run(runtime.headless(outer.prompt))
    expect_runs(box, outer, inner)


@only("gemini")
def test_without_setup_gemini_ties_a_new_headless_session_and_warns_of_a_resume(box, runtime):
    first = delegating(box, runtime)
    assert "no figures" not in box.run(runtime.headless(first.prompt)).stderr
    (run,) = expect_runs(box, first)["runs"]
    assert beside(run, "subagent") == [served(first, origin="subagent")[:2]]

    (session,) = runtime.sessions(box)
    resumed = box.run(runtime.headless(box.provider.job().prompt, resume=session))
    assert "setup gemini" in resumed.stderr
    assert [run["input"] for run in runs_of(box.analyze())] == [served(first)[0], None]


@only("gemini")
def test_after_setup_geminis_terminal_ui_with_a_cleared_session_is_one_run(box, runtime):
    box.set_up(runtime)
    terminal = Terminal(box, ["gemini", "--yolo"], runtime.ready)
    terminal.ask(first := delegating(box, runtime))
    assert "agentteam.collector" not in terminal.screen()  # it shows our hook by its name
    terminal.clear(runtime, first)
    terminal.ask(second := box.provider.job(runtime.shell()))

    (run,) = expect_runs(box, (first, second))["runs"]
    assert beside(run, "subagent") == [served(first, origin="subagent")[:2]]
    assert len(runtime.sessions(box)) == 2


@only("qwen")
def test_without_setup_qwen_ties_a_terminal_ui_and_a_fork_and_keeps_system_defaults(box, runtime):
    marker = box.home / "their-hook-ran"
    theirs = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": f"touch {marker}"}]}]}}
    box.manage("qwen-code/system-defaults.json", json.dumps(theirs))
    terminal = Terminal(box, [*AGENTTEAM, "run", "--", "qwen", "--yolo"], runtime.ready)
    terminal.ask(first := box.provider.job(runtime.shell()))
    terminal.ask(second := box.provider.job())
    served = 0  # leaving would abort the side calls that follow an answer, and nothing logs those
    while served != (served := len(first.calls + second.calls)):
        time.sleep(4)
    terminal.leave()
    (session,) = runtime.sessions(box)
    forked = box.provider.job(runtime.shell())
    box.run(runtime.fork(box, forked.prompt, session))

    expect_runs(box, (first, second), forked)
    assert marker.exists() and list(box.home.glob(".qwen/usage/token-usage-*.jsonl"))
    expect_total(box)
