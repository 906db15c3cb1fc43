"""Finds the cache misses of the sessions that have changed, and has the collector store them.

That takes a second reading of their logs, so it is done after the answer, a slice at a time. The
state says which sessions are left, so a kill loses nothing.
"""

import time
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from agentteam.collector.collector import Collector
from agentteam.collector.counting.cache_misses import Verdicts
from agentteam.core.model.observation import CacheMiss

if TYPE_CHECKING:
    from agentteam.daemon.service import Service
    from agentteam.reports.explain.source import SessionSource

_SLICE_SECONDS = 0.05  # how long the service's lock is held, unless one session takes longer
_QUIET_SECONDS = 2  # since the last report, as another often follows
# A session that keeps growing is read whole in each round, so rounds are spaced by their length.
_LEAST_REST, _MOST_REST, _REST_FACTOR = 10, 900, 100


class MissFinder:
    """Works through the sessions in rounds. Call `step` often; it does at most one slice."""

    def __init__(self, service: "Service") -> None:
        self._service = service
        self._left: list[int] = []
        self._seen_version = ""
        self._worked = self._next_round = 0.0

    def step(self) -> bool:
        """Examine a slice of sessions if that is due. Return whether the round has more."""
        service, began = self._service, time.monotonic()
        if began - service.reports.last_built < _QUIET_SECONDS:
            return False
        if not self._left:
            if service.version == self._seen_version or began < self._next_round:
                return False
            self._seen_version, self._worked = service.version, 0
            self._left = service.use(_unexamined, deliver=False)
        sessions, self._left = self._left, []  # after a failure, the next round starts over
        self._next_round, service.is_finding_misses = began + _LEAST_REST, False
        if sessions:
            self._left = service.use(partial(_examine_slice, service, sessions))
        self._worked += time.monotonic() - began
        if not self._left:
            rest = min(max(self._worked * _REST_FACTOR, _LEAST_REST), _MOST_REST)
            self._next_round = time.monotonic() + rest
        service.is_finding_misses = bool(self._left)
        return bool(self._left)


def examine_all(service: "Service") -> None:
    """Store the misses of every session that has changed, for a command with no daemon."""
    left = service.use(_unexamined, deliver=False)
    while left:
        left = service.use(partial(_examine_slice, service, left))


def examine_cached(service: "Service") -> None:
    """Store the misses of the changed sessions whose timelines a report has left in memory."""

    def examine(collector: Collector) -> None:
        source = service.reports.sessions_of(collector)
        if sessions := list(filter(source.is_cached, _unexamined(collector))):
            collector.record_misses(_verdicts(source, sessions))

    if service.reports.has_history:
        service.use(examine)


def _unexamined(collector: Collector) -> list[int]:
    return collector.state.observations.unexamined()


def _examine_slice(service: "Service", sessions: list[int], collector: Collector) -> list[int]:
    """Examine the first few sessions, and return the rest."""
    from agentteam.daemon.session_source import CollectedSessions

    if not collector.caught_up_at:  # it was reopened, and has yet to see which logs there are
        collector.catch_up()
    source = CollectedSessions(collector, service.lock)  # its timelines are dropped with it
    deadline, examined = time.monotonic() + _SLICE_SECONDS, dict[int, Verdicts]()
    for session in sessions:
        examined |= _verdicts(source, [session])
        if time.monotonic() > deadline:
            break
    collector.record_misses(examined)
    return sessions[len(examined) :]


def _verdicts(source: "SessionSource", sessions: Iterable[int]) -> dict[int, Verdicts]:
    from agentteam.reports.explain.joining import join
    from agentteam.reports.explain.misses import find_misses

    examined: dict[int, Verdicts] = {}
    for session, conversations in source.timelines(list(sessions)):
        verdicts: dict[int, CacheMiss | None] = {}
        for conversation, calls in join(source.observations(session), conversations).conversations:
            misses = find_misses(conversation)
            for index, call in enumerate(calls):
                if call is not None:
                    miss = misses.get(index)
                    verdicts[call.key] = CacheMiss(miss.tokens, miss.cause) if miss else None
        examined[session] = verdicts
    return examined
