"""What `explain` adds for one session or Run: its calls, largest additions and sub-agents."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from agentteam.core import limits
from agentteam.core.clock import iso
from agentteam.core.model.quality import GAPS, NOT_FINAL, Flag
from agentteam.core.model.timeline import Item
from agentteam.reports.usage.quality import figures_cut_by

from . import parts
from .attribution import Span
from .breakdown import Amount, SessionCosts, rounded
from .costs import ConversationCosts
from .model import Addition, Call, CallMiss, Entry, Explanation, Subagent
from .source import model_label

_ADDITIONS, _ENTRIES = 20, 12


def add_to(report: Explanation, sessions: Sequence[SessionCosts]) -> None:
    """Fill in the report's `calls`, `additions` and `subagents`."""
    conversations = [found for session in sessions for found in session.conversations]
    calls = sorted((call for found in conversations for call in _calls(found)), key=lambda c: c.at)
    if len(calls) > limits.RUN_CALLS:
        reason = f"Only the last {limits.RUN_CALLS:,} of {len(calls):,} calls are listed."
        report.data_quality.append(Flag("limited", "calls", reason, "report_limit"))
    report.calls = calls[-limits.RUN_CALLS :]
    additions = [addition for found in conversations for addition in _additions(found)]
    additions.sort(key=lambda found: (-(found.cost_usd or 0), -found.tokens * found.calls))
    report.additions = additions[:_ADDITIONS]
    subagents = [_subagent(found) for found in conversations if found.conversation.subagent_id]
    report.subagents = sorted(subagents, key=lambda found: (-(found.cost_usd or 0), -found.input))


def _calls(priced: ConversationCosts) -> Iterator[Call]:
    conversation = priced.conversation
    starting: dict[int, list[Span]] = defaultdict(list)
    ending: dict[int, list[Span]] = defaultdict(list)
    for span in priced.attribution.spans:
        starting[span.first].append(span)
        ending[span.end].append(span)
    held: Counter[str] = Counter()
    for index, step in enumerate(conversation.steps):
        for span in ending[index]:
            held[span.item.part] -= span.tokens
        for span in starting[index]:
            held[span.item.part] += span.tokens
        if (counted := priced.calls[index]) is None:
            continue
        new = sorted((s for s in starting[index] if s.is_new), key=lambda span: -span.tokens)
        call = counted.call
        yield Call(
            at=iso(call.at),
            subagent=conversation.subagent_id or None,
            origin=call.origin,
            model=call.model or None,
            input=call.input,
            cache_read=call.cache_read,
            cache_write=call.cache_write,
            output=call.output,
            cost_usd=rounded(counted.cost.usd),
            after_compaction=step.compacted,
            parts=dict(+held),
            entered=[
                Entry(part=span.item.part, name=_name(span.item, priced), tokens=span.tokens)
                for span in new[:_ENTRIES]
            ],
            miss=_miss(priced, index),
            limited=_lower_bounds(call.flags & NOT_FINAL),
        )


@cache
def _lower_bounds(flags: int) -> list[str]:
    """Return the figures of a call that these flags make lower bounds."""
    cut = {key for bit, gap in GAPS.items() if flags & bit for key in figures_cut_by(gap.code)}
    return [key for key in ("input", "cacheRead", "output", "costUsd") if key in cut]


def _miss(priced: ConversationCosts, index: int) -> CallMiss | None:
    miss, cost = priced.misses.get(index), priced.costs[index]
    if miss is None or cost is None:
        return None
    return CallMiss(
        cause=miss.cause,
        label=parts.CAUSE_LABELS[miss.cause],
        tokens=miss.tokens,
        pause_seconds=miss.pause // 1000,
        cost_usd=None if cost.usd is None else rounded(cost.miss),
    )


def _additions(priced: ConversationCosts) -> Iterator[Addition]:
    """Yield what was added after the conversation's start, and so could have been avoided."""
    steps = priced.conversation.steps
    first_spans: dict[int, Span] = {}
    amounts: dict[int, Amount] = defaultdict(Amount)
    for span, calls, usd in priced.spans:
        first_spans.setdefault(id(span.item), span)
        amounts[id(span.item)].add(span.tokens * calls, usd, calls)
    ranked = sorted(first_spans, key=lambda key: amounts[key].rank())
    later = (key for key in ranked if parts.group_of(first_spans[key].item.part) != "start")
    for key, _ in zip(later, range(_ADDITIONS), strict=False):
        span = first_spans[key]
        yield Addition(
            part=span.item.part,
            label=parts.label_of(parts.PartKey(span.item.part)),
            name=_name(span.item, priced),
            at=iso(steps[span.first].call.at),
            subagent=priced.conversation.subagent_id or None,
            tokens=span.tokens,
            calls=amounts[key].count,
            cost_usd=rounded(amounts[key].usd),
        )


def _name(item: Item, priced: ConversationCosts) -> str:
    return parts.short_name(item.name, priced.conversation.folder)


def _subagent(priced: ConversationCosts) -> Subagent:
    conversation, calls, total = priced.conversation, list(filter(None, priced.calls)), Amount()
    limited = set[str]()
    for call, cost in calls:
        total.add(call.input, cost.usd)
        limited.update(_lower_bounds(call.flags & NOT_FINAL), ["costUsd"] * (cost.usd is None))
    return Subagent(
        id=conversation.subagent_id,
        type=conversation.subagent_type or None,
        title=conversation.title,
        models=sorted({model_label(call) for call, _ in calls}),
        calls=len(calls),
        input=total.tokens,
        output=sum(call.output for call, _ in calls),
        cost_usd=rounded(total.usd),
        limited=sorted(limited - {"cacheRead"}),
    )
