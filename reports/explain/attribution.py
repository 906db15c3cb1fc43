"""Divides each call's measured input among the items in its context (E1, E2).

A conversation's first call measures its starting context, and the growth from one call to the
next measures what was added between them. Estimates only divide these measured amounts.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import Struct

from agentteam.core.estimator import is_known, model_factor, share_tokenizer
from agentteam.core.model import blocks, quality
from agentteam.core.model.timeline import MODEL_THINKING, Conversation, Item, Preamble, Step

START_UNLISTED = "start.unlisted"
UNEXPLAINED = "unexplained"

# Growth is far beyond what the log shows when it exceeds the estimate by both of these.
_MOST_OVER_ESTIMATE, _SLACK_TOKENS = 1.6, 150
_LEAST_OF_ESTIMATE = 0.75
_MOST_PER_ATTACHMENT = 5000  # tokens of one image
_CALIBRATING_SIZE = 400  # a smaller step says more about its framing than about the tokenizer
# A model's own factor counts as much as steps of this many tokens.
_KNOWN_MODEL_WEIGHT, _UNKNOWN_MODEL_WEIGHT = 10_000, 500
_MOST_THINKING_PER_SUMMARY = 5
_OPEN = 1 << 30
# A runtime removes these without logging it, so they are the first to go when a context shrinks.
_TRANSIENT = (UNEXPLAINED, blocks.SYSTEM_NOTES, MODEL_THINKING)


class Span(Struct, gc=False):
    """An item's tokens in the consecutive steps from `first` to before `end`.

    An item has several spans if it shrank, or came back with a rewind.
    """

    item: Item
    tokens: int
    first: int
    is_new: bool  # it entered the context at `first`
    pinned: bool = False  # it outlasts a compaction
    end: int = _OPEN


class Attribution(NamedTuple):
    """At every step, the tokens of the spans that cover it sum to its call's input."""

    spans: list[Span]  # in order of `first`; a step's new ones are in the order of its request
    carried: list[int]  # for each step, the tokens that are not new in it


def attribute(conversation: Conversation) -> Attribution:
    """Work out how many tokens each item had in the context of each call."""
    context, factors = _Context(conversation), _calibrate(conversation)
    carried = [context.advance(step, factors[step.call.model]) for step in conversation.steps]
    for span in context.live:
        span.end = len(carried)
    return Attribution([span for span in context.spans if span.end > span.first], carried)


def _calibrate(conversation: Conversation) -> dict[str, float]:
    """Return each model's tokens per base token, from the steps that measure a large text."""
    steps, sums = conversation.steps, {}
    for model in {step.call.model for step in steps}:
        weight = _KNOWN_MODEL_WEIGHT if is_known(model) else _UNKNOWN_MODEL_WEIGHT
        sums[model] = [weight * model_factor(model), weight]

    def measure(model: str, tokens: int, size: float) -> None:
        if size and 0.5 < tokens / size / model_factor(model) < 1.6:
            sums[model][0] += tokens
            sums[model][1] += size

    if conversation.start_is_listed and steps:
        first = steps[0]
        items = _items_of(conversation.preambles[first.preamble]) + first.entered
        measure(first.call.model, first.call.input, sum([item.size for item in items]))
    for step in steps:
        if step.previous is None or step.compacted or step.prompted:
            continue
        before, model = steps[step.previous], step.call.model
        size = sum([item.size for item in before.results])
        if size < _CALIBRATING_SIZE or before.call.model != model:
            continue
        growth = step.call.input - before.call.input
        size += sum([item.size for item in step.entered])
        if _has_final_output(before, model_factor(model)):
            growth -= before.call.output
        else:
            size += sum([item.size for item in before.reply])
        measure(model, growth, size)
    return {model: measured / size for model, (measured, size) in sums.items()}


def _has_final_output(step: Step, factor: float) -> bool:
    """Whether a call's output count is the size of its reply, and not a placeholder."""
    if step.call.flags & quality.ANY_GAP:
        return False
    return step.call.output >= factor * sum([item.size for item in step.reply]) / 2


