"""What an orchestrator, `run` or a hook says about a launch: one JSON object a line.

The events are slotted dataclasses that pydantic validates. They take a third less time to make
and read than `BaseModel`s do, and a batch holds up to 200,000.
"""

import json
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, Field, TypeAdapter, ValidationError

from agentteam.core import limits
from agentteam.core.errors import FieldError, InputError
from agentteam.core.validation import Problem, Strict, first_problem

from .blocks import BlockClass
from .observation import Origin

Name = Annotated[str, Field(min_length=1, max_length=limits.LABEL_CHARACTERS)]
Id = Annotated[str, Field(min_length=1, max_length=limits.ID_CHARACTERS)]
IdOrNumber = Id | int
Count = Annotated[int, Field(ge=0, le=limits.TOKENS_PER_OBSERVATION)]
Fingerprint = Annotated[str, Field(pattern=r"^[0-9a-f]{8}:[0-9a-f]{32}$", max_length=41)]
# The product's own senders say this of a `size`. A size without it is the sender's own measure.
Estimator = Literal["character-classes@1"]


@dataclass(slots=True, kw_only=True)
class _Event(Strict):
    id: IdOrNumber | None = None
    at: AwareDatetime | None = None


@dataclass(slots=True, kw_only=True)
class LaunchEvent(_Event):
    """A runtime process started. Without `agent`, the project in `cwd` names the Agent."""

    type: Literal["launch"]
    launch: Id
    runtime: Name
    agent: Name | None = None
    cwd: str | None = None
    version: Name | None = None
    model: Name | None = None
    build: Id | None = None
    pid: Annotated[int, Field(gt=0, lt=1 << 31)] | None = None
    # `core.processes.birth_of(pid)`. Without it, the collector reads it on arrival.
    pid_birth: Id | None = None
    # The launch's `runtimes.environment.log_environment()`, so that its logs are found.
    log_environment: dict[str, str] | None = None

    def __post_init__(self) -> None:
        if self.agent is None and self.cwd is None:
            raise FieldError("agent", "is required")


@dataclass(slots=True, kw_only=True)
class ContextEvent(_Event):
    """A block was put into context. A sender that has measured it gives `size` and `content`."""

    type: Literal["context"]
    launch: Id
    block: Name
    kind: Annotated[BlockClass, Field(alias="class")]
    text: str | None = None
    size: Count | None = None
    estimator: Estimator | None = None
    content: Fingerprint | None = None

    def __post_init__(self) -> None:
        if (self.text is None) == (self.size is None):
            raise FieldError("text", "or else `size` is required, and not both")


@dataclass(slots=True, kw_only=True)
class TaskEvent(_Event):
    """What the operator asked for. A sender that has measured it gives `size` and `content`."""

    type: Literal["task"]
    launch: Id
    text: str | None = None
    size: Count | None = None
    estimator: Estimator | None = None
    content: Fingerprint | None = None
    attachments: Count = 0


@dataclass(slots=True, kw_only=True)
class Counter(Strict):
    """Marks a usage event's figures as readings of a cumulative counter."""

    scope: Id
    generation: IdOrNumber
    from_zero: bool = False


@dataclass(slots=True, kw_only=True)
class UsageEvent(_Event):
    """One report of usage. `input` includes cache reads and writes, and `output` reasoning."""

    type: Literal["usage"]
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
    cache_write_1h: Annotated[Count, Field(alias="cacheWrite1h")] = 0
    tier: Literal["standard", "fast", "flex"] = "standard"
    counter: Counter | None = None

    def __post_init__(self) -> None:
        if self.launch is None and (self.agent is None or self.runtime is None):
            raise FieldError("launch", "is required, or else both `agent` and `runtime`")
        if (self.cache_read or 0) + (self.cache_write or 0) > self.input:
            raise FieldError("cacheRead", "and `cacheWrite` are parts of `input`, yet exceed it")
        if self.cache_write_1h > (self.cache_write or 0):
            raise FieldError("cacheWrite1h", "is a part of `cacheWrite`, yet exceeds it")


@dataclass(slots=True, kw_only=True)
class GaugeEvent(_Event):
    """How full the context window is. It is no usage."""

    type: Literal["gauge"]
    launch: Id
    used: Count
    size: Count


@dataclass(slots=True, kw_only=True)
class CarriedBlock(Strict):
    """A block that was in context for a turn, and that the runtime's log does not show."""

    block: Name
    kind: Annotated[Literal[BlockClass, "listed"], Field(alias="class")]
    size: Count
    estimator: Estimator | None = None
    content: Fingerprint | None = None
    fresh: bool = False  # put into context for this turn, not carried over from the last


