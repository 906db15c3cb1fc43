"""OpenCode: `<XDG_DATA_HOME>/opencode/opencode*.db`, and the JSON files that came before it."""

import os
from collections.abc import Iterator, Mapping

from agentteam.runtimes.logs.adapter import Adapter, Capabilities, DecodeContext, Decoded, Job
from agentteam.runtimes.logs.walk import Signature, Walker

from . import database, files


def _roots(environment: Mapping[str, str]) -> list[str]:
    data = environment.get("XDG_DATA_HOME") or f"{environment['HOME']}/.local/share"
    roots = [f"{data}/opencode"]
    if chosen := environment.get("OPENCODE_DB"):
        roots.append(os.path.join(roots[0], chosen))
    return roots


def _discover(root: str, walker: Walker) -> Iterator[tuple[str, Signature]]:
    """A root is a data folder, or one database."""
    if os.path.isfile(root):
        paths = [root]
    else:
        names = (entry for entry in walker.entries(root) if entry.name.startswith("opencode"))
        paths = [entry.path for entry in names if entry.name.endswith(".db")]
    for path in paths:
        if walker.signature(path):
            yield path, database.signature_of(path)
    yield from files.sessions(root, walker)


def _read(job: Job, ctx: DecodeContext) -> Decoded:
    return files.read(job, ctx) if os.path.isdir(job.path) else database.read(job, ctx)


ADAPTER = Adapter(
    runtime="opencode",
    title="OpenCode",
    revision=1,
    capabilities=(
        Capabilities(
            versions="1.x",
            record="`step-finish` part",
            input_inclusive=False,
            cache_read_subset=False,
            counter="delta",
            scope="call",
            replaced_by="nothing",
            stable_id=True,
            blocks="task, loaded skills and tool output; all under `run` or `setup`",
        ),
        Capabilities(
            versions="2.x",
            record="`session_message` row",
            input_inclusive=False,
            cache_read_subset=False,
            counter="delta",
            scope="call",
            replaced_by="nothing",
            stable_id=True,
            blocks="none",
        ),
    ),
    tested_versions=("1.1.65", "1.3.2", "1.19.5"),
    unlogged="title calls",
    roots=_roots,
    log_folders=("storage/message",),
    discover=_discover,
    read=_read,
)
