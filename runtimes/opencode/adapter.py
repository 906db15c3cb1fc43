"""OpenCode: `<XDG_DATA_HOME>/opencode/opencode*.db`, and the JSON files that came before it."""

import os
from collections.abc import Iterator

from agentteam.runtimes.logs.adapter import Adapter, Capabilities
from agentteam.runtimes.logs.database import signature_of
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.jobs import Decoded, Job
from agentteam.runtimes.logs.walk import Signature, Walker

from . import database, files


def _discover(root: str, walker: Walker) -> Iterator[tuple[str, Signature]]:
    """Yield the stores under a root, which is a data folder or one database."""
    if os.path.isfile(root):
        paths = [root]
    else:
        names = (entry for entry in walker.entries(root) if entry.name.startswith("opencode"))
        paths = [entry.path for entry in names if entry.name.endswith(".db")]
    for path in paths:
        if walker.signature(path):
            yield path, signature_of(path)
    yield from files.sessions(root, walker)


def _read(job: Job, ctx: DecodeContext) -> Decoded:
    return files.read(job, ctx) if os.path.isdir(job.path) else database.read(job, ctx)


ADAPTER = Adapter(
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
    discover=_discover,
    read=_read,
    sharding=database.SHARDING,
)