@dataclass(slots=True, kw_only=True)
class TieEvent(_Event):
    """The launch used this session of its runtime, and ran this turn in it.

    `turn` is Claude Code's prompt id, Codex's root turn id, OpenCode's assistant message id,
    or for Kimi `<agent id>/<turn id>`. `blocks` are those that the runtime's log lacks.
    """

    type: Literal["tie"]
    launch: Id
    session: Id
    turn: Id | None = None
    blocks: Annotated[list[CarriedBlock], Field(max_length=limits.BLOCKS_PER_CONTEXT)] | None = None


@dataclass(slots=True, kw_only=True)
class ControlsEvent(_Event):
    """What `run` found at the launch, for `compare`. A fingerprint that is absent is unknown."""

    type: Literal["controls"]
    launch: Id
    workspace: Fingerprint | None = None
    workspace_without_imports: Fingerprint | None = None  # less what instruction files import
    tools: Fingerprint | None = None

    def facts(self) -> dict[str, str]:
        """The fingerprints that are known, by the names that they are stored under."""
        names = "workspace", "workspace_without_imports", "tools"
        return {name: value for name in names if (value := getattr(self, name))}


@dataclass(slots=True, kw_only=True)
class ExitEvent(_Event):
    """The runtime process ended."""

    type: Literal["exit"]
    launch: Id


Event = (
    LaunchEvent
    | ContextEvent
    | TaskEvent
    | UsageEvent
    | GaugeEvent
    | TieEvent
    | ControlsEvent
    | ExitEvent
)


@cache
def event_adapter() -> TypeAdapter[Event]:
    """The validator of one event. It is built on first use, since most daemons get no events."""
    return TypeAdapter(Annotated[Event, Field(discriminator="type")])


def decode_events(body: bytes) -> list[tuple[int, Event]]:
    """Decode a batch into its events, each with its line number. One bad line refuses them all."""
    events: list[tuple[int, Event]] = []
    for number, line in enumerate(body.removeprefix(b"\xef\xbb\xbf").split(b"\n"), 1):
        if not line or line.isspace():
            continue
        if len(events) == limits.EVENT_BATCH:
            raise InputError(f"line {number}: a batch holds at most {limits.EVENT_BATCH:,} events")
        if len(line) > limits.EVENT_LINE_BYTES:
            raise InputError(f"line {number}: longer than {limits.EVENT_LINE_BYTES >> 20} MiB")
        try:
            events.append((number, decode_event(line)))
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    return events


def decode_event(line: bytes) -> Event:
    """Decode one event. Raises InputError, which names the field and never quotes a value."""
    validate = event_adapter().validator.validate_json
    try:
        event: Event = validate(line)
    except ValidationError:
        try:
            event = validate(_normalized(line))
        except ValidationError as error:
            raise InputError(_problem(error).sentence("an event")) from None
    return event


def _normalized(line: bytes) -> bytes:
    """Write a line's JSON again, without the two harmless things that strict validation refuses.

    A data frame writes counts as 900.0, which JSON Schema counts as an integer. JavaScript cuts
    text in the middle of an emoji, and that half of a surrogate pair becomes `?`.
    """
    try:
        value = json.loads(line.decode("utf-8-sig", "replace"), parse_float=_int_if_whole)
        return json.dumps(value, ensure_ascii=False).encode("utf-8", "replace")
    except json.JSONDecodeError as error:
        raise InputError(
            f"not one JSON value in UTF-8: {error.msg}, column {error.colno}. "
            "Each line should hold one whole event"
        ) from None
    except (RecursionError, ValueError):
        raise InputError("nested too deeply, or holds a number that is too long") from None


def _int_if_whole(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


def _problem(error: ValidationError) -> Problem:
    """What is wrong with an event, without the names that pydantic gives to members of unions."""
    details: Any = error.errors(include_url=False, include_input=False)[0]
    if details["type"] == "union_tag_not_found":
        return Problem(("type",), "is required")
    if details["type"] == "union_tag_invalid":  # pydantic's message would quote the value
        return Problem(("type",), f"should be one of {details['ctx']['expected_tags']}")
    problem = first_problem(error)
    location = problem.location[1:]  # the first step is the event's type
    if location[-2:-1] in (("id",), ("generation",)):
        phrase = f"should be a whole number, or 1 to {limits.ID_CHARACTERS} characters"
        return Problem(location[:-1], phrase)
    return Problem(location, problem.phrase)
