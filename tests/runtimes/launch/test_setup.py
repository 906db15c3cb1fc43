"""`setup` keeps the rest of a file as it was, is repeatable, and can be undone."""

import json
import os
import subprocess
import sys
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentteam.core.errors import InputError
from agentteam.runtimes.launch import hook_command, jsonc_edit
from agentteam.runtimes.launch.setup.changes import plan_removal, plan_setup
from agentteam.runtimes.launch.setup.checks import problems
from agentteam.runtimes.launch.setup.target import targets

RUNTIMES = targets()

THEIR_HOOK = '{"hooks": [{"type": "command", "command": "say \\"done]\\""}]}'
JSON_FILES = [
    "{}",
    "{\n}\n",
    '{"model":"opus"}',
    '{\n\t"hooks": {},\n\t"env": {"A": "é"}\n}\n',
    '{\n    "hooks": {"Stop": [ ]}\n}\n',
    f'{{\n  "hooks": {{\n    "UserPromptSubmit": [\n      {THEIR_HOOK}\n    ]\n  }}\n}}\n',
    '// mine\n{\n  "url": "http://a/*b", /* why */\n  "model": "opus" // the large one\n}\n',
    '{\n  "model": "opus",\n}\n',
    "{ // nothing yet\n}\n",
    "",
]
TOML_FILES = [
    "",
    '# mine\ndefault_model = "m"  # the large one\n\n[providers.p]\ntype = "kimi"\n',
    'default_model = "m"',
    '[[hooks]]\nevent = "Stop"\ncommand = "say done"\n\n# the end\n',
    'hooks = [{event = "Stop", command = "say done"}]\n\n[tools]\nenabled = []\n',
    "hooks = []\n",
]
FILES = [
    *((runtime, text) for runtime in ("claude", "codex") for text in JSON_FILES),
    *(("kimi", text) for text in TOML_FILES),
]
SAVED_AS = {
    "plain": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
}


@pytest.fixture(autouse=True)
def scratch_home(machine, monkeypatch):
    monkeypatch.setattr(os, "environ", machine.environment)


def settings_path(runtime):
    return RUNTIMES[runtime].path(os.environ)


def set_up(machine, runtime, remove=False):
    if remove:
        change = plan_removal(RUNTIMES[runtime], str(machine.state), settings_path(runtime))
    else:
        change = plan_setup(RUNTIMES[runtime], str(machine.state), os.environ)
    if change.is_needed:
        change.apply()


def saved(runtime, text):
    path = settings_path(runtime)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize(("runtime", "text"), FILES)
def test_only_additions_are_made_and_removal_restores_every_byte(machine, runtime, text, saved_as):
    original = SAVED_AS[saved_as](text)
    path = saved(runtime, original)
    set_up(machine, runtime)
    installed = path.read_bytes().decode()

    remaining = iter(installed)
    assert all(character in remaining for character in original)
    assert installed.count(hook_command.MODULE) >= 2
    if "\r\n" in original:
        assert "\n" not in installed.replace("\r\n", "")
    set_up(machine, runtime)
    assert path.read_bytes().decode() == installed
    set_up(machine, runtime, remove=True)
    assert path.read_bytes().decode() == original


@pytest.mark.slow
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_file_that_setup_made_goes_again(machine, runtime):
    shown = machine.token("setup", runtime, "--dry-run").stdout.decode()
    assert hook_command.MODULE in shown
    assert not settings_path(runtime).exists()
    result = machine.token("setup", runtime, "--no-daemon")
    assert (result.stdout.decode(), "is now on" in result.stderr) == (shown, True)

    assert machine.token("setup", runtime, "--remove").returncode == 0
    assert not settings_path(runtime).exists()
    assert "nothing to change" in machine.token("setup", runtime, "--remove").stderr


