"""Gemini CLI: a log per session in `~/.gemini/tmp/<project>/chats`, and sub-agents below it."""

import re
from collections.abc import Iterator

import msgspec
from msgspec import Raw

from agentteam.core.clock import DAY, HOUR
from agentteam.core.decoding import decode_json
from agentteam.runtimes.launch.jsonc_edit import read_setting
from agentteam.runtimes.logs.adapter import Adapter, Capabilities
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.decoder import DecoderFactory
from agentteam.runtimes.logs.document import read_document
from agentteam.runtimes.logs.jobs import Decoded, Job
from agentteam.runtimes.logs.jsonl import read_log
from agentteam.runtimes.logs.walk import Signature, Walker

from .decoder import GeminiDecoder

_UNITS = {"h": HOUR, "d": DAY, "w": 7 * DAY, "m": 30 * DAY}
_fields = msgspec.json.Decoder(dict[str, Raw])
_messages = msgspec.json.Decoder(list[Raw])


def _discover(root: str, walker: Walker) -> Iterator[tuple[str, Signature]]:
    for project in walker.entries(f"{root}/tmp"):
        yield from walker.files(f"{project.path}/chats", (".jsonl", ".json"))


def _split(document: bytes) -> Iterator[bytes]:
    """Cut a session's `.json` file into the lines that its `.jsonl` form would have."""
    header = decode_json(_fields, document)
    messages = _messages.decode(header.pop("messages"))
    yield msgspec.json.encode(header)
    yield from map(bytes, messages)


def read_with(decoder: DecoderFactory, job: Job, ctx: DecodeContext) -> Decoded:
    """Read a log in either format."""
    if job.path.endswith(".json"):
        return read_document(decoder, _split, job, ctx)
    return read_log(decoder, job, ctx)


def _log_lifetime(root: str) -> int | None:
    """Return the `general.sessionRetention` in force."""
    retention = read_setting(f"{root}/settings.json", "general", "sessionRetention")
    chosen = retention if isinstance(retention, dict) else {}
    if chosen.get("enabled") is False:
        return None
    age = re.fullmatch(r"(\d{1,6})([hdwm])", str(chosen.get("maxAge")))
    return int(age[1]) * _UNITS[age[2]] if age else 30 * DAY


_MESSAGE = Capabilities(
    versions="from about 0.39",
    record="`gemini` line",
    input_inclusive=True,
    cache_read_subset=True,
    counter="delta",
    scope="call",
    replaced_by="nothing",
    stable_id=True,
    blocks="project instructions, task, loaded skills and tool output",
    has_cache_write=False,
)
ADAPTER = Adapter(
    revision=1,
    capabilities=(
        _MESSAGE,
        _MESSAGE._replace(
            versions="earlier",
            record="`gemini` message in a `.json` file",
            blocks="task, loaded skills and tool output",
        ),
    ),
    tested_versions=("0.38.2", "0.72.0"),
    unlogged="routing, web search and other side calls, and empty responses that it retries",
    discover=_discover,
    read=lambda job, ctx: read_with(GeminiDecoder, job, ctx),
    log_lifetime=_log_lifetime,
)
