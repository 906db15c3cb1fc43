"""A running service shows a session's new title, though a rename changes none of its logs."""

import json

import pytest

from agentteam.collector.timelines.store import TimelineStore
from support import logs
from support.formats import copilot
from support.machine import lines


def kimi(machine):
    machine.write(logs.kimi_path(), logs.kimi_step("a", 1, (50, 0, 0, 5)))
    state = logs.kimi_path().partition("/agents/")[0] + "/state.json"
    return lambda title: machine.write(state, json.dumps({"title": title}))


def codex(machine):
    machine.write(logs.codex_path(), logs.codex_start() + logs.token_counts([(50, 0, 5)]))

    def rename(title):
        names = [{"id": "t1", "thread_name": title}, {"id": "t2", "thread_name": "Another"}]
        machine.write(".codex/session_index.jsonl", "broken\n" + lines(names), append=True)

    return rename


def copilot_cli(machine):
    machine.write(copilot.path(), [copilot.start(), *copilot.turn(1)])
    workspace = copilot.path().replace("events.jsonl", "workspace.yaml")
    return lambda title: machine.write(workspace, "name: '" + title.replace("'", "''") + "'\n")


def opencode_database(machine):
    with logs.OpenCode(machine.home) as store:
        store.session("s1")
        store.call("s1", "m1", 1, logs.opencode_tokens())
        store.db.execute("ALTER TABLE session ADD title DEFAULT 'New session - 2026'")

    def rename(title):
        with logs.OpenCode(machine.home) as store:
            store.db.execute("UPDATE session SET title = ?", (title,))

    return rename


def opencode_files(machine):
    def rename(title):
        machine.write(f"{storage}/session/global/s1.json", json.dumps({"title": title}))

    storage, times = ".local/share/opencode/storage", {"created": logs.ms(1), "completed": 1}
    message = {"role": "assistant", "time": times, "tokens": logs.opencode_tokens()}
    machine.write(f"{storage}/message/s1/m1.json", json.dumps(message))
    rename("New session - 2026")
    return rename


def title_of(machine):
    (session,) = machine.call("sessions", {"all": True})["sessions"]
    return session["title"]


@pytest.mark.parametrize("write", [codex, kimi, copilot_cli, opencode_database, opencode_files])
def test_a_rename_shows_at_once_and_reads_no_log_again(machine, write, monkeypatch):
    rename = write(machine)
    assert not title_of(machine)
    monkeypatch.setattr(TimelineStore, "_follow", lambda *_: pytest.fail("a log was read again"))
    for title in ("Fix: the docs", "Don't fix the docs"):
        rename(title)
        assert title_of(machine) == title


@pytest.mark.parametrize("damage", ['{"title": "Ha', "[]", '{"title": 7}'])
def test_a_title_outlasts_a_damaged_file(machine, damage):
    rename = kimi(machine)
    state = rename("First")
    assert title_of(machine) == "First"
    state.write_text(damage)
    assert title_of(machine) == "First"
    rename("Second")
    assert title_of(machine) == "Second"
