"""X9: the workspace is the content of a repository's files, less its context files."""

import os
import subprocess
import time

import pytest

from agentteam.runtimes.launch.controls import workspace


class Repository:
    def __init__(self, root):
        self.root = root
        root.mkdir()
        self.git("init")

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        subprocess.run(
            ["git", *identity, *arguments], cwd=self.root, check=True, capture_output=True
        )

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--message", "Change")

    def described(self, started_ns=None):
        started_ns = started_ns or time.time_ns()
        return workspace.describe_workspace(str(self.root), ["CLAUDE.md"], [".claude"], started_ns)


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    made = Repository(tmp_path / "project")
    made.write("CLAUDE.md", "See @docs/style.md.")
    made.write("docs/style.md", "Be brief.")
    made.write("main.py", "print(1)")
    made.write(".gitignore", "*.log")
    made.commit()
    return made


@pytest.mark.parametrize("name", ["CLAUDE.md", "src/CLAUDE.md", ".claude/skills/a/SKILL.md"])
def test_a_context_file_is_no_part_of_it_committed_or_not(repository, name):
    before, _ = repository.described()
    repository.write(name, "Shorter.")
    assert repository.described()[0] == before
    repository.commit()
    assert repository.described()[0] == before


def test_an_ignored_file_or_an_export_is_no_part_of_it(repository):
    before = repository.described()
    repository.write("debug.log", "text")
    repository.write("before.json", '{\n  "schema": "agentteam-token-analysis/v2"}')
    assert before and repository.described() == before


@pytest.mark.parametrize(
    "change",
    [
        lambda repository: repository.write("main.py", "print(2)"),
        lambda repository: repository.write("new\nfile é.py", ""),
        lambda repository: (repository.root / "main.py").unlink(),
        lambda repository: (repository.root / "link").symlink_to("docs"),
    ],
    ids=["edited", "added", "deleted", "link"],
)
def test_any_other_change_counts_and_a_commit_of_it_adds_nothing(repository, change):
    before = repository.described()
    change(repository)
    changed = repository.described()
    assert set(changed).isdisjoint(before)
    repository.commit()
    assert repository.described() == changed


def test_an_imported_file_is_left_out_of_the_second_digest_only(repository):
    whole, without_imports = repository.described()
    repository.write("docs/style.md", "Be briefer.")
    assert repository.described()[0] != whole
    assert repository.described()[1] == without_imports


def test_an_edit_inside_a_submodule_counts(repository):
    inner = Repository(repository.root / "vendor")
    inner.write("lib.py", "a")
    inner.commit()
    repository.commit()
    before = repository.described()
    inner.write("lib.py", "b")
    assert set(repository.described()).isdisjoint(before)


@pytest.mark.parametrize("deleted", [False, True])
def test_a_change_after_the_launch_makes_it_unknown(repository, deleted):
    started_ns = time.time_ns()
    time.sleep(0.02)  # file times come from a coarser clock
    (repository.root / "main.py").unlink() if deleted else repository.write("main.py", "print(2)")
    assert repository.described(started_ns) is None


def test_it_is_unknown_outside_a_repository_and_past_the_limit(repository, tmp_path, monkeypatch):
    assert workspace.describe_workspace(str(tmp_path), [], [], time.time_ns()) is None
    monkeypatch.setattr(workspace, "MOST_BYTES_READ", 3)
    repository.write("big", "four")
    assert repository.described() is None


def test_git_starts_no_program_of_the_repository_and_writes_nothing(repository, tmp_path):
    command = f"touch {tmp_path}/ran; cat"
    repository.git("config", "core.fsmonitor", command)
    repository.git("config", "filter.mine.clean", command)
    repository.write(".gitattributes", "* filter=mine")
    os.utime(repository.root / "main.py", (1, 1))
    index = (repository.root / ".git/index").read_bytes()
    assert repository.described() is not None
    assert not (tmp_path / "ran").exists()
    assert (repository.root / ".git/index").read_bytes() == index
