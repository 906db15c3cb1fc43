"""Finds a conversation's cache misses, and the cause that its log proves for each (E4, E5)."""

from typing import NamedTuple

from agentteam.core.clock import HOUR, MINUTE
from agentteam.core.model.observation import MissCause
from agentteam.core.model.timeline import Conversation, Step

Cause = MissCause

DEFAULT_LIFETIME = 5 * MINUTE
_LEAST_TOKENS, _LEAST_SHARE = 2048, 0.05


class Miss(NamedTuple):
    """One call's cache miss."""

    tokens: int  # that the call should have read from the cache, and did not
    cause: Cause
    pause: int  # since the call before, in milliseconds


def find_misses(conversation: Conversation) -> dict[int, Miss]:
    """Return the misses by the index of their step."""
    steps, lifetimes, misses = conversation.steps, cache_lifetimes(conversation), {}
    was_cached = any(step.call.cache_read or step.call.cache_write for step in steps)
    for index, step in enumerate(steps):
        call = step.call
        if step.previous is None or call.cache_read is None:
            continue
        before = steps[step.previous]
        lost = min(before.call.input, call.input) - call.cache_read
        if lost <= max(_LEAST_TOKENS, _LEAST_SHARE * call.input):
            continue
        if step.compacted or step.purpose != "reply" or before.purpose != "reply":
            continue
        pause, cause = pause_before(conversation, index), _change_in(conversation, index)
        if not was_cached:
            cause = "never_cached"
        elif call.model and before.call.model and call.model != before.call.model:
            cause = "model_changed"
        elif pause > lifetimes[index - 1]:
            cause = "idle"
        misses[index] = Miss(lost, cause, pause)
    return misses


def cache_lifetimes(conversation: Conversation) -> list[int]:
    """Return how long the cache lasts after each step, going by the latest write up to then."""
    lifetimes, lifetime = [], DEFAULT_LIFETIME
    for step in conversation.steps:
        if written := step.call.cache_write:
            lifetime = HOUR if 2 * step.call.cache_write_1h >= written else DEFAULT_LIFETIME
        lifetimes.append(lifetime)
    return lifetimes


def pause_before(conversation: Conversation, index: int) -> int:
    """Return the time from the request before a step's to its own."""
    return sent_at(conversation, index) - sent_at(conversation, index - 1) if index else 0


def sent_at(conversation: Conversation, index: int) -> int:
    """Return when a step's request left. Where the log does not show that, its reply stands in."""
    step = conversation.steps[index]
    earliest = conversation.steps[index - 1].call.at if index else 1
    return step.sent_at if earliest <= step.sent_at <= step.call.at else step.call.at


def _change_in(conversation: Conversation, index: int) -> Cause:
    step: Step = conversation.steps[index]
    old = conversation.preambles[conversation.steps[index - 1].preamble]
    new = conversation.preambles[step.preamble]
    if step.change == "tools_changed" or old.tools != new.tools:
        return "tools_changed"
    if step.change == "system_changed" or old.system != new.system:
        return "system_changed"
    if step.change or step.dropped or step.previous != index - 1:
        return "history_changed"
    return "unknown"
