"""Reads sessions from their logs, and keeps what was worked out about each until it changes."""

from collections.abc import Hashable, Iterator, Mapping

from cachetools import RRCache

from agentteam.reports.pricing.price_book import PriceBook
from agentteam.reports.usage.report import sum_of

from .attribution import attribute
from .breakdown import Breakdown, SessionCosts, break_down
from .costs import PricedCall, price_conversation
from .joining import NO_NAME, Joined, join
from .misses import find_misses
from .source import Selection, SessionSource

_CACHED_ROWS = 300_000  # parts and listed skills, at about 200 bytes each


class History:
    """The sessions of one machine, under one set of prices. Nothing here is ever stored (E8)."""

    def __init__(self, source: SessionSource, prices: PriceBook) -> None:
        self.source, self.prices = source, prices
        # Evicting at random still helps a report that runs over more sessions than fit.
        self._breakdowns: RRCache[tuple[int, Selection], tuple[Hashable, Breakdown | None]]
        self._breakdowns = RRCache(_CACHED_ROWS, getsizeof=_rows_in)

    def breakdowns(self, selection: Selection) -> list[Breakdown]:
        """Return the breakdown of each session that has a selected call."""
        found, stale = [], {}
        for session, times in self.source.sessions(selection.start, selection.end).items():
            selected = selection.within(*times)
            stamp, breakdown = self._breakdowns.get((session, selected), (None, None))
            if stamp == self.source.stamp(session):
                found.append(breakdown)
            else:
                stale[session] = selected
        fresh = {costs.session: break_down(costs) for costs in self.costs(stale)}
        for session, selected in stale.items():
            self._breakdowns[session, selected] = self.source.stamp(session), fresh.get(session)
        return [*filter(None, found), *fresh.values()]

    def costs(self, selections: Mapping[int, Selection]) -> Iterator[SessionCosts]:
        """Yield the priced timelines of each session that has a selected call."""
        price = self.prices.cost_of_call
        for session, joined in self.selected_calls(selections):
            conversations = [
                price_conversation(
                    conversation,
                    attribute(conversation),
                    find_misses(conversation),
                    [PricedCall(call, price(call)) if call else None for call in calls],
                )
                for conversation, calls in joined.conversations
            ]
            untraced = [(part, PricedCall(call, price(call))) for part, call in joined.untraced]
            totals = self.source.totals_of(joined.observations())
            yield SessionCosts(
                session,
                joined,
                conversations,
                untraced,
                sum_of(totals, self.prices)[0],
                self.prices,
            )

    def selected_calls(self, selections: Mapping[int, Selection]) -> Iterator[tuple[int, Joined]]:
        """Yield each session that has a selected call, with those calls joined to its timelines."""
        source = self.source
        wanted = [
            session
            for session, selection in selections.items()
            if selection == Selection() or any(map(selection.admits, source.observations(session)))
        ]
        for session, conversations in source.timelines(wanted):
            joined = join(source.observations(session), conversations)
            if (selected := _select(joined, selections[session])).observations():
                yield session, selected


def _select(joined: Joined, selection: Selection) -> Joined:
    if selection == Selection():
        return joined

    def is_on_branch(branch: str) -> bool:
        return selection.branch in (None, branch or NO_NAME)

    conversations = []
    for conversation, calls in joined.conversations:
        kept = [
            call if call and selection.admits(call) and is_on_branch(step.branch) else None
            for call, step in zip(calls, conversation.steps, strict=True)
        ]
        conversations.append((conversation, kept))
    return joined._replace(
        conversations=[pair for pair in conversations if any(pair[1])],
        untraced=[
            (part, call)
            for part, call in joined.untraced
            if is_on_branch(joined.branch_of(part)) and selection.admits(call)
        ],
        gaps=list(filter(selection.admits, joined.gaps)) if is_on_branch(joined.branch) else [],
    )


def _rows_in(entry: tuple[Hashable, Breakdown | None]) -> int:
    breakdown = entry[1]
    return 1 if breakdown is None else min(breakdown.rows(), 5000)
