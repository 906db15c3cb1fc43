"""After `setup`, a runtime that is started as usual makes a Run."""

from support.live import Terminal, expect_runs, served
from support.runtimes import CODEX, only


def files_of(box, runtime):
    folder = (box.home / runtime.settings).parent
    names = ["settings.json", "hooks.json", "opencode.json", "plugins/*.js"]
    names += [] if runtime is CODEX else ["config.toml"]  # where Codex notes what it trusts
    return {path: path.read_bytes() for name in names for path in folder.glob(name)}


def test_setup_alone_with_run_repeated_and_removed(box, runtime):
    box.call(*runtime.headless(box.provider.job().prompt))  # the runtime tidies its own files
    original = files_of(box, runtime)
    box.set_up(runtime)
    installed = files_of(box, runtime)
    assert "already set up" in box.token("setup", runtime.name).stderr
    assert files_of(box, runtime) == installed != original

    plain = box.provider.job(runtime.shell())
    box.call(*runtime.headless(plain.prompt))
    wrapped = box.provider.job(runtime.shell())
    box.run(runtime.headless(wrapped.prompt), "--agent", "named")
    report = expect_runs(box, plain, wrapped)
    assert {run["agent"] for run in report["runs"]} == {"project", "named"}

    box.token("setup", runtime.name, "--remove")
    assert files_of(box, runtime) == original
    box.call(*runtime.headless(box.provider.job().prompt))
    expect_runs(box, plain, wrapped)


def test_a_plain_terminal_ui_is_a_run(box, runtime):
    box.set_up(runtime)
    command = ["codex", "--no-daemon"] if runtime is CODEX else [runtime.name]
    terminal = Terminal(box, command, runtime.ready)
    terminal.ask(job := box.provider.job(runtime.shell()))

    (run,) = expect_runs(box, job)["runs"]
    assert run["activeAtSnapshot"] is True


@only(CODEX)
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
