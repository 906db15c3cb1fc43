"""Compares the calls that are stored for a session with a new reading of its logs.

These rules touch no database and no file.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from agentteam.core.model import quality
from agentteam.core.model.observation import (
    COPY,
    INHERITED,
    MAY_REPLAY,
    OVERFLOW_FLAGS,
    SHADOWED,
    Observation,
)

_Trait = Callable[[Observation], Hashable]
# A call whose key has changed is still known by its record's time. The strictest test comes first.
_TRAITS: tuple[_Trait, ...] = (
    lambda call: (call.at, call.origin, call.input, call.output),
    lambda call: (call.at, call.input),
    lambda call: (call.at, call.origin),
)


class Comparison(NamedTuple):
    """A session's calls, sorted by which reading has them."""

    pairs: list[tuple[Observation, Observation]]  # as stored, and as read now
    dropped: list[Observation]  # only stored: counted in error, or from a log that is gone
    added: list[Observation]  # only read now


def compare(
    stored: Iterable[Observation], reread: Iterable[Observation], is_taken: Callable[[int], bool]
) -> Comparison:
    """Pair stored calls with the calls that were read now: by key, and failing that by time.

    `is_taken` says whether any stored call has a key, in this session or in another.
    """
    added = {call.key: call for call in reread}
    pairs, dropped = [], []
    for old in stored:
        if new := added.pop(old.key, None):
            pairs.append((old, new))
        else:
            dropped.append(old)
    for trait in _TRAITS:
        candidates = defaultdict(list)
        for new in added.values() if dropped else ():
            if new.kind != "none" and not is_taken(new.key):
                candidates[trait(new)].append(new)
        unpaired, dropped = dropped, []
        for old in unpaired:
            if old.kind != "none" and (alike := candidates.get(trait(old))):
                pairs.append((old, added.pop(alike.pop(0).key)))
            else:
                dropped.append(old)
    return Comparison(pairs, dropped, list(added.values()))


def is_lesser_report(old: Observation, new: Observation) -> bool:
    """Whether only a copy or an early line of a call is left, where its last line was counted."""
    gained = new.flags & ~old.flags
    is_early = gained & (MAY_REPLAY | quality.NOT_FINAL) and new.output < old.output
    return old.kind != "none" and bool(new.kind == "none" or gained & COPY or is_early)


def corrected(old: Observation, new: Observation) -> Observation:
    """The call as it is read now, with what its log cannot say: its launch, and who counted it."""
    return replace(
        new,
        flags=new.flags | old.flags & (SHADOWED | INHERITED | OVERFLOW_FLAGS),
        named=old.named,
        placement=old.placement,
        miss=old.miss,
        detail=new.detail or old.detail,
    )


def with_launches(added: list[Observation], stored: Iterable[Observation]) -> list[Observation]:
    """Give newly found calls the launch of their turn's other calls, as its tie may be gone."""
    by_turn = {old.turn: old for old in stored if old.turn and old.named}
    return [
        replace(new, named=peer.named, flags=new.flags | peer.flags & SHADOWED)
        if (peer := by_turn.get(new.turn))
        else new
        for new in added
    ]