class _Context:
    """The spans in a conversation's context, as it moves from one step to the next."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self.spans: list[Span] = []
        self.live: list[Span] = []
        self._size = 0
        self._index = -1

    def advance(self, step: Step, factor: float) -> int:
        """Make the context that of the next step. Returns the tokens that it carried over."""
        self._index += 1
        if step.previous != self._index - 1:
            self._rewind(step.previous)
        if step.previous is None:
            self._start(step, factor)
            return 0
        first_new = self._continue(step, self._conversation.steps[step.previous], factor)
        return step.call.input - sum([span.tokens for span in self.live[first_new:]])

    def _start(self, step: Step, factor: float) -> None:
        pinned = _items_of(self._conversation.preambles[step.preamble])
        items, input = [*pinned, *step.entered], step.call.input
        sizes = [item.size * factor for item in items]
        listed = round(sum(sizes))
        if listed >= input * (_LEAST_OF_ESTIMATE if self._conversation.start_is_listed else 1):
            listed = input
        self._add([Item(START_UNLISTED, 0)], [1], input - listed, range(1))
        self._add(items, sizes, listed, range(len(pinned)))

    def _continue(self, step: Step, before: Step, factor: float) -> int:
        """Drop what left the context and add what entered. Returns where the new spans begin."""
        pinned = self._replace_preamble(step, before)
        reply, rest = before.reply, before.results + step.entered
        reply_sizes, is_measured = _reply_sizes(before, factor)
        if step.compacted:
            self._drop(lambda span: not (span.pinned or span.item.ref in step.kept))
            rest = [item for item in reply + before.results if item.ref in step.kept] + step.entered
            reply, reply_sizes = [], []
        elif step.dropped:
            self._drop(lambda span: span.item.ref in step.dropped)
        if step.purpose == "transcript":
            self._drop(lambda span: span.pinned)
        rest = pinned + rest
        sizes = [item.size * factor for item in rest]
        input, estimate = step.call.input, sum(sizes)
        self._drop_thinking_if_gone(step, reply, reply_sizes, estimate)
        replied = sum(reply_sizes)
        expected = replied + estimate
        models = step.call.model, before.call.model
        if models[0] != models[1] and self._size and not share_tokenizer(*models):
            self._retokenize(input - round(expected))
        if input < self._size or (step.purpose == "transcript" and input < self._size + expected):
            self._shrink_to(input - min(round(expected), input // 2))
        first_new, growth = len(self.live), input - self._size
        if step.broken:
            self._add([Item(UNEXPLAINED, 0)], [1], growth)
        elif reply and is_measured and growth >= replied:
            measured = round(replied)
            self._add(reply, reply_sizes, measured)
            self._add_growth(rest, sizes, growth - measured, range(len(pinned)))
        else:
            preamble = range(len(reply), len(reply) + len(pinned))
            self._add_growth(reply + rest, reply_sizes + sizes, growth, preamble)
        return first_new

    def _add_growth(
        self, items: list[Item], sizes: list[float], growth: int, pinned: range
    ) -> None:
        """Divide measured growth among items. What they cannot account for is `unexplained`."""
        estimate = sum(sizes)
        room = list(map(_room_in, items, sizes)) if growth > estimate else []
        if any(room):
            filled = min((growth - estimate) / sum(room), 1)
            sizes = [size + filled * more for size, more in zip(sizes, room, strict=True)]
            estimate = sum(sizes)
        is_plausible = estimate and growth <= _MOST_OVER_ESTIMATE * estimate + _SLACK_TOKENS
        explained = growth if is_plausible else round(estimate)
        self._add(items, sizes, explained, pinned=pinned)
        if explained < growth:
            self._add([Item(UNEXPLAINED, 0)], [1], growth - explained)

    def _add(
        self, items: list[Item], sizes: Sequence[float], tokens: int, pinned: range = range(0)
    ) -> None:
        """Add new spans that share `tokens` by size. `pinned` gives the indexes of pinned ones."""
        step = self._index
        for index, share in enumerate(divide(tokens, sizes)):
            if share:
                span = Span(items[index], share, step, True, index in pinned)
                self.spans.append(span)
                self.live.append(span)
                self._size += share

    def _replace_preamble(self, step: Step, before: Step) -> list[Item]:
        """Drop what the system prompt and tools have lost. Returns what they have gained."""
        if step.preamble == before.preamble:
            return []
        preambles = self._conversation.preambles
        old, new = _items_of(preambles[before.preamble]), _items_of(preambles[step.preamble])
        self._drop(lambda span: span.pinned and span.item in old and span.item not in new)
        return [item for item in new if item not in old]

    def _drop_thinking_if_gone(
        self, step: Step, reply: list[Item], reply_sizes: list[float], estimate: float
    ) -> None:
        """Take thinking out where the growth shows that it was not sent back.

        Some providers are never sent it, and others drop all of it at the next prompt.
        """
        growth = step.call.input - self._size
        shortfall = sum(reply_sizes) + estimate - growth
        if shortfall <= 0:
            return
        thinking = [index for index, item in enumerate(reply) if item.part == MODEL_THINKING]
        if step.prompted:
            old = sum([span.tokens for span in self.live if span.item.part == MODEL_THINKING])
            if old and shortfall > old / 2 + sum([reply_sizes[index] for index in thinking]):
                self._drop(lambda span: span.item.part == MODEL_THINKING)
        shortfall -= (1 - _LEAST_OF_ESTIMATE) * estimate
        for index in thinking:
            if shortfall > reply_sizes[index] / 2:
                shortfall -= reply_sizes[index]
                reply_sizes[index] = 0

    def _retokenize(self, size: int) -> None:
        """Scale the context to what another model's tokenizer makes of the same text."""
        if 0.03 < abs(size / self._size - 1) < 0.4:
            self._resize(self.live, size)

    def _shrink_to(self, size: int) -> None:
        """Shrink a context that lost something that the log does not name."""
        transient = [span for span in self.live if span.item.part in _TRANSIENT]
        for pinned_too, group in ((False, transient), (False, None), (True, None)):
            if self._size <= size:
                return
            group = group or [span for span in self.live if pinned_too or not span.pinned]
            held = sum([span.tokens for span in group])
            self._resize(group, max(held - (self._size - size), 0))

    def _resize(self, group: list[Span], tokens: int) -> None:
        """Scale some live spans so that they hold `tokens` in all."""
        resized = {}
        for span, share in zip(group, divide(tokens, [s.tokens for s in group]), strict=True):
            if share != span.tokens:
                span.end, self._size = self._index, self._size + share - span.tokens
                resized[id(span)] = self._reopen(span, share)
        self.live = [kept for span in self.live if (kept := resized.get(id(span), span)).tokens]

    def _drop(self, is_gone: Callable[[Span], bool]) -> None:
        for span in filter(is_gone, self.live):
            span.end, self._size = self._index, self._size - span.tokens
        self.live = [span for span in self.live if span.end == _OPEN]

    def _rewind(self, index: int | None) -> None:
        """Go back to the context of an earlier step, or to an empty one."""
        wanted = [] if index is None else [s for s in self.spans if s.first <= index < s.end]
        still_live = {id(span) for span in wanted if span.end == _OPEN}
        self._drop(lambda span: id(span) not in still_live)
        self.live = [s if id(s) in still_live else self._reopen(s, s.tokens) for s in wanted]
        self._size = sum([span.tokens for span in self.live])

    def _reopen(self, span: Span, tokens: int) -> Span:
        successor = Span(span.item, tokens, self._index, False, span.pinned)
        if tokens:
            self.spans.append(successor)
        return successor


