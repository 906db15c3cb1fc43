"""Claude Code: `<config folder>/projects/<project>/<session>.jsonl`, and sub-agents below it."""

import os
from collections.abc import Iterator, Mapping
from functools import partial

from agentteam.runtimes.logs.adapter import Adapter, Capabilities
from agentteam.runtimes.logs.jsonl import read_log
from agentteam.runtimes.logs.walk import Signature, Walker

from .decoder import ClaudeDecoder


def _roots(environment: Mapping[str, str]) -> list[str]:
    if chosen := environment.get("CLAUDE_CONFIG_DIR"):
        return [chosen] if os.path.isdir(chosen) else [part.strip() for part in chosen.split(",")]
    home = environment["HOME"]
    return [f"{home}/.claude", f"{environment.get('XDG_CONFIG_HOME', f'{home}/.config')}/claude"]


def _discover(root: str, walker: Walker) -> Iterator[tuple[str, Signature]]:
    return walker.files(f"{root}/projects", ".jsonl", prune=("memory", "tool-results"))


ADAPTER = Adapter(
    runtime="claude",
    title="Claude Code",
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
    roots=_roots,
    log_folders=("projects",),
    discover=_discover,
    read=partial(read_log, ClaudeDecoder),
)
