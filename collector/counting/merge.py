"""Decides whether two observations are one call, and merges them. Their order does not matter."""

from msgspec.structs import replace

from agentteam.core.model import quality
from agentteam.core.model.observation import (
    COLLECTOR_FLAGS,
    COPY,
    MAY_REPLAY,
    PLACE_FLAGS,
    SENT,
    VOID,
    Observation,
)


def is_same_call(known: Observation, other: Observation) -> bool:
    """Whether two observations that share a key report the same call."""
    if known.variant == other.variant or not (known.variant and other.variant):
        return True
    flags = known.flags | other.flags
    return (
        bool(flags & MAY_REPLAY)
        and (known.input, known.cache_read) == (other.input, other.cache_read)
        and (known.output == other.output or not flags & SENT)
    )


def merged(known: Observation, other: Observation) -> Observation:
    """Combine two reports of a call: the fullest numbers, in the original's session and time.

    Where the two are equally good, `known` wins.
    """
    fullness, others_fullness = _fullness(known), _fullness(other)
    originality, others_originality = _originality(known), _originality(other)
    fullest, less_full = (other, known) if others_fullness > fullness else (known, other)
    original, copy = (other, known) if others_originality > originality else (known, other)
    flags = fullest.flags & ~PLACE_FLAGS | known.flags & COLLECTOR_FLAGS
    flags |= original.flags & PLACE_FLAGS | other.flags & VOID
    if known.input != other.input and _is_final(known) and _is_final(other):
        flags |= quality.CONFLICT
    if "none" not in (known.kind, other.kind):
        flags |= (known.flags | other.flags) & quality.REUSED_ID
    alike = originality[:3] == others_originality[:3] and copy.session == original.session
    # A later line can show that a call was a compaction, and which model it went to.
    # A compaction's own log can also replay the calls before it, which stay what they were.
    is_replay = copy.flags & ~original.flags & MAY_REPLAY
    richer = original if is_replay and original.model else max(original, copy, key=_informativeness)
    # A stream that began on one model can end on its fallback.
    fell_back = bool(original.flags & ~fullest.flags & quality.NOT_FINAL)
    return replace(
        fullest,
        key=known.key,
        variant=original.variant,
        at=original.at,
        agent=original.agent,
        session=original.session,
        turn=original.turn or (copy.turn if alike else 0),
        origin="compaction" if richer.origin == "compaction" and not is_replay else original.origin,
        flags=flags,
        model=(fell_back and fullest.model) or richer.model,
        detail=original.detail or (copy.detail if alike else None),
        named=known.named,
        placement=known.placement,
        miss=known.miss,
        revision=other.revision,
        provider=richer.provider or known.provider or other.provider,
        region=fullest.region or less_full.region,
        web_searches=max(known.web_searches, other.web_searches),
        logged_nano_usd=_logged_cost(fullest, less_full if fullness == others_fullness else None),
        project=original.project or (copy.project if copy.agent == original.agent else 0),
    )


def _logged_cost(fullest: Observation, equal: Observation | None) -> int | None:
    """The stored cost of `fullest`, or of a report with equal counts. A fork's may store 0."""
    if equal is None or equal.logged_nano_usd is None:
        return fullest.logged_nano_usd
    return max(fullest.logged_nano_usd or 0, equal.logged_nano_usd)


def _is_final(observation: Observation) -> bool:
    return observation.kind != "none" and not observation.flags & quality.NOT_FINAL


def _informativeness(call: Observation) -> tuple[bool, bool]:
    return call.origin == "compaction", bool(call.model)


def _fullness(call: Observation) -> tuple[bool, bool, int, int]:
    return call.kind != "none", not call.flags & quality.NOT_FINAL, call.input, call.output


def _originality(call: Observation) -> tuple[bool, bool, bool, bool, int]:
    return (
        call.kind != "none",
        not call.flags & COPY,
        not call.flags & MAY_REPLAY,
        not call.flags & quality.BAD_TIME,
        # An event that is sent again may be given a new time; the first to arrive keeps the call.
        0 if call.flags & SENT else -call.at,
    )
