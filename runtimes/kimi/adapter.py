"""Kimi: a `wire.jsonl` per agent under `<KIMI_CODE_HOME>/sessions`, and the older `~/.kimi`."""

from collections.abc import Iterator
from functools import partial

from agentteam.runtimes.logs.adapter import Adapter, Capabilities
from agentteam.runtimes.logs.jsonl import read_log
from agentteam.runtimes.logs.walk import Signature, Walker

from .decoder import KimiDecoder


def _discover(root: str, walker: Walker) -> Iterator[tuple[str, Signature]]:
    return walker.files(f"{root}/sessions", "wire.jsonl")


ADAPTER = Adapter(
    revision=1,
    capabilities=(
        Capabilities(
            versions="Kimi Code, wire protocol 1.x",
            record="`usage.record`",
            input_inclusive=False,
            cache_read_subset=False,
            counter="delta",
            scope="call",
            replaced_by="nothing",
            stable_id=True,
            blocks="all",
        ),
        Capabilities(
            versions="the Python kimi-cli",
            record="`StatusUpdate`",
            input_inclusive=False,
            cache_read_subset=False,
            counter="delta",
            scope="call",
            replaced_by="nothing",
            stable_id=True,
            blocks="none",
        ),
    ),
    tested_versions=("1.5",),  # its log names the wire protocol, not the release
    unlogged="a stream that is cut and retried",
    discover=_discover,
    read=partial(read_log, KimiDecoder),
)
