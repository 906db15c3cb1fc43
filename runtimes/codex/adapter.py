"""Codex: `<CODEX_HOME>/sessions/Y/M/D/rollout-*.jsonl`, also archived or compressed."""

from collections.abc import Iterator
from functools import partial

from agentteam.runtimes.logs.adapter import Adapter, Capabilities
from agentteam.runtimes.logs.jsonl import read_log
from agentteam.runtimes.logs.walk import Signature, Walker

from .decoder import CodexDecoder
from .spec import SPEC


def _discover(root: str, walker: Walker) -> Iterator[tuple[str, Signature]]:
    for folder in SPEC.log_folders:
        yield from walker.files(f"{root}/{folder}", (".jsonl", ".jsonl.zst"))


ADAPTER = Adapter(
    revision=1,
    capabilities=(
        Capabilities(
            versions="from about 0.151",
            record="`token_usage_record`",
            input_inclusive=True,
            cache_read_subset=True,
            counter="delta",
            scope="call",
            replaced_by="nothing",
            stable_id=True,
            blocks="all, except tool definitions for models that do not log them",
        ),
        Capabilities(
            versions="earlier",
            record="`token_count` event",
            input_inclusive=True,
            cache_read_subset=True,
            counter="cumulative",
            scope="thread",
            replaced_by="a total equal to its last call",
            stable_id=False,
            blocks="sizes, but no exposure",
        ),
    ),
    tested_versions=("0.177.4",),
    unlogged="title calls, and calls that are cut or killed",
    discover=_discover,
    read=partial(read_log, CodexDecoder),
)
