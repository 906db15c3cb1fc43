"""What the path of a Claude Code log says: whose calls it holds, and where its session began."""

import re

from agentteam.core.model.observation import Origin
from agentteam.runtimes.logs.project import Project, normalized, project_of

from .spec import DESKTOP_SESSIONS

_SIDE_FILES: dict[str, Origin] = {
    "agent-acompact": "compaction",
    "agent-aprompt_suggestion": "background",
    "agent-": "subagent",
}
_NOT_IN_FOLDER_NAMES = re.compile(r"[^A-Za-z0-9]")
# Each Cowork session runs in a sandbox folder with a random name, which is no project.
_COWORK = Project("cowork", "Claude Desktop (Cowork)")


def origin_of_log(path: str) -> Origin:
    if not (name := path.rpartition("/")[2]).startswith("agent-"):
        return "root"
    return next((origin for start, origin in _SIDE_FILES.items() if name.startswith(start)))


def start_folder_name(path: str) -> str:
    """Return the log's folder under `projects/`: the session's first folder, with "-" for "/"."""
    return path.rpartition("/projects/")[2].partition("/")[0]


def project_of_log(path: str, cwd: str) -> Project:
    """Return the project of the folder that the session began in.

    `cwd` is that of the log's first line. In a sub-agent's log, or after a resume, it can be a
    folder further down.
    """
    in_sandbox = cwd.startswith("/sessions/") or "/local_" in cwd
    if in_sandbox and any(f"/{folder}/" in path for folder in DESKTOP_SESSIONS):
        return _COWORK
    start, cwd = start_folder_name(path), normalized(cwd)
    above = cwd[: len(start)]
    if cwd[len(start) : len(start) + 1] == "/" and _NOT_IN_FOLDER_NAMES.sub("-", above) == start:
        cwd = above
    return project_of(cwd)
