"""Groups detail by the Run or session that owns it, and adds up its calls."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import TypedDict, cast

from agentteam.queries.detail import Activity, BlockUse, DetailRows, Fact, Spend
from agentteam.reports.pricing.price_book import PriceBook
from agentteam.reports.usage.sums import LISTED_KINDS

from .costs import Cost, added, costs_by_origin
from .model import Reason, Share


class MeasureFields(TypedDict):
    """The measures that Runs, sessions and the summary share."""

    input: int | None
    uncached_input: int | None
    cache_read: int | None
    output: int | None
    observations: int
    invocations: int | None
    average_input_per_invocation: float | None


class Calls:
    """The sums of some root observations."""

    def __init__(self, activity: Iterable[Activity]) -> None:
        self.input = self.output = self.observations = self.listed = self.exposed = 0
        self.with_cache = self._cache_read = self._input_with_cache = 0
        for calls in activity:
            self.input += calls.input
            self.output += calls.output
            self.observations += calls.observations
            self.exposed += calls.exposed
            if calls.kind in LISTED_KINDS:
                self.listed += calls.observations
            if calls.cache in ("both", "read"):
                self.with_cache += calls.observations
                self._cache_read += calls.cache_read
                self._input_with_cache += calls.input

    @property
    def has_unlisted(self) -> bool:
        """Whether some observation may stand for several calls, or repeat another."""
        return self.listed < self.observations

    def measures(self) -> MeasureFields:
        """Return the figures. One unlisted observation takes away the count and average (R5)."""
        some, cached = bool(self.observations), bool(self.with_cache)
        invocations = self.listed if some and not self.has_unlisted else None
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
    """The detail of one Run or one session."""

    def __init__(self) -> None:
        self.activity: list[Activity] = []
        self.blocks: list[BlockUse] = []
        self.facts: list[Fact] = []
        self.costs: Mapping[str, Cost] = {}  # by origin
        self.first_call_at: int | None = None

    @property
    def root(self) -> list[Activity]:
        return [calls for calls in self.activity if calls.origin == "root"]

    def models(self) -> list[str]:
        return sorted({calls.model for calls in self.root if calls.model})

    def gaps(self) -> Counter[tuple[str, str]]:
        """Count the gaps in the owner's log, by origin and code."""
        found: Counter[tuple[str, str]] = Counter()
        for fact in self.facts:
            if fact.fact == "gap":
                found[fact.gap] += fact.times
        return found

    def values(self, fact: str) -> Counter[str]:
        """Count the values that were noted for one kind of fact."""
        found: Counter[str] = Counter()
        for noted in self.facts:
            if noted.fact == fact:
                found[noted.value] += noted.times
        return found


def root_calls(owners: Iterable[Owner]) -> Calls:
    """Add up the root calls of several Runs or sessions."""
    return Calls(calls for owner in owners for calls in owner.root)


def root_cost(owners: Iterable[Owner]) -> Cost:
    """Add up what the root calls of several Runs or sessions cost."""
    return added(owner.costs["root"] for owner in owners if "root" in owner.costs)


def shares(parts: Iterable[tuple[str, int, int]]) -> list[Share]:
    """Add up input and output by reason, largest first, leaving out root."""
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


def split_by_owner(
    detail: DetailRows, spends: Mapping[tuple[str, str], Spend], prices: PriceBook
) -> tuple[dict[str, Owner], dict[str, Owner]]:
    """Return the priced Runs and sessions, by label. Events sent with no launch are in neither."""
    runs: dict[str, Owner] = defaultdict(Owner)
    sessions: dict[str, Owner] = defaultdict(Owner)
    nobody = Owner()

    def owner_of(row: Activity | BlockUse | Fact) -> Owner:
        return runs[row.run] if row.run else sessions[row.session] if row.session else nobody

    for activity in detail.activity:
        owner_of(activity).activity.append(activity)
    for block in detail.blocks:
        owner_of(block).blocks.append(block)
    for fact in detail.facts:
        owner_of(fact).facts.append(fact)
    by_labels = {(run, ""): owner for run, owner in runs.items()}
    by_labels |= {("", session): owner for session, owner in sessions.items()}
    for labels, owner in by_labels.items():
        spend = spends.get(labels)
        owner.costs = costs_by_origin(spend, owner.activity, prices)
        owner.first_call_at = spend.first_call_at if spend else None
    return runs, {label: owner for label, owner in sessions.items() if owner.activity}