@pytest.mark.parametrize("answer", ["y", "n", ""])
def test_at_a_terminal_it_asks_first(machine, answer):
    ours, theirs = os.openpty()
    os.write(ours, f"{answer}\n".encode())
    machine.start("setup", "claude", stdin=theirs).communicate(timeout=60)
    os.close(ours)
    os.close(theirs)
    assert settings_path("claude").exists() == (answer == "y")


def test_a_symlink_and_the_files_mode_are_kept(machine):
    target = machine.home / "dotfiles.json"
    target.write_text("{}\n")
    target.chmod(0o640)
    link = saved("claude", "")
    link.unlink()
    link.symlink_to(target)
    set_up(machine, "claude")

    assert link.is_symlink()
    assert "UserPromptSubmit" in json.loads(target.read_text())["hooks"]
    assert target.stat().st_mode & 0o777 == 0o640


def test_later_edits_and_reformatting_survive_removal(machine):
    set_up(machine, "claude")
    content = json.loads(settings_path("claude").read_text())
    content["hooks"]["Stop"].append(json.loads(THEIR_HOOK))
    path = saved("claude", json.dumps(content | {"model": "opus"}))
    set_up(machine, "claude", remove=True)
    expected = {"hooks": {"Stop": [json.loads(THEIR_HOOK)]}, "model": "opus"}
    assert json.loads(path.read_text()) == expected

    path = saved("kimi", "telemetry = false")
    set_up(machine, "kimi")
    saved("kimi", path.read_text() + "[tools]\nenabled = []\n")
    set_up(machine, "kimi", remove=True)
    assert tomllib.loads(path.read_text()) == {"telemetry": False, "tools": {"enabled": []}}


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_setting_up_again_follows_a_moved_installation(machine, runtime):
    set_up(machine, runtime)
    before = settings_path(runtime).read_text()
    old, machine.state = machine.state, machine.home / "moved"
    set_up(machine, runtime)
    assert settings_path(runtime).read_text() == before.replace(str(old), str(machine.state))


