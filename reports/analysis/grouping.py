"""The evidence of one Run or one session, added up."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TypedDict, cast

from agentteam.queries.detail import Activity, BlockUse, DetailRows, Fact
from agentteam.reports.analysis.model import Reason, Share


class MeasureFields(TypedDict):
    input: int | None
    uncached_input: int | None
    cache_read: int | None
    output: int | None
    observations: int
    invocations: int | None
    average_input_per_invocation: float | None


class Calls:
    """Root observations."""

    def __init__(self, activity: Iterable[Activity]) -> None:
        self.input = self.output = self.observations = self.with_id = self.exposed = 0
        self.with_cache = self._cache_read = self._input_with_cache = 0
        for each in activity:
            self.input += each.input
            self.output += each.output
            self.observations += each.observations
            self.exposed += each.exposed
            if each.kind == "invocation":
                self.with_id += each.observations
            if each.cache in ("both", "read"):
                self.with_cache += each.observations
                self._cache_read += each.cache_read
                self._input_with_cache += each.input

    @property
    def lacks_ids(self) -> bool:
        return self.with_id < self.observations

    def measures(self) -> MeasureFields:
        """One observation with no id takes away the count and the average (R5)."""
        some, cached = bool(self.observations), bool(self.with_cache)
        invocations = self.with_id if some and not self.lacks_ids else None
        return {
            "input": self.input if some else None,
            "uncached_input": self._input_with_cache - self._cache_read if cached else None,
            "cache_read": self._cache_read if cached else None,
            "output": self.output if some else None,
            "observations": self.observations,
            "invocations": invocations,
            "average_input_per_invocation": self.input / invocations if invocations else None,
        }


class Owner:
    def __init__(self) -> None:
        self.activity: list[Activity] = []
        self.blocks: list[BlockUse] = []
        self.facts: list[Fact] = []

    @property
    def root(self) -> list[Activity]:
        return [each for each in self.activity if each.origin == "root"]

    def models(self) -> list[str]:
        return sorted({each.model for each in self.root if each.model})

    def side_usage(self) -> list[Share]:
        return shares((each.origin, each.input, each.output) for each in self.activity)

    def values(self, fact: str) -> Counter[str]:
        found: Counter[str] = Counter()
        for each in self.facts:
            if each.fact == fact:
                found[each.value] += each.times
        return found


def shares(parts: Iterable[tuple[str, int, int]]) -> list[Share]:
    """Input and output by reason, largest first, without root."""
    sums: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    for reason, input, output in parts:
        sums[reason][0] += input
        sums[reason][1] += output
    found = [
        Share(reason=cast(Reason, reason), input=input, output=output)
        for reason, (input, output) in sums.items()
        if reason != "root" and (input or output)
    ]
    return sorted(found, key=lambda share: (-share.input, share.reason))


def split_by_owner(evidence: DetailRows) -> tuple[dict[str, Owner], dict[str, Owner]]:
    """The Runs and the sessions. Usage that was sent with no launch is in neither."""
    runs: dict[str, Owner] = defaultdict(Owner)
    sessions: dict[str, Owner] = defaultdict(Owner)
    nobody = Owner()

    def owner_of(row: Activity | BlockUse | Fact) -> Owner:
        return runs[row.run] if row.run else sessions[row.session] if row.session else nobody

    for activity in evidence.activity:
        owner_of(activity).activity.append(activity)
    for block in evidence.blocks:
        owner_of(block).blocks.append(block)
    for fact in evidence.facts:
        owner_of(fact).facts.append(fact)
    return runs, {label: owner for label, owner in sessions.items() if owner.activity}
