"""Logs that grow, shrink, move, break and disappear."""

import os
import subprocess

import pytest
import zstandard

from agentteam.collector.sources import workers
from agentteam.core import limits
from agentteam.core.clock import DAY
from agentteam.runtimes.logs import jsonl as tailing
from agentteam.runtimes.logs.decoder import LogDecoder
from support.logs import (
    answer,
    claude_line,
    claude_path,
    codex_path,
    codex_start,
    prompt,
    usage_record,
)
from support.machine import codes, lines


def calls(machine):
    return machine.usage()["totals"]["calls"]


def test_only_what_was_appended_is_read(machine):
    padding = [prompt(0, "x" * 2000)]
    path = machine.write(claude_path(), [*padding, answer("a", 1), *padding])
    assert calls(machine) == 1
    machine.restart()
    path.write_bytes(path.read_bytes().replace(b"_a", b"_z"))  # seen only by reading it again
    machine.write(claude_path(), [answer("b", 2)], append=True)
    assert calls(machine) == 2


@pytest.mark.parametrize("replacement", [1, 2, 5])
def test_a_truncated_or_replaced_log_is_read_from_its_start(machine, replacement):
    machine.write(claude_path(), [answer("a", 1), answer("b", 2)])
    assert calls(machine) == 2
    machine.write(claude_path(), [answer(str(n), 3) for n in range(replacement)])
    assert calls(machine) == 2 + replacement


def test_totals_outlive_moves_and_the_runtimes_clean_up(machine):
    path = machine.write(claude_path(), [answer("a", 1)])
    assert calls(machine) == 1
    moved = path.rename(path.with_name("rotated.jsonl"))
    assert calls(machine) == 1
    moved.unlink()
    machine.now += 40 * DAY
    machine.restart()
    assert calls(machine) == 1
    machine.write(claude_path("restored"), [answer("a", 1)])
    assert calls(machine) == 1


def test_a_log_that_is_resumed_after_a_long_time_counts_only_what_is_new(machine):
    machine.write(claude_path(), [answer("a", 1)])
    machine.analyze()
    machine.now += 20 * DAY
    machine.usage()
    machine.write(claude_path(), [answer("b", 20 * 86_400)], append=True)
    assert calls(machine) == 2


@pytest.mark.parametrize("action", ["truncate", "replace", "move"])
def test_a_log_that_changes_in_mid_read_ends_exact(machine, monkeypatch, action):
    monkeypatch.setattr(tailing, "_CHUNK", 1000)
    log = [answer(str(n), n) for n in range(200)]
    path = machine.write(claude_path(), log)
    take = LogDecoder.take

    def interfere(self, piece):
        monkeypatch.setattr(LogDecoder, "take", take)
        if action == "truncate":
            os.truncate(path, 20_001)
        else:
            path.rename(path.with_name("moved.jsonl"))
        if action == "replace":
            machine.write(claude_path(), log[100:])
        take(self, piece)

    monkeypatch.setattr(LogDecoder, "take", interfere)
    machine.usage()
    if action == "truncate":
        machine.write(claude_path(), log)
    assert calls(machine) == 200
    assert not codes(machine.usage())


def test_a_torn_last_line_is_flagged_until_it_is_whole(machine):
    text = lines([answer("a", 1), answer("b", 2)])
    machine.write(claude_path(), text[:-40])
    assert (calls(machine), codes(machine.usage())) == (1, {"torn_line"})
    machine.write(claude_path(), text[-40:], append=True)
    assert (calls(machine), codes(machine.usage())) == (2, set())


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.rstrip("\n"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\n\n") + "  ",
    ],
)
def test_a_log_as_editors_save_it_gives_the_same(machine, resave):
    machine.write(claude_path(), resave(lines([answer("a", 1), answer("b", 2)])))
    assert (calls(machine), codes(machine.usage())) == (2, set())


@pytest.mark.parametrize(
    "broken", [b'{"type":"assistant","mess', b"\0\0\0", b"\xff\xfe", b"[1]", b"[" * 5000]
)
def test_a_broken_line_is_skipped_counted_and_flagged(machine, broken):
    first, second = (lines([answer(name, 1)]).encode() for name in "ab")
    machine.write(claude_path(), first + broken + b"\n" + second)
    assert (calls(machine), codes(machine.usage())) == (2, {"broken_line"})
    assert machine.call("doctor", {})["skipped"][0]["reason"].endswith(": 1")


def test_an_unfamiliar_line_without_usage_is_no_fault(machine):
    odd = [claude_line("note", message="text", id=7), {"cwd": 5}, {"message": {"id": []}}]
    machine.write(claude_path(), [*odd, answer("a", 1)])
    assert (calls(machine), codes(machine.usage())) == (1, set())


def test_a_long_line_is_read_and_one_past_the_limit_is_flagged(machine, monkeypatch):
    monkeypatch.setattr(limits, "LOG_LINE_BYTES", 2 * limits.MIB)
    long = answer("a", 1, content="x" * limits.MIB)
    machine.write(claude_path(), [long, prompt(2, "x" * 5 * limits.MIB), answer("b", 3)])
    assert (calls(machine), codes(machine.usage())) == (2, {"too_large"})


