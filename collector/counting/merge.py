"""When two observations are one call, and what that call then is, in whichever order they come."""

from msgspec.structs import replace

from agentteam.core.model import quality
from agentteam.core.model.observation import (
    COPY,
    INHERITED,
    MAY_REPLAY,
    REPLAYED,
    SENT,
    SHADOWED,
    VOID,
    Observation,
)

# These are the collector's findings, not the log's, so reading a line again keeps them.
_FINDINGS = (
    VOID
    | REPLAYED
    | SHADOWED
    | INHERITED
    | quality.CONFLICT
    | quality.AGENT_OVERFLOW
    | quality.MODEL_OVERFLOW
)


def is_same_call(known: Observation, other: Observation) -> bool:
    """For two observations under one key."""
    if known.variant == other.variant or not (known.variant and other.variant):
        return True
    flags = known.flags | other.flags
    return (
        bool(flags & MAY_REPLAY)
        and (known.input, known.cache_read) == (other.input, other.cache_read)
        and (known.output == other.output or not flags & SENT)
    )


def merged(known: Observation, other: Observation) -> Observation:
    """The fullest numbers, at the place of the original. A tie leaves things as they were."""
    numbers = max(known, other, key=_fullness)
    place = max(known, other, key=_originality)
    loser = other if place is known else known
    flags = numbers.flags & ~(COPY | MAY_REPLAY | quality.BAD_TIME) | known.flags & _FINDINGS
    flags |= place.flags & (COPY | MAY_REPLAY | quality.BAD_TIME) | other.flags & VOID
    if _is_final(known) and _is_final(other) and known.input != other.input:
        flags |= quality.CONFLICT
    if "none" not in (known.kind, other.kind):
        flags |= (known.flags | other.flags) & quality.REUSED_ID
    alike = _originality(loser)[:3] == _originality(place)[:3] and loser.session == place.session
    # A later line can show that a call was a compaction, and which model it went to.
    told = max(place, loser, key=lambda each: (each.origin == "compaction", bool(each.model)))
    return replace(
        numbers,
        key=known.key,
        variant=place.variant,
        at=place.at,
        agent=place.agent,
        session=place.session,
        turn=place.turn or (loser.turn if alike else 0),
        origin=told.origin if told.origin == "compaction" else place.origin,
        flags=flags,
        model=told.model,
        detail=place.detail or (loser.detail if alike else None),
        named=known.named,
        placement=known.placement,
    )


def _is_final(observation: Observation) -> bool:
    return observation.kind != "none" and not observation.flags & quality.UNFINISHED


def _fullness(each: Observation) -> tuple[bool, bool, int, int]:
    return each.kind != "none", not each.flags & quality.UNFINISHED, each.input, each.output


def _originality(each: Observation) -> tuple[bool, bool, bool, bool, int]:
    return (
        each.kind != "none",
        not each.flags & COPY,
        not each.flags & MAY_REPLAY,
        not each.flags & quality.BAD_TIME,
        # An event that is sent again may be stamped anew; the first to arrive keeps the call.
        0 if each.flags & SENT else -each.at,
    )
