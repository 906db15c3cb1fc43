"""Which project a folder belongs to."""

import pytest

from agentteam.runtimes.logs.project import project_of


@pytest.mark.parametrize(
    ("cwd", "name", "located"),
    [
        ("/gone/cli", "cli", True),
        ("C:\\gone\\cli\\.worktrees\\3", "cli", True),
        ("/gone/cli/.worktrees/3/src", "cli", True),
        ("/gone/cli/.claude/worktrees/calm-otter", "cli", True),
        ("/gone/cli/.qwen/worktrees/calm-otter", "cli", True),
        ("/gone/cli/worktrees/fix", "cli", True),
        ("/gone/cli/.conductor/lisbon", "cli", True),
        ("/gone/cli-worktrees/fix", "cli", True),
        ("/gone/cli.worktrees/fix/src", "cli", True),
        ("/Users/me/conductor/workspaces/cli/lisbon", "cli", False),
        ("/Users/me/.codex/worktrees/9f3a/cli/src", "cli", False),
        ("/Users/me/.cursor/worktrees/cli/abc", "cli", False),
        ("/Users/me/.claude-worktrees/cli/calm-otter", "cli", False),
        ("/home/me/worktrees/cli/fix", "cli", False),
        ("/home/me/worktrees/fix", "fix", True),
        ("/home/me/.local/share/opencode/worktree/4b0e/brave-cabin", "brave-cabin", True),
        ("/gone/worktrees", "worktrees", True),
        ("/", "unknown", True),
        ("/gone/a\0b", "a\0b", True),
    ],
)
def test_a_removed_folder_is_named_from_its_path(cwd, name, located):
    project = project_of(cwd)
    assert (project.name, project.located) == (name, located)


def test_a_removed_folder_is_named_from_its_repository_url_without_credentials():
    url = "https://me:secret@host/team/Shop.git"
    inside, elsewhere = project_of("/gone/shop/src", url), project_of("/gone/fix-7", url)
    assert (inside.folder, inside.remote) == ("/gone/shop", "host/team/Shop")
    assert (elsewhere.name, elsewhere.located) == ("Shop", False)
    assert project_of("/gone/my-clone", url, branch="main").name == "my-clone"


def test_git_outranks_the_shape_of_a_path(tmp_path):
    own = tmp_path / "cli/.worktrees/vendored"
    (own / ".git").mkdir(parents=True)
    (own / "src").mkdir()
    assert project_of(str(own / "src"), "git@host:other.git").folder == str(own)


def test_a_folder_that_is_no_repository_owns_no_worktrees(tmp_path):
    assert project_of(f"{tmp_path}/worktrees/fix").name == "fix"
