"""Finds the calls with no id that a fork repeats from its parent.

Equal numbers alone prove nothing, since siblings can make identical calls. A call is a replay
only if the parent had reached the same running total with it before the fork was made. For such
calls, `Observation.variant` stands for that running total.
"""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from agentteam.core.model import quality
from agentteam.core.model.observation import COPY, FORK_FLAGS, OWN, REPLAYED, Observation

from .recorder import CallRecorder


def settle_forks(recorder: CallRecorder) -> None:
    """Decide again which calls are replays, in each fork that the changed sessions can affect."""
    lineages, calls_of = recorder.state.lineages, recorder.observations.of_session
    for parent in lineages.parents_affected_by(recorder.observations.changed_sessions):
        originals = calls_of(parent)
        older = originals or next(filter(None, map(calls_of, lineages.ancestors_of(parent))), [])
        forks = ((f.replays_by, calls_of(f.session)) for f in lineages.replaying_forks(parent))
        for call, found in replay_flags(older, forks, parent_is_gone=not originals):
            if (flags := call.flags & ~FORK_FLAGS | found) != call.flags:
                recorder.revise(call, replace(call, flags=flags))


def replay_flags(
    originals: list[Observation],
    forks: Iterable[tuple[int, list[Observation]]],
    *,
    parent_is_gone: bool,
) -> Iterator[tuple[Observation, int]]:
    """Yield each call that a fork may have repeated, with its FORK_FLAGS.

    `forks` has the time at which each was made and its calls, earliest first. If the parent is
    gone, `originals` are the calls of the nearest ancestor that has any.
    """
    made_at = {call.variant: call.at for call in sorted(originals, key=lambda call: -call.at)}
    # With the parent gone, or cut short, the earliest fork's copy of a call counts for it.
    copied: set[int] = set()
    for forked_at, calls in forks:
        kept = set()
        for call in calls:
            if call.kind not in ("call", "sum") or call.flags & OWN:
                continue
            original = made_at.get(call.variant)
            unsure = parent_is_gone and not call.flags & COPY
            may_be_copy = unsure or bool(call.flags & COPY)
            replayed = original is not None and (original <= forked_at or may_be_copy)
            if may_be_copy:
                replayed |= call.variant in copied
                kept.add(call.variant)
            yield call, REPLAYED * replayed | quality.UNMARKED_FORK * unsure
        copied |= kept
