"""Under a policy or a variable that turns hooks off, the runtime starts and nothing is added."""

import json
import threading

import pytest

from support.live import AGENTTEAM, expect_runs, runs_of, served, wait_for
from support.provider import Reply
from support.runtimes import only

POLICY = "claude-code/managed-settings.json"
DROP_IN = "claude-code/managed-settings.d/10-ours.json"


def turn_on(box, name):
    if name.isupper():
        box.environment[name] = "1"
    else:
        box.manage(POLICY, json.dumps({name: True}))


@only("claude")
@pytest.mark.parametrize(
    "ban",
    [
        "disableSideloadFlags",
        "allowManagedHooksOnly",
        "disableAllHooks",
        "CLAUDE_CODE_SIMPLE",
        "CLAUDE_CODE_SAFE_MODE",
    ],
)
def test_claude_is_tied_without_hooks_or_warns(box, runtime, ban):
    turn_on(box, ban)
    new = box.provider.job(runtime.shell())
    assert "no figures" not in box.run(runtime.headless(new.prompt)).stderr
    expect_runs(box, new)

    (session,) = runtime.sessions(box)
    resumed = box.provider.job()
    result = box.run(runtime.headless(resumed.prompt, resume=session))
    assert resumed.answer in result.stdout
    assert "no figures" in result.stderr
    assert ban in result.stderr
    assert [run["input"] for run in runs_of(box.analyze())] == [served(new)[0], None]
    assert not (box.state / "plugins").exists()


@only("claude")
def test_a_ban_on_sideloading_leaves_the_hooks_of_setup(box, runtime):
    box.manage(DROP_IN, '{"disableSideloadFlags": true}')
    refused = box.call(*runtime.headless("x"), "--plugin-dir", box.project, status=1)
    assert "disableSideloadFlags" in refused.stderr
    box.set_up(runtime)
    box.run(runtime.headless((first := box.provider.job()).prompt))
    (session,) = runtime.sessions(box)
    resumed = box.provider.job()

    assert box.run(runtime.headless(resumed.prompt, resume=session)).stderr == ""
    expect_runs(box, first, resumed)


@only("claude")
@pytest.mark.parametrize("ban", ["allowManagedHooksOnly", "strictPluginOnlyCustomization"])
def test_setup_refuses_hooks_that_claude_would_not_run(box, runtime, ban):
    box.set_up(runtime)
    turn_on(box, ban)
    box.call(*runtime.headless(box.provider.job().prompt))

    assert box.analyze()["runs"] == []
    assert ban in box.token("setup", "claude", status=1).stderr
    box.token("setup", "claude", "--remove")


@pytest.mark.parametrize(
    ("runtime", "variable", "warning"),
    [
        ("claude", "CLAUDE_CODE_SKIP_PROMPT_HISTORY", "writes no log"),
        ("opencode", "OPENCODE_PURE", "OPENCODE_PURE turns plugins off"),
    ],
    indirect=["runtime"],
)
def test_a_variable_warns_as_its_flag_does(box, runtime, variable, warning):
    turn_on(box, variable)
    job = box.provider.job()
    result = box.run(runtime.headless(job.prompt))

    assert job.answer in result.stdout
    assert warning in result.stderr
    assert [run["input"] for run in box.analyze()["runs"]] == [None]


@only("codex")
def test_codex_with_only_managed_hooks_is_tied_by_its_lock_alone(box, runtime):
    box.manage("codex/requirements.toml", "allow_managed_hooks_only = true\n")
    assert "allow_managed_hooks_only" in box.token("setup", "codex", status=1).stderr
    go_on = threading.Event()
    job = box.provider.job(Reply(held=go_on))
    process = box.start(*AGENTTEAM, "run", "--", *runtime.headless(job.prompt))
    wait_for(job.waiting.is_set)
    with open(f"/proc/{process.pid}/cmdline") as command:
        assert "notify=[]" in command.read()
    threading.Timer(1, go_on.set).start()
    box.finish(process)

    expect_runs(box, job)
