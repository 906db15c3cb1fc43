"""A session's spend by part, small enough to keep for every session of a long history."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from msgspec import Struct, field

from agentteam.core.clock import END_OF_TIME
from agentteam.core.model.quality import GAPS
from agentteam.reports.pricing.price_book import PriceBook
from agentteam.reports.usage.model import UsageTotals
from agentteam.reports.usage.quality import figures_cut_by

from . import parts
from .costs import ConversationCosts, PricedCall, cost_of_call
from .findings.kinds import measure_session
from .findings.tally import Tallies, add_tallies
from .joining import Joined
from .misses import Cause
from .model import FindingKind
from .parts import PartKey, part_key, whole_part
from .source import model_label


class SessionCosts(NamedTuple):
    """A session's selected calls, priced."""

    session: int
    joined: Joined
    conversations: list[ConversationCosts]
    untraced: list[tuple[str, PricedCall]]  # each with the part that says why no step shows it
    totals: UsageTotals
    prices: PriceBook

    def priced_calls(self) -> Iterator[PricedCall]:
        """Yield every call, whether or not a step shows it."""
        for conversation in self.conversations:
            yield from filter(None, conversation.calls)
        yield from (priced for _, priced in self.untraced)


class Amount(Struct, gc=False):
    """Tokens and their cost. The cost stays None until something with a price is added."""

    tokens: int = 0
    usd: float | None = None
    count: int = 0

    def add(self, tokens: int, usd: float | None, count: int = 1) -> None:
        self.tokens += tokens
        self.count += count
        if usd is not None:
            self.usd = (self.usd or 0.0) + usd

    def rank(self) -> tuple[float, int]:
        """Return a key that sorts the dearest first, and the unpriced by their tokens."""
        return -(self.usd or 0), -self.tokens


def rounded(usd: float | None) -> float | None:
    return None if usd is None else round(usd, 9)


_NONE = frozenset[str]()  # most sessions have none, and an empty set of their own takes 216 bytes


def _amounts() -> defaultdict[Any, Amount]:
    return defaultdict(Amount)


class Breakdown(Struct, kw_only=True):
    """The sums of one or more sessions."""

    sessions: list[int] = []  # the keys of those that it sums
    runtime: str = ""
    id: str = ""  # of the session that it belongs to; empty if no log shows it
    own_id: str = ""  # if it is a sub-agent that its runtime logs as a session of its own
    title: str = ""
    first_at: int = END_OF_TIME
    last_at: int = 0
    calls: int = 0
    output: int = 0
    subagents: int = 0
    agents: Counter[str] = field(default_factory=Counter)  # input, by project
    branches: Counter[str] = field(default_factory=Counter)
    models: Counter[str] = field(default_factory=Counter)
    limited: frozenset[str] = _NONE
    approximate: frozenset[str] = _NONE
    total: Amount = field(default_factory=Amount)
    parts: defaultdict[PartKey, Amount] = field(default_factory=_amounts)
    unpriced: frozenset[str] = _NONE  # ids of the parts that calls with no price may have added to
    misses: defaultdict[Cause, Amount] = field(default_factory=_amounts)
    tallies: dict[FindingKind, Tallies] = {}  # what findings are made from
    used: frozenset[str] = _NONE

    def rows(self) -> int:
        """Return its size in memory, in rows of about 200 bytes."""
        return 10 + len(self.parts) + sum(map(len, self.tallies.values()))


def break_down(costs: SessionCosts) -> Breakdown:
    """Sum a priced session by part and by cause of miss, and measure it for findings."""
    totals, heading = costs.totals, costs.joined.heading
    found = Breakdown(
        sessions=[costs.session],
        calls=totals.calls or 0,
        output=totals.output or 0,
        limited=frozenset(totals.limited) or _NONE,
        approximate=frozenset(totals.approximate) or _NONE,
        total=Amount(totals.input or 0, totals.cost_usd),
    )
    # A session with only gaps has no figures to mark, but makes a sum with others a lower bound.
    for gap in costs.joined.gaps if totals.input is None else ():
        codes = (kind.code for bit, kind in GAPS.items() if gap.flags & bit)
        found.limited = found.limited.union(*map(figures_cut_by, codes))
    if totals.input is not None and totals.cost_usd is None:
        found.limited |= {"costUsd"}
    if heading is not None:
        found.runtime, found.id, found.title = heading.runtime, heading.session_id, heading.title
        found.own_id = heading.subagent_id if not costs.joined.has_root else ""
    priced_calls = list(costs.priced_calls())
    if times := [call.at for call, _ in priced_calls]:
        found.runtime = priced_calls[-1].call.runtime
        found.first_at, found.last_at = min(times), max(times)
    for call, _ in priced_calls:
        found.agents[call.agent] += call.input
        found.models[model_label(call)] += call.input
    project = most_common(found.agents)
    for conversation in costs.conversations:
        _add_conversation(found, conversation, project)
    for part, (call, cost) in costs.untraced:
        found.parts[whole_part(part)].add(call.input, cost.usd)
        if miss := call.miss:  # stored while its log was there; its cost stays in that part
            extra = cost_of_call(PricedCall(call, cost), miss.tokens).miss
            found.misses[miss.cause].add(miss.tokens, None if cost.usd is None else extra)
    if None in [cost.usd for _, cost in priced_calls]:
        found.unpriced = frozenset(key.id for key in found.parts)
    found.tallies = measure_session(costs.conversations, project, costs.prices)
    found.used = frozenset(costs.joined.used) or _NONE
    return found


