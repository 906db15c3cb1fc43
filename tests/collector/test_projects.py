"""Project names: one row for each repository, stable, and renamed by the `projects` setting."""

import re
import shutil

import pytest

from agentteam.collector.projects import Projects, ProjectTable
from agentteam.core.home.keys import Key
from agentteam.core.model.observation import Observation
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.jobs import Cursor, Decoded, Job
from agentteam.runtimes.logs.project import Project
from support.logs import (
    OpenCode,
    answer,
    claude_path,
    codex_path,
    codex_start,
    cost_state,
    launch,
    opencode_tokens,
    token_counts,
    used,
)
from support.machine import NOON

SUFFIXED = re.compile(r"api-[0-9a-f]{4}")


def rows(machine):
    return {row["agent"]: row["input"] for row in machine.usage(["agent"])["rows"]}


def claude(machine, session, cwd, input, second=1):
    call = answer(session, second, (input, 0, 0, 1), session=session, cwd=str(cwd))
    return machine.write(claude_path(session), [call])


def codex(machine, thread, cwd, url, input):
    start = codex_start(thread, cwd=str(cwd), git={"repository_url": url})
    machine.write(codex_path(thread), [*start, *token_counts([(input, 0, 1)])])


def repository(folder, url=""):
    (folder / ".git").mkdir(parents=True)
    (folder / ".git/config").write_text(f'[remote "origin"]\n\turl = {url}\n' if url else "")
    return folder


def reconfigure(machine, text):
    machine.configure(text)
    machine.restart()


def test_removed_worktrees_count_as_their_repository(machine):
    claude(machine, "a", "/work/cli/.worktrees/1", 1)
    claude(machine, "b", "/work/cli/.worktrees/2/src", 10)
    claude(machine, "c", "/Users/me/conductor/workspaces/cli/lisbon", 100)
    machine.usage()
    claude(machine, "d", "/work/cli", 1000)
    assert rows(machine) == {"cli": 1111}


def test_a_removed_opencode_worktree_counts_as_its_project(machine):
    with OpenCode(machine.home) as store:
        store.db.executescript("""
            ALTER TABLE session ADD COLUMN project_id;
            CREATE TABLE project (id, worktree);
            INSERT INTO project VALUES ('4b0e', '/work/shop'), ('global', '/work/elsewhere');
            INSERT INTO session VALUES
                ('s1', NULL, '/home/me/.local/share/opencode/worktree/4b0e/brave-cabin', '1.19.5',
                 0, '4b0e'),
                ('s2', NULL, '/work/notes', '1.19.5', 0, 'global');
        """)
        store.call("s1", "m1", 1, opencode_tokens(1, 0, 0))
        store.call("s2", "m2", 2, opencode_tokens(10, 0, 0))
    assert rows(machine) == {"shop": 1, "notes": 10}


def test_the_first_repository_keeps_a_name_and_a_later_one_gets_a_suffix(machine):
    claude(machine, "b", "/work/CANARY-b/api", 10, second=5)
    first = claude(machine, "a", "/work/CANARY-a/api", 1, second=1)
    named = rows(machine)
    (suffixed,) = filter(SUFFIXED.fullmatch, named)
    assert named == {"api": 1, suffixed: 10}
    first.unlink()
    machine.restart()
    claude(machine, "c", "/work/CANARY-b/api", 100, second=0)
    assert rows(machine) == {"api": 1, suffixed: 110}
    assert b"CANARY" not in machine.stored_bytes()


def test_unlisted_calls_and_launches_get_the_same_name(machine):
    claude(machine, "a", "/work/a/api", 1)
    machine.usage()
    claude(machine, "b", "/work/b/api", 10)
    machine.write(claude_path("b"), [cost_state((30, 0, 0, 2), session="b")], append=True)
    started = launch(cwd="/work/b/api", runtime="other")
    del started["agent"]
    machine.ingest(started, used(100))
    named = rows(machine)
    assert (named.pop("api"), list(named.values())) == (1, [130])