def _room_in(item: Item, size: float) -> float:
    """Return how much larger than its logged text an item can be."""
    is_summary = item.part == MODEL_THINKING
    return item.attachments * _MOST_PER_ATTACHMENT + is_summary * size * _MOST_THINKING_PER_SUMMARY


def _items_of(preamble: Preamble) -> list[Item]:
    return [*preamble.tools, *preamble.system]


def _reply_sizes(step: Step, factor: float) -> tuple[list[float], bool]:
    """Return the tokens of each item of a reply, and whether they sum to its final output."""
    sizes, output = [item.size * factor for item in step.reply], step.call.output
    if not _has_final_output(step, factor):
        return sizes, False
    # Thinking is often logged as a summary or not at all, so it takes what the rest leaves.
    for index, item in enumerate(step.reply):
        if item.part == MODEL_THINKING:
            sizes[index] += max(output - sum(sizes), 0)
            break
    total = sum(sizes)
    return [size * output / total for size in sizes] if total else sizes, True


def divide(tokens: int, weights: Sequence[float]) -> list[int]:
    """Split a whole number in proportion to weights, so that the shares sum to it exactly."""
    if len(weights) == 1:
        return [tokens]
    if not (total := sum(weights)):
        return [tokens, *[0] * (len(weights) - 1)][: len(weights)]
    shares, given, running = [], 0, 0.0
    for weight in weights:
        running += weight
        shares.append(round(tokens * running / total) - given)
        given += shares[-1]
    return shares
