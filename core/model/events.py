"""What an orchestrator, `run` or a hook says about a launch: one JSON object a line."""

from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, field

from agentteam.core import limits
from agentteam.core.decoding import decode_json
from agentteam.core.errors import InputError

from .blocks import BlockClass
from .observation import Origin

Name = Annotated[str, Meta(min_length=1, max_length=limits.LABEL_CHARACTERS)]
Id = Annotated[str, Meta(min_length=1, max_length=limits.ID_CHARACTERS)]
Count = Annotated[int, Meta(ge=0, le=limits.TOKENS_PER_OBSERVATION)]
Fingerprint = Annotated[str, Meta(pattern=r"^[0-9a-f]{8}:[0-9a-f]{32}$", max_length=41)]


class _Strict(Struct, kw_only=True, rename="camel", forbid_unknown_fields=True):
    pass


class _Event(_Strict, kw_only=True, tag_field="type"):
    id: Id | int | None = None
    at: Annotated[datetime, Meta(tz=True)] | None = None


class LaunchEvent(_Event, kw_only=True, tag="launch"):
    """A runtime process started. Without `agent`, the project in `cwd` names the Agent."""

    launch: Id
    runtime: Name
    agent: Name | None = None
    cwd: str | None = None
    version: Name | None = None
    model: Name | None = None
    build: Id | None = None
    pid: Annotated[int, Meta(gt=0, lt=1 << 31)] | None = None
    # `collector.processes.birth_of(pid)`. Without it, the collector reads it on arrival.
    pid_birth: Id | None = None
    # The launch's `evidence.caller.log_environment()`, so that its logs are found.
    log_environment: dict[str, str] | None = None

    def __post_init__(self) -> None:
        if self.agent is None and self.cwd is None:
            raise ValueError("`agent` is required")


class ContextEvent(_Event, kw_only=True, tag="context"):
    """A block was put into context. A sender that has measured it gives `size` and `content`."""

    launch: Id
    block: Name
    kind: BlockClass = field(name="class")
    text: str | None = None
    size: Count | None = None
    content: Fingerprint | None = None

    def __post_init__(self) -> None:
        if (self.text is None) == (self.size is None):
            raise ValueError("exactly one of `text` and `size` is required")


class TaskEvent(_Event, kw_only=True, tag="task"):
    """What the operator asked for. A sender that has measured it gives `size` and `content`."""

    launch: Id
    text: str | None = None
    size: Count | None = None
    content: Fingerprint | None = None
    attachments: Count = 0


class Counter(_Strict, kw_only=True):
    scope: Id
    generation: Id | int
    from_zero: bool = False


class UsageEvent(_Event, kw_only=True, tag="usage"):
    """One report of usage. `input` includes cache reads and writes, and `output` reasoning."""

    launch: Id | None = None
    agent: Name | None = None
    runtime: Name | None = None
    invocation: Id | None = None
    origin: Origin = "root"
    exposed: bool | None = None
    model: Name | None = None
    input: Count
    output: Count
    cache_read: Count | None = None
    cache_write: Count | None = None
    cache_write_1h: Count = field(default=0, name="cacheWrite1h")
    tier: Literal["standard", "fast", "flex"] = "standard"
    counter: Counter | None = None

    def __post_init__(self) -> None:
        if self.launch is None and (self.agent is None or self.runtime is None):
            raise ValueError("`launch` is required, or else both `agent` and `runtime`")
        if (self.cache_read or 0) + (self.cache_write or 0) > self.input:
            raise ValueError("`cacheRead` and `cacheWrite` are parts of `input`, yet exceed it")
        if self.cache_write_1h > (self.cache_write or 0):
            raise ValueError("`cacheWrite1h` is a part of `cacheWrite`, yet exceeds it")


class GaugeEvent(_Event, kw_only=True, tag="gauge"):
    """How full the context window is. It is no usage."""

    launch: Id
    used: Count
    size: Count


class CarriedBlock(_Strict, kw_only=True):
    block: Name
    kind: BlockClass | Literal["listed"] = field(name="class")
    size: Count
    content: Fingerprint | None = None
    fresh: bool = False  # put into context for this turn, not carried over from the last


class TieEvent(_Event, kw_only=True, tag="tie"):
    """The launch used this session of its runtime, and ran this turn in it.

    `turn` is Claude Code's prompt id, Codex's root turn id, OpenCode's assistant message id,
    or for Kimi `<agent id>/<turn id>`. `blocks` are those that the runtime's log lacks.
    """

    launch: Id
    session: Id
    turn: Id | None = None
    blocks: Annotated[list[CarriedBlock], Meta(max_length=limits.BLOCKS_PER_CONTEXT)] | None = None


class ExitEvent(_Event, kw_only=True, tag="exit"):
    launch: Id


Event = LaunchEvent | ContextEvent | TaskEvent | UsageEvent | GaugeEvent | TieEvent | ExitEvent

_decoder: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)
_whole_numbers = msgspec.json.Decoder(
    float_hook=lambda text: int(number) if (number := float(text)).is_integer() else number
)


def _decode(line: bytes) -> Event:
    """JSON Schema counts 900.0 as an integer, and a data frame writes counts that way."""
    try:
        return decode_json(_decoder, line)
    except msgspec.ValidationError as error:
        if "got `float`" not in str(error):
            raise
    return _decoder.decode(msgspec.json.encode(decode_json(_whole_numbers, line)))


def decode_events(body: bytes) -> list[tuple[int, Event]]:
    """Each event with its line number. One bad line refuses the whole batch."""
    events: list[tuple[int, Event]] = []
    for number, line in enumerate(body.removeprefix(b"\xef\xbb\xbf").split(b"\n"), 1):
        if not line or line.isspace():
            continue
        if len(events) == limits.EVENT_BATCH:
            raise InputError(f"line {number}: a batch holds at most {limits.EVENT_BATCH:,} events")
        if len(line) > limits.EVENT_LINE_BYTES:
            raise InputError(f"line {number}: longer than {limits.EVENT_LINE_BYTES >> 20} MiB")
        try:
            events.append((number, _decode(line)))
        except ValueError as error:
            raise InputError(f"line {number}: {error}") from None
    return events
