"""Naming an Agent after its project's folder."""

import os
from functools import lru_cache

UNKNOWN_AGENT = "unknown"
_WORKTREES = "/.claude/worktrees/"


@lru_cache(maxsize=4096)
def agent_of(cwd: str) -> str:
    """The repository's name; a worktree counts as its repository, even after its removal."""
    start = folder = os.path.normpath(cwd.replace("\\", "/").partition(_WORKTREES)[0])
    # A home folder that is itself a repository of dotfiles owns no project below it.
    stops = ("/", "//", os.path.expanduser("~"))
    while os.path.isabs(folder) and folder not in stops and "\0" not in folder:
        if os.path.exists(os.path.join(folder, ".git")):
            return _name(_repository_of(folder))
        folder = os.path.dirname(folder)
    return _name(start)


def _repository_of(checkout: str) -> str:
    try:
        with open(os.path.join(checkout, ".git"), encoding="utf-8", errors="replace") as pointer:
            git_folder = os.path.join(checkout, pointer.read(4096).removeprefix("gitdir:").strip())
    except OSError:  # a folder, so no worktree
        return checkout
    worktrees = os.path.dirname(os.path.normpath(git_folder))
    if os.path.basename(worktrees) != "worktrees":  # a submodule is a project of its own
        return checkout
    common = os.path.dirname(worktrees)
    hidden = os.path.basename(common).startswith(".")
    return os.path.dirname(common) if hidden else common.removesuffix(".git")


def _name(folder: str) -> str:
    return os.path.basename(folder) or UNKNOWN_AGENT