@pytest.mark.parametrize(
    ("runtime", "text", "cause"),
    [
        ("claude", '{\n"a": 1\n"b": 2}', "line 3"),
        ("claude", '{"a": ', "ends too early"),
        ("claude", "[]", "must be an object"),
        ("codex", '{"hooks": {"SessionStart": 1}}', "must be a list"),
        ("kimi", "model = ", "Invalid value"),
        ("kimi", "[hooks]\n", "must be a list"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(machine, runtime, text, cause):
    path = saved(runtime, text)
    with pytest.raises(InputError, match=cause):
        set_up(machine, runtime)
    assert path.read_text() == text


def test_p7_a_hook_is_silent_even_when_the_product_is_gone(machine):
    command = hook_command.shell_command("claude", str(machine.state)).replace("launching", "gone")
    result = subprocess.run(["sh", "-c", command], env=machine.environment, capture_output=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")


@pytest.mark.parametrize(
    ("version", "refused"), [("0.31.9", True), ("0.4.0", True), ("", True), ("0.32.0", False)]
)
def test_a_kimi_that_would_reject_our_hooks_and_the_users_is_refused(machine, version, refused):
    machine.program("kimi", f"echo {version}")
    path = saved("kimi", TOML_FILES[3])
    result = machine.token("setup", "kimi")

    assert (result.returncode, "0.32 or later" in result.stderr) == (int(refused), refused)
    assert (path.read_text() == TOML_FILES[3]) is refused


def test_doctor_finds_hooks_that_kimi_rejects_and_they_can_be_removed(machine):
    set_up(machine, "kimi")
    machine.program("kimi", "echo 0.31.0")
    (problem,) = problems(str(machine.state), os.environ)
    assert "0.32 or later" in problem
    set_up(machine, "kimi", remove=True)
    assert not settings_path("kimi").exists()


@pytest.mark.parametrize("gone", ["interpreter", "package"])
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_doctor_finds_hooks_whose_installation_is_gone(machine, monkeypatch, runtime, gone):
    if gone == "package":
        machine.program("old python", f'exec "{sys.executable}" -S "$@"')  # no site-packages
    with monkeypatch.context() as earlier:
        earlier.setattr(sys, "executable", str(machine.bin / "old python"))
        set_up(machine, runtime)
    (problem,) = problems(str(machine.state), os.environ)
    assert f"is gone ({machine.bin}/old python)" in problem

    set_up(machine, runtime)
    assert problems(str(machine.state), os.environ) == []
    (problem,) = problems(str(machine.home), os.environ)
    assert f"record launches in {machine.state}" in problem


@pytest.mark.slow
def test_the_doctor_command_shows_a_missing_installation(machine, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(sys, "executable", "/gone/python")
        set_up(machine, "claude")
    assert b"/gone/python" in machine.token("doctor", "--no-daemon").stdout


def test_the_first_releases_receipt_still_restores_every_byte(machine):
    path = saved("claude", original := '{"hooks": {"Stop": []}}')
    set_up(machine, "claude")
    (receipt,) = machine.state.glob("setup-*.json")
    receipt.unlink()
    released = '{"file": true, "UserPromptSubmit": 1, "PreCompact": 1, "Stop": 2}'
    (machine.state / "setup-claude.json").write_text(released)
    set_up(machine, "claude", remove=True)

    assert path.read_text() == original
    assert list(machine.state.glob("setup-*")) == []


@pytest.mark.slow
def test_uninstall_restores_every_home_that_was_set_up_and_stops_the_daemon(machine):
    originals = {saved("claude", JSON_FILES[5]): JSON_FILES[5]}
    for runtime in RUNTIMES:
        set_up(machine, runtime)
    machine.environment["CLAUDE_CONFIG_DIR"] = str(machine.home / "work")
    originals[saved("claude", JSON_FILES[4])] = JSON_FILES[4]
    set_up(machine, "claude")
    del machine.environment["CLAUDE_CONFIG_DIR"], machine.environment["AGENTTEAM_NO_DAEMON"]

    def files():
        return {path: path.read_text() for path in machine.home.rglob("*") if path.is_file()}

    installed = files()
    try:
        machine.token("daemon", "start")
        assert b"work/settings.json" in machine.token("uninstall", "--dry-run").stdout
        assert files() == installed
        assert machine.token("daemon", "status").returncode == 0

        assert machine.token("uninstall").returncode == 0
        assert files() == originals
        assert machine.token("daemon", "status").returncode != 0
    finally:
        machine.token("daemon", "stop")
    assert (machine.state / "state.sqlite").exists()


@pytest.mark.slow
def test_uninstall_goes_on_past_a_file_that_it_cannot_edit(machine):
    for runtime in ("claude", "kimi"):
        set_up(machine, runtime)
    broken = saved("claude", text := settings_path("claude").read_text() + "}")
    result = machine.token("uninstall")

    assert (result.returncode, str(broken) in result.stderr) == (1, True)
    assert broken.read_text() == text
    assert not settings_path("kimi").exists()


VALUES = st.recursive(
    st.none() | st.floats(allow_nan=False, allow_infinity=False) | st.text('/*"\\,]}é\n'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text("ab/"), inner),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    others=st.dictionaries(st.text("ab/"), VALUES, max_size=3),
    items=st.none() | st.lists(VALUES, max_size=3),
    indent=st.sampled_from([None, 1, 4, "\t"]),
)
def test_append_means_what_it_says_and_remove_undoes_it(others, items, indent):
    content = ({} if items is None else {"list": items}) | others
    text = json.dumps(content, indent=indent)
    added = jsonc_edit.append(text, ["list"], "ours")

    assert json.loads(added) == content | {"list": [*(items or []), "ours"]}
    kept = jsonc_edit.depth(text, ["list"])
    assert jsonc_edit.remove(added, ["list"], lambda item: item == '"ours"', kept) == text
