"""The Python API, from a launch to its frames."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from agentteam.api import (
    InputError,
    Launch,
    NotRecordedWarning,
    analysis_frames,
    explanation_frames,
    sessions_frame,
    usage_frame,
)
from agentteam.core.home import spool
from agentteam.core.home.switch import Switch
from support import logs
from support.live import AGENTTEAM, wait_for
from support.machine import lines
from support.spooled import spooled
from support.timelines import Session


@pytest.fixture
def state(tmp_path, monkeypatch):
    for name in list(os.environ):
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    monkeypatch.setenv("AGENTTEAM_HOME", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture
def collecting(state):
    Switch.turn(str(state), on=True, now=0)
    yield
    subprocess.run([*AGENTTEAM, "daemon", "stop"], capture_output=True)


def test_p1_text_is_measured_and_never_written(state):
    with Launch("reviewer", "sdk") as launch:
        launch.context("platform.rules", "CANARY é" * 100)
        launch.task("CANARY task")

    _, context, task, _ = spooled(state)
    assert (context.size, task.size) == (189, 2)
    assert context.estimator == task.estimator == "character-classes@1"
    assert context.content != task.content
    assert not any(b"CANARY" in path.read_bytes() for path in state.glob("spool/*"))
    assert not Switch.read(str(state)).on


@pytest.mark.slow
def test_a_launch_comes_back_as_frames(collecting):
    with Launch("reviewer", "sdk") as launch:
        launch.context("platform.rules", "x" * 400)
        launch.usage(input=900, output=40, invocation="a", exposed=True)
        launch.usage(input=1100, output=60, invocation="b", exposed=True)
        launch.gauge(used=1160, size=200_000)

    frames = analysis_frames(run="last")
    run = frames.runs.iloc[0]
    assert (run["input"], run["invocations"], run["gauge.used"]) == (2000, 2, 1160)
    assert frames.runs["cacheRead"].isna().all(), "Q2"
    assert list(frames.calls["input"]) == [900, 1100]
    assert frames.ledger[["id", "exposure"]].values.tolist() == [["platform.rules", 158]]
    assert list(frames.sessions["input"]) == []
    usage = usage_frame("agent")
    assert usage[["agent", "total"]].values.tolist() == [["reviewer", 2100]]
    assert usage.attrs["totals"]["input"] == 2000
    with pytest.raises(InputError, match="by"):
        usage_frame("colour")


@pytest.mark.slow
def test_a_log_comes_back_as_an_explanation_and_as_sessions(collecting, tmp_path):
    assert list(explanation_frames().parts["costUsd"]) == list(sessions_frame()["title"]) == []
    session = Session().prompt("Fix it").answer("Read", {"file_path": "a.py"}, 90_000).answer()
    (path := tmp_path / logs.claude_path()).parent.mkdir(parents=True)
    path.write_text(lines(session.pause(900).answer(miss=True).records))

    frames, sessions = explanation_frames(all=True), sessions_frame(all=True, search="fix")
    assert frames.parts["input"].sum() == frames.totals["input"] == sessions["input"].sum()
    assert list(frames.misses["cause"]) == ["idle"] and "tool_results" in set(
        frames.findings["kind"]
    )
    assert (list(sessions["title"]), len(frames.calls)) == (["Fix it"], 0)
    one = explanation_frames(session=sessions["id"][0])
    assert (one.calls["parts"][1]["tool.Read"], one.additions["name"][0]) == (90_000, "a.py")
    with pytest.raises(InputError, match="colour"):
        sessions_frame(colour="red")


@pytest.mark.slow
def test_a_filling_spool_starts_the_daemon(collecting, state, monkeypatch):
    monkeypatch.setattr(spool, "is_filling", lambda folder: True)
    with Launch("reviewer", "sdk") as launch:
        for _ in range(500):
            launch.usage(input=1, output=0)

    wait_for(lambda: not list(state.glob("spool/*")))
    assert usage_frame().attrs["totals"]["input"] == 500


@pytest.mark.slow
def test_the_example_runs(collecting):
    example = Path(__file__).parents[2] / "examples" / "orchestrator.py"
    printed = subprocess.check_output([sys.executable, example], text=True)
    assert "2000" in printed
    assert "platform.review.rules" in printed


@pytest.mark.slow
def test_a_spawned_process_keeps_the_launch_active_until_it_ends(collecting):
    with Launch("reviewer", "cat") as launch:
        process = launch.spawn(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        with pytest.raises(InputError, match="one start"):
            launch.spawn(["cat"])
    process.stdin.write(b"hello\n")
    assert process.stdout.readline() == b"hello\n"
    assert list(analysis_frames().runs["activeAtSnapshot"]) == [True]
    process.communicate()
    assert list(analysis_frames().runs["activeAtSnapshot"]) == [False]


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda launch: launch.usage(input=-1, output=0), "input"),
        (lambda launch: launch.usage(input=5, output=0, cache_read=6), "cacheRead"),
        (lambda launch: launch.context("rules", "text", "mine"), "class"),
        (lambda launch: launch.task(b"bytes"), "text"),
        (lambda launch: launch.spawn("claude -p hello"), "list of words"),
        (lambda launch: launch.spawn(["codex"]), "not 'codex'"),
    ],
)
def test_a_wrong_argument_is_named_and_nothing_is_recorded(state, mistake, cause):
    launch = Launch("reviewer", "claude")
    with pytest.raises(InputError, match=cause):
        mistake(launch)
    assert len(spooled(state)) == 1


def test_p7_an_unusable_state_folder_only_warns(state):
    state.write_text("not a folder")
    with pytest.warns(NotRecordedWarning), Launch("reviewer", "true") as launch:
        launch.task("text")
        assert launch.spawn(["true"]).wait() == 0