def _add_conversation(found: Breakdown, priced: ConversationCosts, project: str) -> None:
    conversation = priced.conversation
    found.subagents += bool(conversation.subagent_id)
    for span, calls, usd in priced.spans:
        found.parts[part_key(span.item, project, conversation.folder)].add(span.tokens * calls, usd)
    output = found.parts[whole_part(parts.OUTPUT)]
    for index, cost in enumerate(priced.costs):
        if cost is None:
            continue
        step, has_price = conversation.steps[index], cost.usd is not None
        found.branches[step.branch] += step.call.input
        output.add(0, cost.output if has_price else None)
        if cost.fees:
            found.parts[whole_part(parts.FEES)].add(0, cost.fees)
        if miss := priced.misses.get(index):
            found.misses[miss.cause].add(miss.tokens, cost.miss if has_price else None)
            found.parts[whole_part(parts.MISS + miss.cause)].add(
                0, cost.miss if has_price else None
            )


def merge(breakdowns: Iterable[Breakdown]) -> Breakdown:
    """Return the sum of some breakdowns, under the name of the first."""
    whole, short, used = Breakdown(), set[str](), set[str]()
    for found in breakdowns:
        if not whole.runtime:
            whole.runtime, whole.id, whole.title = found.runtime, found.id, found.title
            whole.own_id = found.own_id
        whole.sessions += found.sessions
        whole.first_at = min(whole.first_at, found.first_at)
        whole.last_at = max(whole.last_at, found.last_at)
        whole.calls += found.calls
        whole.output += found.output
        whole.subagents += found.subagents
        whole.agents.update(found.agents)
        whole.branches.update(found.branches)
        whole.models.update(found.models)
        whole.limited |= found.limited
        whole.approximate |= found.approximate
        short |= found.limited - found.approximate
        used |= found.used
        whole.unpriced |= found.unpriced
        whole.total.add(found.total.tokens, found.total.usd)
        for key, amount in found.parts.items():
            whole.parts[key].add(amount.tokens, amount.usd, amount.count)
        for cause, amount in found.misses.items():
            whole.misses[cause].add(amount.tokens, amount.usd, amount.count)
        for kind, tallies in found.tallies.items():
            add_tallies(whole.tallies.setdefault(kind, {}), tallies.items())
    whole.used = frozenset(used)
    whole.approximate -= short  # as in `usage`, a lower bound outranks an approximation
    return whole


def by_session(breakdowns: Iterable[Breakdown]) -> list[Breakdown]:
    """Merge each sub-agent into the session that it worked for, and all that no log shows.

    A session with gaps but no call is left out, as it has no figures or times to show.
    """
    breakdowns = sorted(breakdowns, key=lambda found: (bool(found.own_id), found.first_at))
    parents = {found.own_id: found.id for found in breakdowns if found.own_id}
    families: dict[tuple[str, str], list[Breakdown]] = defaultdict(list)
    for found in breakdowns:
        root = root_of(found.id, parents)
        families[found.runtime if root else "", root].append(found)
    merged = (family[0] if len(family) == 1 else merge(family) for family in families.values())
    return [found for found in merged if found.models or found.total.tokens]


def root_of(session_id: str, parents: dict[str, str]) -> str:
    """Follow sub-agents of sub-agents up to their session."""
    for _ in parents:
        if session_id not in parents:
            break
        session_id = parents[session_id]
    return session_id


def most_common(counts: Counter[str]) -> str:
    return max(counts, key=counts.__getitem__, default="")
