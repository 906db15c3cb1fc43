"""Finds loops: calls that repeat the same tool calls with no prompt between, as polling does."""

from collections import deque
from collections.abc import Iterator, Sequence

from agentteam.core.model.timeline import Step
from agentteam.core.text import counted
from agentteam.reports.explain.costs import ConversationCosts
from agentteam.reports.explain.misses import cache_lifetimes
from agentteam.reports.explain.parts import short_name

from .inputs import Inputs
from .proposal import Proposal, Scope, evidence_by_name, names_in
from .tally import Key, Measured, Tally, total_of

_LONGEST_CYCLE = 3  # calls, as in: sleep, check, report
_LEAST_REPEATS = 5


def measure(inputs: Inputs) -> Measured:
    conversation = inputs.priced.conversation
    for loop in _loops(conversation.steps):
        tool_calls = (item for i in loop for item in conversation.steps[i].reply if item.digest)
        if (tool_call := next(tool_calls, None)) and (tally := _cost_of(loop, inputs.priced)).usd:
            yield Key(name=short_name(tool_call.name, conversation.folder)), tally


def _loops(steps: Sequence[Step]) -> Iterator[range]:
    """Yield each long run of steps whose tool calls all repeat those of a step just before."""
    recent: deque[list[int]] = deque(maxlen=_LONGEST_CYCLE)
    first = 0
    for index, step in enumerate(steps):
        if step.prompted:
            recent.clear()
        tool_calls = [item.digest for item in step.reply if item.digest]
        if tool_calls not in recent:
            if index - first >= _LEAST_REPEATS:
                yield range(first, index)
            first = index + 1
        recent.append(tool_calls)
    if len(steps) - first >= _LEAST_REPEATS:
        yield range(first, len(steps))


def _cost_of(loop: range, priced: ConversationCosts) -> Tally:
    """Tally a loop's calls. One long wait saves them, but may let the cache expire."""
    calls = list(filter(None, priced.calls[loop.start : loop.stop]))
    usd = sum([cost.usd or 0 for _, cost in calls])
    tally = Tally(usd, usd, sum([call.input for call, _ in calls]), len(calls))
    if calls and (rates := calls[-1].cost.rates):
        before = priced.conversation.steps[loop.start - 1].call
        if calls[-1].call.at - before.at > cache_lifetimes(priced.conversation)[loop.start]:
            write_rate = rates.write_1h if before.cache_write_1h else rates.write
            tally.saving -= before.input * (write_rate - rates.read)
    return tally


def propose(scope: Scope) -> Iterator[Proposal]:
    tallies = {key: tally for key, tally in scope.tallies["loop"].items() if tally.saving > 0}
    yield Proposal(
        tallies,
        None,
        f"{counted(total_of(tallies).count, 'call')} in a loop with no prompt",
        scope.advice.add_rule("Never poll. Run one command that blocks until the job ends."),
        "One wait in place of each loop's repeats. A wait that outlasts the cache pays to write "
        "it again.",
        evidence_by_name(tallies, lambda tally: counted(tally.count, "repeat")),
        names_in(tallies),
    )
