"""Joins the calls that the totals count to the steps of the timelines that show them.

The collector has already decided which calls count, and under which session. A timeline may show
more: the history that a fork copied, or a second copy of a sub-agent's calls.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from agentteam.core.model import blocks
from agentteam.core.model.observation import SENT, Observation
from agentteam.core.model.timeline import Conversation, Step

from . import parts
from .attribution import UNEXPLAINED

NO_LOG, NO_NAME = "(no log)", "(none)"  # in place of a label that no log shows, or that is empty


class Joined(NamedTuple):
    """One session's counted calls, each with the step that shows it."""

    # Each conversation, with the counted call of each step, or None if it does not count here.
    conversations: list[tuple[Conversation, list[Observation | None]]]
    untraced: list[tuple[str, Observation]]  # calls that no step shows, with the part that says why
    gaps: list[Observation]  # those with no numbers
    # The rest describes the whole session, whichever calls are selected.
    heading: Conversation | None  # the one that names the session, if any log shows it
    branch: str  # on which most of its input was spent
    used: set[str]

    @property
    def has_root(self) -> bool:
        return self.heading is not None and not self.heading.subagent_id

    def branch_of(self, part: str) -> str:
        """Return an untraced call's branch. Only a side call is taken to be on the main one."""
        return self.branch if self.heading and part == parts.UNLISTED_CALLS else NO_LOG

    def observations(self) -> list[Observation]:
        traced = [call for _, calls in self.conversations for call in calls if call]
        return [*traced, *(call for _, call in self.untraced), *self.gaps]


def join(observations: Sequence[Observation], conversations: Sequence[Conversation]) -> Joined:
    """Give each counted call to the first step that shows it, so pass original logs first."""
    left = {call.key: call for call in observations if call.kind != "none"}
    joined: list[tuple[Conversation, list[Observation | None]]] = [
        (conversation, [None] * len(conversation.steps))
        for conversation in _with_side_calls(conversations)
    ]
    unmatched = []
    for conversation, calls in joined:
        for index, step in enumerate(conversation.steps):
            call = left.get(step.call.key)
            if call and call.input == step.call.input and call.variant == step.call.variant:
                calls[index] = left.pop(call.key)
            else:
                unmatched.append((calls, index, step.call))
    # Calls that were given one id are stored under other keys, and a copy can have another variant.
    rekeyed = {(call.variant, call.input): call for call in left.values() if call.variant}
    for calls, index, shown in unmatched if left else ():
        for call in (rekeyed.get((shown.variant, shown.input)), left.get(shown.key)):
            if call and call.input == shown.input and call.key in left:
                calls[index] = left.pop(call.key)
                break
    shown_keys = {shown.key for _, _, shown in unmatched}
    untraced = [(_why_untraced(call, call.key in shown_keys), call) for call in left.values()]
    counted = [pair for pair in joined if any(pair[1])]
    branches: Counter[str] = Counter()
    for conversation, calls in counted:
        for step, call in zip(conversation.steps, calls, strict=True):
            branches[step.branch] += call.input if call else 0
            if call and call.cache_read != step.call.cache_read:
                # The log has two reports of the call. A miss must be of the one that is priced.
                step.call = replace(step.call, cache_read=call.cache_read)
    named = [found for found, _ in counted or joined if found.session_id]
    return Joined(
        conversations=counted,
        untraced=untraced,
        gaps=[gap for gap in observations if gap.kind == "none"],
        heading=min(named, key=lambda found: bool(found.subagent_id), default=None),
        branch=max(branches, key=branches.__getitem__, default=""),
        used=set().union(*(found.used for found in conversations)),
    )


def _with_side_calls(conversations: Sequence[Conversation]) -> list[Conversation]:
    """Move calls that are logged apart, but read the root's context, into the root's timeline."""
    root = next((found for found in conversations if found.steps and not found.subagent_id), None)
    sides = [step for found in conversations if found.reads_root for step in found.steps]
    if root is None or not sides:
        return list(conversations)
    steps, times = root.steps.copy(), [step.call.at for step in root.steps]
    for side in sides:
        previous = max(bisect_right(times, side.call.at) - 1, 0)
        request = [replace(item, part=blocks.SYSTEM_NOTES) for item in side.entered]
        before = steps[previous]
        step = Step(side.call, previous, "side", 0, before.branch, before.preamble, entered=request)
        steps.append(step)
    others = (found for found in conversations if found is not root and not found.reads_root)
    return [replace(root, steps=steps), *others]


def _why_untraced(call: Observation, is_shown: bool) -> str:
    if call.flags & SENT:
        return parts.EVENTS
    if call.kind in ("remainder", "sum"):
        return parts.UNLISTED_CALLS
    return UNEXPLAINED if is_shown else parts.LOGS_GONE