@pytest.mark.parametrize("filler", [b"x", b"\n", b"x\n"])
@pytest.mark.slow
def test_a_compressed_log_that_expands_past_the_limit_is_cut_off(machine, monkeypatch, filler):
    monkeypatch.setattr(limits, "EXPANDED_LOG_BYTES", 2 * limits.MIB)
    log = lines([*codex_start(), usage_record("r", 1, (100, 0, 1))]).encode()
    machine.write(codex_path() + ".zst", zstandard.compress(log + filler * 100 * limits.MIB))
    assert calls(machine) == 1
    assert "too_large" in codes(machine.usage())


def test_an_unreadable_log_is_flagged_and_the_rest_is_kept(machine):
    machine.write(claude_path(), [answer("a", 1)])
    bad = machine.write(codex_path() + ".zst", b"not compressed at all")
    machine.write(".local/share/opencode/opencode.db", b"not a database" * 100)
    assert (calls(machine), codes(machine.usage())) == (1, {"unreadable"})
    assert str(bad) in {each["path"] for each in machine.call("doctor", {})["skipped"]}


def test_links_are_followed_once_and_never_stop_the_scan(machine, tmp_path):
    machine.write("elsewhere/s1.jsonl", [answer("a", 1)])
    projects = machine.write(claude_path("s2"), [answer("b", 1)]).parents[1]
    for name, target in {
        "one": "../../elsewhere",
        "two": "../../elsewhere",
        "loop": ".",
        "gone": "x",
    }.items():
        (projects / name).symlink_to(target)
    os.mkfifo(projects / "pipe.jsonl")
    doctor = machine.call("doctor", {})
    assert (calls(machine), doctor["sources"][0]["logs"]) == (2, 2)
    assert [each["path"] for each in doctor["skipped"]] == [str(projects / "gone")]


def test_an_explicit_folder_replaces_the_defaults_and_settings_add_more(machine):
    for name, root in (("a", ".claude"), ("b", "chosen"), ("c", "extra"), ("b", "extra")):
        machine.write(f"{root}/projects/p/{name}.jsonl", [answer(name, 1)])
    machine.env["CLAUDE_CONFIG_DIR"] = str(machine.home / "chosen")
    assert calls(machine) == 1
    machine.configure(f"sources:\n  claude: ['{machine.home}/extra']\n")
    assert calls(machine) == 2
    del machine.env["CLAUDE_CONFIG_DIR"]  # another caller, on the same service
    assert calls(machine) == 3


@pytest.mark.parametrize("stamp", [None, "soon", "2999-01-01T00:00:00Z", "1970-01-01T00:00:00Z"])
def test_a_call_with_a_bad_time_counts_beside_the_record_before(machine, stamp):
    machine.write(claude_path(), [prompt(0), answer("a", 1, timestamp=stamp)])
    report = machine.usage(["hour"])
    assert [(row["hour"], row["input"]) for row in report["rows"]] == [
        ("2026-12-20T10:00+00:00", 130)
    ]
    assert codes(report) == {"bad_time"}


@pytest.mark.parametrize("jump", [-400 * DAY, 400 * DAY])
def test_a_clock_that_jumps_and_returns_changes_no_total(machine, jump):
    machine.write(claude_path(), [answer("a", 1)])
    machine.analyze()
    machine.now += jump
    machine.write(claude_path(), [answer("b", 2)], append=True)
    assert calls(machine) == 2
    machine.now -= jump
    machine.write(claude_path(), [answer("c", 3)], append=True)
    assert machine.analyze()["summary"]["totalObservedInput"] == 390
    assert not codes(machine.usage())


@pytest.mark.slow
def test_large_imports_go_through_workers_in_slices_with_the_same_result(machine, monkeypatch):
    monkeypatch.setattr(workers, "_WORTH_A_WORKER", 1)
    padding = lines([prompt(0, "x" * limits.MIB)])
    machine.write(claude_path(), "".join(padding + lines([answer(str(n), n)]) for n in range(40)))
    machine.write(claude_path("s2"), [answer("0", 0), answer("new", 1)])
    assert calls(machine) == 41


def test_a_worktree_or_subfolder_counts_as_its_repository(machine):
    def git(*arguments):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        subprocess.run(
            ["git", *identity, *arguments],
            cwd=repository,
            env=machine.env,
            check=True,
            capture_output=True,
        )

    repository = machine.write("code/shop/src/main.py", "").parents[1]
    git("init")
    git("commit", "--allow-empty", "-m", "first")
    git("worktree", "add", "../feature")
    folders = [
        repository / "src",
        repository.with_name("feature"),
        repository / ".claude/worktrees/removed",
    ]
    for number, cwd in enumerate(folders):
        machine.write(claude_path(f"s{number}"), [answer(str(number), 1, cwd=str(cwd))])
    assert [(row["agent"], row["calls"]) for row in machine.usage(["agent"])["rows"]] == [
        ("shop", 3)
    ]


@pytest.mark.parametrize("home", ["extra", "projects"])
@pytest.mark.parametrize("ending", ["", "/projects", "/projects/"])
def test_a_source_may_name_a_home_or_its_folder_of_logs(machine, home, ending):
    machine.write(f"{home}/projects/app/s1.jsonl", [answer("a", 1)])
    machine.configure(f"sources: {{claude: ['{machine.home}/{home}{ending}']}}")
    assert calls(machine) == 1
