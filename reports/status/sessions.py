"""Describes the sessions that are active: their context, cost, rate of spend and cache."""

from collections.abc import Callable, Mapping

from msgspec.structs import asdict

from agentteam.core.clock import END_OF_TIME, HOUR, MINUTE, iso
from agentteam.core.model.timeline import Conversation
from agentteam.reports.explain.breakdown import Amount, SessionCosts, break_down, merge, rounded
from agentteam.reports.explain.misses import cache_lifetimes, sent_at
from agentteam.reports.explain.scope import Context, session_costs
from agentteam.reports.explain.sessions import session_row
from agentteam.reports.explain.source import Selection
from agentteam.reports.pricing.price_book import PriceBook

from .model import ActiveSession, ContextUse

ACTIVE_FOR = HOUR  # the longest that a cache lasts
RATE_SPAN = 15 * MINUTE
MOST_SESSIONS = 50
# Gives the size of a session's context window, by its id, if its status line has reported that.
ReportedSize = Callable[[str], int | None]


def active_sessions(context: Context, reported_size: ReportedSize) -> list[ActiveSession]:
    """Return the sessions that had a call in the last hour, latest first.

    Past MOST_SESSIONS there is one more, which shows that the list was cut.
    """
    source, now = context.history.source, context.status.now
    spans, ids = source.sessions(now - ACTIVE_FOR, END_OF_TIME), source.ids()
    found: list[ActiveSession] = []
    covered: set[int] = set()
    for session in sorted(spans, key=lambda session: -spans[session][1]):
        if session in covered or len(found) > MOST_SESSIONS:
            continue
        if root := _root_of(session, context, ids):
            family = session_costs(root, Selection(), context)
        else:  # its log's name does not give its id, or no log shows it
            family = list(context.history.costs({session: Selection()}))
        covered.update(costs.session for costs in family)
        row = _describe(family, context, reported_size) if family else None
        if row and row.id and (row.last_call_at or "") >= iso(now - ACTIVE_FOR):
            found.append(row)
    return found


def _root_of(session: int, context: Context, ids: Mapping[str, int]) -> str | None:
    """Return the id of the session that a sub-agent works for, as far up as the logs go."""
    root, seen = None, set()
    while session not in seen:
        seen.add(session)
        for _, joined in context.history.selected_calls({session: Selection()}):
            heading = joined.heading
            names = (heading.session_id, heading.subagent_id) if heading else ()
            if name := next(filter(ids.__contains__, names), None):
                root, session = name, ids[name]
    return root


def _describe(
    family: list[SessionCosts], context: Context, reported_size: ReportedSize
) -> ActiveSession:
    family = sorted(family, key=lambda costs: not costs.joined.has_root)
    row = session_row(merge(map(break_down, family)))
    recent = Amount(usd=None if row.cost_usd is None else 0.0)
    for costs in family:
        for call, cost in costs.priced_calls():
            if call.at > context.status.now - RATE_SPAN:
                recent.add(call.input, cost.usd)
    session = ActiveSession(
        **asdict(row),
        context=ContextUse(None, None),
        usd_per_hour=rounded(recent.usd and recent.usd * HOUR / RATE_SPAN),
        cache_expires_at=None,
        cache_lifetime=None,
        miss_cost_usd=None,
    )
    lasts = [
        (step.call.at, index, priced.conversation)
        for priced in family[0].conversations
        if not (priced.conversation.subagent_id and family[0].joined.has_root)
        for index, step in enumerate(priced.conversation.steps)
        if step.purpose == "reply" and step.call.input and priced.calls[index]
    ]
    if lasts:
        _, index, conversation = max(lasts, key=lambda last: last[:2])
        prices = context.history.prices
        session.context = _context_use(conversation, index, reported_size(row.id or ""), prices)
        _add_cache(session, conversation, index, prices)
    return session


def _context_use(
    conversation: Conversation, index: int, reported: int | None, prices: PriceBook
) -> ContextUse:
    call = conversation.steps[index].call
    size = reported or conversation.context_size
    if not size:
        # A model can be run with a larger window than its table's, under the same name.
        listed = prices.context_window(call.model, call.provider) or 0
        calls = (step.call for step in conversation.steps if step.call.model == call.model)
        size = listed if all(earlier.input <= listed for earlier in calls) else 0
    return ContextUse(call.input, size or None)


def _add_cache(
    session: ActiveSession, conversation: Conversation, index: int, prices: PriceBook
) -> None:
    calls = [step.call for step in conversation.steps[: index + 1]]
    if not any(call.cache_read or call.cache_write for call in calls):
        return
    lifetime, writes = cache_lifetimes(conversation)[index], any(c.cache_write for c in calls)
    session.cache_expires_at = iso(sent_at(conversation, index) + lifetime)
    # Only Anthropic's cache has a fixed lifetime, which its writes show.
    is_logged = writes and "claude" in calls[-1].model.lower()
    session.cache_lifetime = "logged" if is_logged else "assumed"
    if rates := prices.rates_of_call(calls[-1]):
        paid = rates.write_1h if lifetime == HOUR else rates.write if writes else rates.fresh
        session.miss_cost_usd = rounded(calls[-1].input * (paid - rates.read))
