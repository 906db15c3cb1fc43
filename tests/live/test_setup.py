"""After `setup`, a runtime that is started as usual makes a Run."""

from agentteam.runtimes.launch.setup.target import targets
from support.live import Terminal, expect_runs, served, wait_for
from support.runtimes import only


def settings_of(box, runtime):
    """Return the content of the file that `setup` edits, or None if there is none."""
    path = targets()[runtime.name].path(box.environment)
    return path.read_bytes() if path.exists() else None


def test_setup_alone_with_run_repeated_and_removed(box, runtime):
    box.call(*runtime.headless(box.provider.job().prompt))  # the runtime tidies its own files
    original = settings_of(box, runtime)
    box.set_up(runtime)
    installed = settings_of(box, runtime)
    assert "already set up" in box.token("setup", runtime.name).stderr
    assert settings_of(box, runtime) == installed != original

    plain = box.provider.job(runtime.shell())
    box.call(*runtime.headless(plain.prompt))
    wrapped = box.provider.job(runtime.shell())
    box.run(runtime.headless(wrapped.prompt), "--agent", "named")
    report = expect_runs(box, plain, wrapped)
    assert {run["agent"] for run in report["runs"]} == {"project", "named"}

    box.token("setup", runtime.name, "--remove")
    assert settings_of(box, runtime) == original
    box.call(*runtime.headless(box.provider.job().prompt))
    expect_runs(box, plain, wrapped)


def test_a_plain_terminal_ui_is_a_run(box, runtime):
    box.set_up(runtime)
    command = [runtime.name, *runtime.own_process]
    terminal = Terminal(box, command, runtime.ready)
    terminal.ask(job := box.provider.job(runtime.shell()))

    (run,) = expect_runs(box, job)["runs"]
    assert run["activeAtSnapshot"] is True


def test_a_run_stays_exact_when_its_session_is_resumed_without_hooks(box, runtime):
    box.set_up(runtime)
    box.call(*runtime.headless((job := box.provider.job()).prompt))
    (session,) = runtime.sessions(box)
    box.token("setup", runtime.name, "--remove")
    box.call(*runtime.headless(box.provider.job().prompt, resume=session))

    expect_runs(box, job)
    flags = box.analyze("--run", "last")["dataQuality"]
    assert [flag for flag in flags if flag["state"] == "limited"] == []


def test_a_hook_starts_the_daemon_which_collects_unasked(box, runtime):
    box.set_up(runtime)
    assert not (box.state / "daemon.json").exists()
    box.call(*runtime.headless((job := box.provider.job()).prompt))

    wait_for((box.state / "daemon.json").exists)
    wait_for(lambda: not list(box.state.glob("spool/*.jsonl")))
    expect_runs(box, job)


@only("codex")
def test_codex_hooks_need_the_users_trust_and_a_process_of_its_own(box, runtime):
    """R2: the shared server is no launch, so its turns stay with their session."""
    assert "trust" in box.token("setup", "codex").stderr
    untrusted = box.provider.job()
    box.call(*runtime.headless(untrusted.prompt))
    box.set_up(runtime)
    Terminal(box, ["codex"], runtime.ready).ask(shared := box.provider.job())

    report = box.analyze()
    assert report["runs"] == []
    assert report["summary"]["sessionUsage"]["input"] == served(untrusted, shared)[0]
