"""Builds timelines call by call, at round prices, so that a finding can be worked out by hand.

For a million tokens: input $10, cache read $1, write $12.50, one-hour write $20, output $50.
Every call writes all the input that it does not read, and has no output unless it is given some.
"""

from agentteam.config.settings import PriceOverride, Prices
from agentteam.core.estimator import model_factor
from agentteam.core.model.observation import Observation
from agentteam.core.model.timeline import MODEL_TOOL_CALLS, Conversation, Item, Step
from agentteam.reports.explain.attribution import attribute
from agentteam.reports.explain.breakdown import Breakdown, merge
from agentteam.reports.explain.costs import PricedCall, price_conversation
from agentteam.reports.explain.findings.kinds import measure_session
from agentteam.reports.explain.findings.never_used import never_used
from agentteam.reports.explain.findings.ranking import findings_of, least_worth, ranked
from agentteam.reports.explain.misses import find_misses
from agentteam.reports.pricing.price_book import PriceBook
from support.logs import ms

DEAR, CHEAPER = "claude-opus-4-6", "claude-sonnet-5-6"


def _rates(scale):
    rates = {"input": 10, "output": 50, "cache_read": 1, "cache_write": 12.5, "cache_write_1h": 20}
    return PriceOverride(**{key: rate * scale for key, rate in rates.items()})


PRICES = PriceBook(Prices(overrides={DEAR: _rates(1), CHEAPER: _rates(0.2)}))


class Timeline:
    """A conversation whose items have exactly the sizes given, in tokens."""

    def __init__(self, *start, runtime="claude", hour=False, model=DEAR, **about):
        self.conversation = Conversation(
            runtime=runtime, session_id=about.pop("id", "s1"), folder="/work/app", **about
        )
        self._hour, self._model, self._second, self._size = hour, model, 0, 0
        self.call(*start)

    def call(self, *entered, after=10, read=None, model=None, asks=(), cache=True, **step):
        """Add a call, `after` seconds after the last. It reads the last from the cache."""
        self._second += after
        self._model = model or self._model
        steps, before = self.conversation.steps, self._size
        if step.get("compacted"):
            before = steps[0].call.input
        self._size = before + sum(item.size for item in entered) + step.pop("unlisted", 0)
        read = (before if read is None else read) * cache
        write = (self._size - read) * cache
        for item in entered:
            item.size /= model_factor(self._model)
        origin = "subagent" if self.conversation.subagent_id else "root"
        call = Observation(
            *(len(steps), 0, ms(self._second), self.conversation.runtime, "app", 1, 0, origin),
            kind="invocation",
            model=self._model,
            input=self._size,
            cache_read=read,
            cache_write=write,
            cache_write_1h=write * self._hour,
        )
        reply = [Item(MODEL_TOOL_CALLS, 0, command, hash(command)) for command in asks]
        previous = len(steps) - 1 if steps else None
        steps.append(Step(call, previous, entered=list(entered), reply=reply, **step))
        return self

    def calls(self, count, **options):
        for _ in range(count):
            self.call(**options)
        return self


def system(tokens):
    return Item("system.prompt", tokens)


def prompt(tokens):
    return Item("task", tokens)


def result(tokens, name="/work/app/a.py", text="a", tool="Read", **more):
    return Item(f"tool.{tool}", tokens, name, hash(text), **more)


def findings(*timelines, kind=None, selected=slice(None)):
    """Return the findings of these sessions, over the `selected` calls of each."""
    sessions, usd = [], 0
    for timeline in timelines:
        conversation = timeline.conversation
        chosen = range(len(conversation.steps))[selected]
        calls = [
            PricedCall(step.call, PRICES.cost_of_call(step.call)) if index in chosen else None
            for index, step in enumerate(conversation.steps)
        ]
        usd += sum(call.cost.usd or 0 for call in calls if call)
        misses = find_misses(conversation)
        priced = price_conversation(conversation, attribute(conversation), misses, calls)
        sessions.append(
            Breakdown(
                runtime=conversation.runtime,
                id=conversation.session_id,
                used=conversation.used,
                tallies=measure_session([priced], "app", PRICES),
            )
        )
    whole = merge(sessions)
    unused = never_used(whole.tallies.get("never_used", {}), whole.used)
    found = ranked(findings_of(whole, sessions, unused, least_worth(usd)))
    return [finding for finding in found if kind in (None, finding.kind)]


def dollars(finding):
    """Return a finding's cost and saving, without floating-point noise."""
    return round(finding.cost_usd, 6), finding.saving_usd and round(finding.saving_usd, 6)