@pytest.mark.parametrize("worktree_first", [True, False])
def test_a_repository_url_says_whose_worktree_a_folder_was(machine, tmp_path, worktree_first):
    claude(machine, "a", repository(tmp_path / "a/api", "https://host/a/api.git"), 1)
    steps = [
        lambda: claude(machine, "b", repository(tmp_path / "b/api", "git@host:b/api.git"), 10),
        lambda: codex(machine, "t", "/home/me/.codex/worktrees/9f/api", "https://host/b/api", 100),
    ]
    for step in steps[::-1] if worktree_first else steps:
        machine.usage()
        step()
    codex(machine, "u", "/tmp/gone/fix-login", "ssh://git@host/b/api.git", 1000)
    named = rows(machine)
    assert (named.pop("api"), list(named.values())) == (1, [1110])


def test_a_worktree_keeps_its_project_after_its_removal(machine, tmp_path):
    main, worktree = repository(tmp_path / "shop"), tmp_path / "anywhere"
    worktree.mkdir()
    (worktree / ".git").write_text(f"gitdir: {main}/.git/worktrees/anywhere\n")
    claude(machine, "a", worktree, 1)
    machine.cli("usage", "--no-daemon")  # another process, so that no lookup is cached here
    shutil.rmtree(worktree)
    claude(machine, "b", worktree, 10)
    assert rows(machine) == {"shop": 11}


def test_the_setting_renames_and_merges_history_and_can_be_undone(machine):
    gone = claude(machine, "a", "/work/a/api", 1)
    claude(machine, "b", "/work/b/api", 10, second=2)
    claude(machine, "c", "/work/shop", 100)
    before = rows(machine)
    gone.unlink()
    reconfigure(machine, "projects: {api: shop, /work/b/api: billing}")
    assert rows(machine) == {"shop": 101, "billing": 10}
    claude(machine, "d", "/work/a/api", 1000)
    assert rows(machine) == {"shop": 1101, "billing": 10}
    reconfigure(machine, "")
    assert rows(machine) == before | {"api": 1001}


def test_folders_are_worked_out_from_the_logs_after_a_restart(machine):
    claude(machine, "a", "/work/a/api", 1)
    codex(machine, "t", "/work/b/site/src", "git@host:me/site.git", 10)
    gone = claude(machine, "c", "/work/old", 100)
    with OpenCode(machine.home) as store:
        store.session("s1")
        store.call("s1", "m1", 1, opencode_tokens())
    machine.usage()
    gone.unlink()
    reconfigure(machine, "projects: {cli: api}")
    machine.usage()
    folders = machine.service.use(lambda collector: collector.project_folders())
    assert folders == {"api": "/work/a/api, /work/cli", "site": "/work/b/site"}


@pytest.mark.parametrize("batches", [[["/a", "/b"]], [["/a"], ["/b"]], [["/b"], ["/a"]]])
def test_a_name_from_before_an_upgrade_stays_with_the_project_that_had_it(batches):
    ctx = DecodeContext(b"salt", Key(b"key"), NOON)
    projects = Projects(ProjectTable(), {}, ctx)

    def call(key, at, project=0):
        return Observation(key, 0, at, "claude", "api", 1, 0, "root", "invocation", project=project)

    calls = {"/a": call(1, 1, ctx.project("/a/api")), "/b": call(2, 2, ctx.project("/b/api"))}
    stored = {2: call(2, 2)}
    job = Job("claude", "log", (1, 1, 1), Cursor(), False)
    for batch in batches:
        logs = [
            Decoded(Cursor(), [calls[parent]], projects=[Project("api", f"{parent}/api")])
            for parent in batch
        ]
        projects.learn([(job, log) for log in logs], stored.get)
    assert projects.name_of(calls["/b"]) == "api"
    assert SUFFIXED.fullmatch(projects.name_of(calls["/a"]))
    assert projects.name_of_folder("/a/api/.worktrees/1") == projects.name_of(calls["/a"])
    assert projects.name_of_folder("/c/api") not in projects.table.projects
    assert projects.history_is_stale == (batches == [["/a"], ["/b"]])
