"""Tallies: the sums that are kept for each session, from which findings are made."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct


class Key(NamedTuple):
    """What a tally is about, within its kind of finding."""

    subject: str = ""  # a part's id, or another of a few values that the kind defines
    name: str = ""  # the user's file, command, model or sub-agent type


class Tally(Struct, gc=False):
    """A measured cost, and what one change would have saved of it."""

    usd: float = 0.0
    saving: float = 0.0  # negative if the change would have cost more
    tokens: int = 0  # of input, counted once for each call
    count: int = 0  # of whatever the kind counts: calls, misses or results
    largest: int = 0  # the most tokens in any one of those

    def add(self, other: "Tally") -> None:
        self.usd += other.usd
        self.saving += other.saving
        self.tokens += other.tokens
        self.count += other.count
        if other.largest > self.largest:
            self.largest = other.largest

    @property
    def mean_tokens(self) -> float:
        return self.tokens / self.count


Tallies = dict[Key, Tally]
Measured = Iterator[tuple[Key, Tally]]


def add_tallies(tallies: Tallies, more: Iterable[tuple[Key, Tally]]) -> None:
    """Add tallies to those with the same keys. `more` is left as it is, since it may be cached."""
    for key, tally in more:
        if (known := tallies.get(key)) is None:
            known = tallies[key] = Tally()
        known.add(tally)


def total_of(tallies: Tallies) -> Tally:
    total = Tally()
    for tally in tallies.values():
        total.add(tally)
    return total


def dearest_first(tallies: Tallies) -> list[tuple[Key, Tally]]:
    return sorted(tallies.items(), key=lambda pair: (-pair[1].usd, -pair[1].tokens, pair[0]))


def by_subject(tallies: Tallies) -> dict[str, Tallies]:
    groups: dict[str, Tallies] = {}
    for key, tally in tallies.items():
        groups.setdefault(key.subject, {})[key] = tally
    return groups


def with_fewer_names(tallies: Tallies, most: int) -> Tallies:
    """Keep the names of the dearest tallies. The others are summed under their subjects."""
    if len(tallies) <= most:
        return tallies
    ranked = dearest_first(tallies)
    kept = dict(ranked[:most])
    add_tallies(kept, ((Key(key.subject), tally) for key, tally in ranked[most:]))
    return kept
