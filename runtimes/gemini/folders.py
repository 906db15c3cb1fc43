"""What a log's place under `tmp/<project>/chats` says about its session and its project."""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path

from agentteam.runtimes.logs.fields import ODD_RECORD
from agentteam.runtimes.logs.project import Project, project_of


def parent_session_of(path: str) -> str:
    """Return the id of the session that a sub-agent's log works for, or "" for any other log."""
    folder = Path(path).parent.name
    return "" if folder == "chats" else folder


def own_id_of(path: str, logged: str | None) -> str:
    """Return the id in a log's first line, or the file's name if that line is lost."""
    return logged or Path(path).name


def project_of_log(path: str, project_hash: str) -> Project | None:
    """Return a log's project. The log itself has only the SHA-256 of the project's path."""
    folder = Path(path.rpartition("/chats/")[0])
    with suppress(OSError):
        if root := (folder / ".project_root").read_bytes().decode(errors="replace").strip():
            return project_of(root)
    with suppress(OSError, *ODD_RECORD):
        known = json.loads((folder.parents[1] / "projects.json").read_bytes())["projects"]
        for root, name in known.items():
            if name == folder.name or hashlib.sha256(root.encode()).hexdigest() == project_hash:
                return project_of(root)
    is_hash = re.fullmatch("[0-9a-f]{64}", folder.name)  # as in releases before 0.29
    return None if is_hash else Project(folder.name, located=False)
