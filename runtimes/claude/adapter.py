"""Claude Code: `<config folder>/projects/<project>/<session>.jsonl`, and sub-agents below it."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec

from agentteam.core.clock import DAY
from agentteam.runtimes.logs.adapter import Adapter, Capabilities
from agentteam.runtimes.logs.jsonl import read_log
from agentteam.runtimes.logs.walk import Signature, Walker

from .decoder import ClaudeDecoder
from .spec import DESKTOP_SESSIONS


class _Settings(msgspec.Struct, rename="camel"):
    cleanup_period_days: Annotated[float, msgspec.Meta(ge=0, le=1e9)] = 30


def _discover(root: str, walker: Walker) -> Iterator[tuple[str, Signature]]:
    is_desktop = os.path.basename(root) in DESKTOP_SESSIONS
    for home in _desktop_homes(root, walker) if is_desktop else [root]:
        yield from walker.files(f"{home}/projects", ".jsonl", prune=("memory", "tool-results"))


def _desktop_homes(folder: str, walker: Walker, depth: int = 0) -> Iterator[str]:
    """Yield the config folder of each of the desktop app's sessions.

    A session's folder is `<account>/<organization>/local_<id>`, or one level further down. The
    `audit.jsonl` in it repeats the session's calls, and is not read.
    """
    for entry in walker.entries(folder):
        if not entry.is_dir() or entry.name == "skills-plugin":
            continue
        if entry.name.startswith("local_") or os.path.isdir(f"{entry.path}/.claude"):
            yield f"{entry.path}/.claude"
        elif depth < 3:
            yield from _desktop_homes(entry.path, walker, depth + 1)


def _log_lifetime(root: str) -> int | None:
    """Return the `cleanupPeriodDays` in force. The desktop app keeps its sessions."""
    if os.path.basename(root) in DESKTOP_SESSIONS:
        return None
    try:
        settings = msgspec.json.decode(Path(root, "settings.json").read_bytes(), type=_Settings)
    except (OSError, ValueError):
        settings = _Settings()
    return int(settings.cleanup_period_days * DAY)


ADAPTER = Adapter(
    revision=1,
    capabilities=(
        Capabilities(
            versions="1.x, 2.x",
            record="`assistant` line",
            input_inclusive=False,
            cache_read_subset=False,
            counter="delta",
            scope="call",
            replaced_by="a later line of the same response",
            stable_id=True,
            blocks="all, where the log has `api-request-shape` lines; else task and tool output",
        ),
        Capabilities(
            versions="2.1.358",
            record="`cost-state` line",
            input_inclusive=False,
            cache_read_subset=False,
            counter="cumulative",
            scope="session and model",
            replaced_by="a new `startTime`",
            stable_id=False,
            blocks="none",
        ),
    ),
    tested_versions=("2.1.358",),
    unlogged=None,
    discover=_discover,
    read=partial(read_log, ClaudeDecoder),
    log_lifetime=_log_lifetime,
)
