"""Copilot CLI: an `events.jsonl` for each session, and the rows of `session-store.db`."""

import os
from collections.abc import Iterator

from agentteam.runtimes.logs.adapter import Adapter, Capabilities
from agentteam.runtimes.logs.database import signature_of
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.jobs import Decoded, Job
from agentteam.runtimes.logs.jsonl import read_log
from agentteam.runtimes.logs.walk import Signature, Walker

from . import database
from .decoder import CopilotDecoder
from .paths import DATABASE, EVENTS, SESSIONS


def _discover(root: str, walker: Walker) -> Iterator[tuple[str, Signature]]:
    for entry in walker.entries(os.path.join(root, SESSIONS)):
        # Early releases had a file for each session, and no folder.
        path = entry.path if entry.name.endswith(".jsonl") else f"{entry.path}/{EVENTS}"
        if signature := walker.signature(path):
            yield path, signature
    if walker.signature(store := os.path.join(root, DATABASE)):
        yield store, signature_of(store)


def _read(job: Job, ctx: DecodeContext) -> Decoded:
    if job.path.endswith(DATABASE):
        return database.read(job, ctx)
    return read_log(CopilotDecoder, job, ctx)


_RECORD = Capabilities(
    versions="1.0.102",
    record="`session.usage_record`",
    input_inclusive=True,
    cache_read_subset=True,
    counter="delta",
    scope="call",
    replaced_by="nothing",
    stable_id=True,
    blocks="all, except tool definitions",
)
_TOTAL = _RECORD._replace(stable_id=False, blocks="none")

ADAPTER = Adapter(
    revision=1,
    capabilities=(
        _RECORD,
        _RECORD._replace(versions="from 1.0.70", record="`assistant_usage_events` row"),
        _TOTAL._replace(
            versions="from 1.0.70",
            record="`session.shutdown`, of the session",
            counter="cumulative",
            scope="session and model",
            replaced_by="a rewind",
        ),
        _TOTAL._replace(
            versions="0.0.422 to 1.0.60",
            record="`session.shutdown`, of one launch",
            scope="launch and model",
        ),
    ),
    tested_versions=("1.0.40", "1.0.60", "1.0.70", "1.0.83", "1.0.102"),
    unlogged="a stream that is cut and retried",
    discover=_discover,
    read=_read,
)
