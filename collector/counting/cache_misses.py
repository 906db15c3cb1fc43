"""Marks stored calls as cache misses, so that the totals keep them once the logs are gone.

Only a timeline shows a miss, and the collector reads none. The daemon examines sessions after
they change, and gives the results to `mark_misses`.
"""

from collections.abc import Mapping

from msgspec.structs import replace

from agentteam.core.model.observation import CacheMiss

from .recorder import CallRecorder

Verdicts = Mapping[int, CacheMiss | None]  # by the key of each call that a timeline shows


def mark_misses(recorder: CallRecorder, session: int, verdicts: Verdicts) -> None:
    """Store the verdicts on a session's calls. A call that no timeline shows stays as it is."""
    for call in recorder.observations.of_session(session):
        if (miss := verdicts.get(call.key, call.miss)) != call.miss:
            recorder.revise(call, replace(call, miss=miss))
