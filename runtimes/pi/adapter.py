"""pi: one JSON Lines file for each session, under `<PI_CODING_AGENT_DIR>/sessions`."""

import os
from collections.abc import Iterator
from functools import partial

from agentteam.runtimes.logs.adapter import Adapter, Capabilities
from agentteam.runtimes.logs.jsonl import read_log
from agentteam.runtimes.logs.walk import Signature, Walker

from .decoder import PiDecoder

_FILES_OF_A_HOME = ("sessions", "settings.json", "auth.json")


def _discover(root: str, walker: Walker) -> Iterator[tuple[str, Signature]]:
    """Yield the logs under a root, which is pi's home or a folder of sessions."""
    if not any(os.path.exists(os.path.join(root, name)) for name in _FILES_OF_A_HOME):
        yield from walker.files(root, ".jsonl")
        return
    yield from walker.files(os.path.join(root, "sessions"), ".jsonl")
    for entry in walker.entries(root):  # 0.30.0 wrote its sessions here; their names are times
        is_session = entry.name.endswith(".jsonl") and entry.name[0].isdigit()
        if is_session and (signature := walker.signature(entry.path)):
            yield entry.path, signature


ADAPTER = Adapter(
    revision=1,
    capabilities=(
        Capabilities(
            versions="session formats 1 to 3",
            record="`usage` of an entry",
            input_inclusive=False,
            cache_read_subset=False,
            counter="delta",
            scope="call",
            replaced_by="nothing",
            stable_id=True,
            blocks="all from 0.86; before that, task, loaded skills and tool output",
        ),
    ),
    tested_versions=("1", "3"),  # its log names the session format, not the release
    unlogged="a call that is killed",
    discover=_discover,
    read=partial(read_log, PiDecoder),
)
