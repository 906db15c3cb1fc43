"""Working out which project a session's folder belongs to.

Git's own files decide while the folder exists. Once it is removed, the project comes from what
the log shows: the repository that it names, or the way in which tools lay out their worktrees.
"""

import os
import re
from functools import lru_cache

from msgspec import Struct

UNKNOWN_AGENT = "unknown"

_HOME = re.compile(r"/root|(?:[A-Za-z]:)?/(?:home|Users)/[^/]+")
# Worktrees that are kept apart from their repository, under a folder that has its name.
_KEPT_APART = re.compile(
    r"""(?P<folder>.*?/(?:
        \.?codex/worktrees/[^/]+
        | conductor/workspaces
        | \.claude-worktrees
        | vibe-kanban(?:-dev)?/worktrees/[^/]+
    )/[^/]+)(?:/|$)""",
    re.VERBOSE,
)
# Worktrees in a folder that lies in or beside their repository.
_BESIDE = re.compile(r"(?P<parent>.*?[^/])(?<!/\.claude)[-._]worktrees/[^/]")
_INSIDE = re.compile(
    r"(?P<parent>.*?)/(?:\.[\w-]+/worktrees|\.?worktrees?|\.trees|\.conductor)/(?P<first>[^/]+)"
    r"(?P<rest>/.+)?"
)
_ORIGIN_URL = re.compile(r'^\s*\[remote "origin"\][^\[]*?^\s*url\s*=\s*(.+)', re.MULTILINE)
_URL_START = re.compile(r"^(?:[a-z+]+://)?(?:[^/]*@)?")


class Project(Struct, array_like=True, frozen=True, gc=False):
    """The project of one session's folder. Only keyed hashes of its paths are ever stored."""

    name: str  # of its folder; the collector tells equal names apart
    folder: str = ""  # the repository's main folder, or the nearest thing that is known
    cwd: str = ""  # the session's own folder
    remote: str = ""  # the repository's URL, as `host/owner/name`
    located: bool = True  # False if `folder` is only a worktree, and the main folder is unknown


@lru_cache(maxsize=4096)
def project_of(cwd: str, url: str = "", root: str = "", branch: str = "") -> Project:
    """Return the project that a folder belongs to. A worktree counts as its repository.

    `url`, `root` and `branch` are the repository's URL, main folder and checked-out branch, where
    the log names them.
    """
    cwd = normalized(cwd)
    path, remote = cwd.partition("/.claude/worktrees/")[0], _remote(url)
    present = os.path.isabs(path) and os.path.isdir(path)
    if not (present and (checkout := _checkout_around(path))):
        path, located = (normalized(root), True) if root else _main_folder(path)
        if not located:
            return Project(_name(path), path, cwd, remote, located=False)
        checkout = _checkout_around(path)
    if checkout:
        folder, git_folder = _repository_of(checkout)
        return Project(_name(folder), folder, cwd, _origin(git_folder) or remote)
    if remote and not present and not root and path == cwd:
        return _removed_checkout(cwd, remote, branch)
    return Project(_name(path), path, cwd, remote)


def normalized(path: str) -> str:
    return os.path.normpath(path.replace("\\", "/"))


def _main_folder(path: str) -> tuple[str, bool]:
    """Undo the worktree layouts of known tools. Returns a folder, and whether it is located."""
    if apart := _KEPT_APART.match(path):
        return apart["folder"], False
    if inside := _INSIDE.fullmatch(path):
        parent = inside["parent"]
        is_repository = _checkout_around(parent) or not os.path.isdir(parent)
        if parent and is_repository and not _is_home(parent) and _name(parent) != "opencode":
            return parent, True
        if inside["rest"] and _name(parent) != "opencode":  # `worktrees/<repository>/<worktree>`
            return path[: inside.end("first")], False
    elif beside := _BESIDE.match(path):
        return beside["parent"], True
    return path, True


def _removed_checkout(cwd: str, remote: str, branch: str) -> Project:
    """Return the project of a folder that is gone, from its repository's URL."""
    name, parts = _name(remote), cwd.split("/")
    for depth in range(len(parts), 0, -1):
        folder = "/".join(parts[:depth])
        if parts[depth - 1].casefold() == name.casefold() and not _is_home(folder):
            return Project(parts[depth - 1], folder, cwd, remote)
    if branch in ("main", "master"):  # a clone under another name, and no worktree
        return Project(_name(cwd), cwd, cwd, remote)
    return Project(name, cwd, cwd, remote, located=False)


def _checkout_around(folder: str) -> str:
    """Return the nearest folder at or above this one that has a `.git`, or "" if none has."""
    # A home folder that is itself a repository of dotfiles owns no project below it.
    stops = ("/", "//", os.path.expanduser("~"))
    while os.path.isabs(folder) and folder not in stops and "\0" not in folder:
        if os.path.exists(os.path.join(folder, ".git")):
            return folder
        folder = os.path.dirname(folder)
    return ""


def _repository_of(checkout: str) -> tuple[str, str]:
    """Return the main folder and the git folder of a checkout, which may be a worktree."""
    git_folder = os.path.join(checkout, ".git")
    if not (pointer := _text_of(git_folder)):  # `.git` is a folder, so this is no worktree
        return checkout, git_folder
    git_folder = os.path.normpath(os.path.join(checkout, pointer.removeprefix("gitdir:").strip()))
    worktrees = os.path.dirname(git_folder)
    if os.path.basename(worktrees) != "worktrees":  # a submodule is a project of its own
        return checkout, git_folder
    common = os.path.dirname(worktrees)
    hidden = os.path.basename(common).startswith(".")
    return os.path.dirname(common) if hidden else common.removesuffix(".git"), common


def _origin(git_folder: str) -> str:
    found = _ORIGIN_URL.search(_text_of(os.path.join(git_folder, "config")))
    return _remote(found[1]) if found else ""


def _remote(url: str) -> str:
    """Reduce a repository's SSH or HTTPS URL to `host/owner/name`, without any credentials."""
    address = _URL_START.sub("", url.strip()).replace(":", "/").replace("\\", "/")
    return address.rstrip("/").removesuffix(".git").rstrip("/")


def _text_of(path: str) -> str:
    """Return the start of a regular file, or "" if there is none to read."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read(65536)
    except OSError:
        return ""


def _is_home(folder: str) -> bool:
    """Return whether a folder is a user's home, on this machine or one that logs came from."""
    return folder == os.path.expanduser("~") or bool(_HOME.fullmatch(folder))


def _name(folder: str) -> str:
    return os.path.basename(folder) or UNKNOWN_AGENT
