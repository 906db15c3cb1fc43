"""Qwen Code: `~/.qwen/projects/<folder>/chats/<session>.jsonl`, and `usage_record.jsonl`.

Sub-agents' logs and `usage/token-usage-*.jsonl` only repeat those calls, so they are not counted.
"""

import os
from collections.abc import Iterator

from agentteam.runtimes.logs.adapter import Adapter, Capabilities
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.jobs import Decoded, Job
from agentteam.runtimes.logs.jsonl import read_log
from agentteam.runtimes.logs.walk import Signature, Walker

from . import exit_totals
from .decoder import QwenDecoder


def _discover(root: str, walker: Walker) -> Iterator[tuple[str, Signature]]:
    logged = 0
    for project in walker.entries(f"{root}/projects"):
        for path, signature in walker.files(f"{project.path}/chats", ".jsonl"):
            if not path.endswith(".ledger.jsonl"):
                logged += signature[1]
                yield path, signature
    if totals := walker.signature(path := f"{root}/{exit_totals.FILE}"):
        # Its records are proved by the logs, so it counts as changed whenever they have.
        yield path, (totals[0] ^ logged, *totals[1:])


def _read(job: Job, ctx: DecodeContext) -> Decoded:
    if os.path.basename(job.path) == exit_totals.FILE:
        return exit_totals.read_exit_totals(job, ctx)
    return read_log(QwenDecoder, job, ctx)


ADAPTER = Adapter(
    revision=1,
    capabilities=(
        Capabilities(
            versions="from about 0.4",
            record="`api_response` event",
            input_inclusive=True,
            cache_read_subset=True,
            counter="delta",
            scope="call",
            replaced_by="nothing",
            stable_id=True,
            blocks="task, loaded skills and tool output",
            has_cache_write=False,
        ),
        Capabilities(
            versions="0.24.4",
            record="`usage_record.jsonl` line",
            input_inclusive=True,
            cache_read_subset=True,
            counter="cumulative",
            scope="launch and model, with what it resumed",
            replaced_by="a new `startTime`",
            stable_id=False,
            blocks="none",
            has_cache_write=False,
        ),
    ),
    tested_versions=("0.12.0", "0.24.4"),
    unlogged="the last call and the side calls of a launch that is killed",
    discover=_discover,
    read=_read,
)
