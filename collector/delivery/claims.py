"""Recognizing that another writer counts the same calls, with no id of a call or a session.

A writer publishes a claim for each stretch of consecutive calls that it counts: when the stretch
begins and ends, how many calls it has, and marks made from their sizes. Two calls are the same if
they have the same millisecond and the same mark. Nothing here touches the state or the network.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby, islice
from operator import attrgetter

from agentteam.collector.state.ceded import Claim
from agentteam.core.clock import BUCKET
from agentteam.core.model.observation import SENT, Observation
from agentteam.tsdb.schema import UsageLabels, UsageSample

_MARKS = 10**12  # a stored value stays under this
_MOST_TRIES = 2000


@dataclass(eq=False, slots=True)
class Call:
    """One counted call. With no observation, it is all that a runtime's bucket inherited."""

    offset: int
    mark: int
    runtime: str
    observation: Observation | None = None


_Position = tuple[list[Call], int]  # a chain, and an index in it


def mark_of(input: int, output: int) -> int:
    return (input * 100_003 + output) % _MARKS


def claim_of(calls: Sequence[Call]) -> Claim:
    first, last, marks = calls[0], calls[-1], sum(call.mark for call in calls) % _MARKS
    return Claim(first.offset, last.offset, len(calls), first.mark, last.mark, marks)


class Chains:
    """One bucket's calls, in chains: a chain is one session's calls of one origin, in order."""

    def __init__(self, observations: Iterable[Observation], inherited: Iterable[Call] = ()) -> None:
        by_session: dict[tuple[int, str, str], list[Call]] = defaultdict(list)
        for observed in sorted(observations, key=attrgetter("at")):
            mark = mark_of(observed.input, observed.output)
            if _is_anonymous(observed):
                mark = observed.key % _MARKS  # only a copy of this state has the same key
            call = Call(observed.at % BUCKET, mark, observed.runtime, observed)
            by_session[observed.session, observed.origin, observed.kind].append(call)
        self._chains = [*by_session.values(), *([call] for call in inherited)]
        self._by_offset: dict[int, list[_Position]] = defaultdict(list)
        for chain in self._chains:
            for index, call in enumerate(chain):
                self._by_offset[call.offset].append((chain, index))

    def __iter__(self) -> Iterator[Call]:
        return (call for chain in self._chains for call in chain)

    def claims(self, counts: Callable[[Call], bool]) -> list[Claim]:
        """Return the claims for the calls that this writer counts, in order of time."""
        return sorted(
            claim_of(list(stretch))
            for chain in self._chains
            for counted, stretch in groupby(chain, counts)
            if counted
        )

    def covered_by(self, claim: Claim, shared: Sequence[Claim] = ()) -> list[Call]:
        """Return the calls that a claim stands for.

        `shared` has the stretches that were found to be in common earlier. They still decide
        after the two writers have gone different ways, or after one has corrected a call.
        """
        return self._from_first_call(claim, shared) or self._from_last_call(claim)

    def _from_last_call(self, claim: Claim) -> list[Call]:
        """Find a claim's calls when this writer lacks the first, or reads it differently."""
        for chain, index in _marked(self._by_offset.get(claim.last, []), {claim.last_mark}):
            within = [call for call in chain[: index + 1] if call.offset >= claim.first]
            return within if _is_part_of(claim, within, within) else [chain[index]]
        return []

    def _from_first_call(self, claim: Claim, shared: Sequence[Claim]) -> list[Call]:
        if not (starts := self._by_offset.get(claim.first)):
            return []
        earlier = [k for k in shared if (k.first, k.first_mark) == (claim.first, claim.first_mark)]
        marked = _marked(starts, {claim.first_mark})
        if not (marked or earlier):  # the other writer may have corrected the first call
            earlier = [k for k in shared if (k.first, k.last) == (claim.first, claim.last)]
            marked = _marked(starts, {known.first_mark for known in earlier})
        if not (marked or (earlier and len(starts) == 1)):  # or this writer may have
            return []
        chain, index = (marked or starts)[0]
        rest = chain[index:]
        if claim_of(rest[: claim.calls]) == claim:
            return rest[: claim.calls]
        within = [call for call in rest if call.offset <= claim.last]
        if picked := _picked_out(claim, within):
            return picked
        if earlier:
            known = max(earlier)
            return [c for c in within if c.offset <= known.last][: min(known.calls, claim.calls)]
        return within if _is_part_of(claim, within, rest) else rest[:1]

    def covered_by_points(self, points: Iterable[tuple[UsageLabels, UsageSample]]) -> list[Call]:
        """Return the calls that equal the points of a release that wrote no claims.

        The Agent and the model are left out, since two machines may name them differently.
        """
        theirs: dict[tuple[str, str, str], list[UsageSample]] = defaultdict(list)
        for labels, sample in points:
            theirs[labels.runtime, labels.origin, labels.kind].append(sample)
        covered: list[Call] = []
        for group, samples in theirs.items():
            last = max(sample.last for sample in samples)
            if last not in self._by_offset:
                continue
            ours = {
                call: observed.input
                for call in self
                if (observed := call.observation) is not None
                and (observed.runtime, observed.origin, observed.kind) == group
                and call.offset <= last
                and not _is_anonymous(observed)
            }
            sums = sum(s.observations for s in samples), sum(s.input for s in samples)
            if (len(ours), sum(ours.values())) == sums:
                covered += ours
        return covered


def _marked(positions: list[_Position], marks: set[int]) -> list[_Position]:
    return [(chain, index) for chain, index in positions if chain[index].mark in marks]


def _is_anonymous(observation: Observation) -> bool:
    """An event that names no call counts each time that it is sent, so also on each host."""
    return bool(observation.flags & SENT) and observation.kind != "invocation"


def _picked_out(claim: Claim, within: list[Call]) -> list[Call]:
    """Find a claim's calls among others, as when its writer lacks the log of one sub-agent."""
    if not 1 < claim.calls < len(within) or within[-1].offset != claim.last:
        return []
    first, *middle, last = within
    choices = islice(combinations(middle, claim.calls - 2), _MOST_TRIES)
    picks = ([first, *chosen, last] for chosen in choices)
    return next((calls for calls in picks if claim_of(calls) == claim), [])


def _is_part_of(claim: Claim, within: list[Call], rest: list[Call]) -> bool:
    """Return whether these are the claim's calls, from an older or a partial copy of its logs."""
    observed = rest[0].observation
    if observed is None or observed.flags & SENT:
        return False
    if within[-1].offset == claim.last:
        return len(within) <= claim.calls
    return len(within) == len(rest) < claim.calls
