"""What an explanation reads: the calls that the collector has counted, and their timelines."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from agentteam.core.clock import END_OF_TIME
from agentteam.core.model.observation import UNKNOWN_MODEL, Observation
from agentteam.core.model.timeline import Conversation
from agentteam.queries.totals import Totals


class SessionSource(Protocol):
    """Gives reports the calls and timelines of sessions, each named by its keyed hash."""

    def sessions(self, start: int, end: int) -> Mapping[int, tuple[int, int]]:
        """Return the sessions that may have calls in a range, with their first and last times."""

    def stamp(self, session: int) -> Hashable:
        """Return a value that changes whenever the session's calls or logs do."""

    def observations(self, session: int) -> list[Observation]:
        """Return what counts in a session, with `agent` and `model` as the totals name them."""

    def timelines(self, sessions: Sequence[int]) -> Iterator[tuple[int, list[Conversation]]]:
        """Yield each session with its conversations, originals before copies, in any order."""

    def totals_of(self, observations: Iterable[Observation]) -> Totals:
        """Return the totals that these observations make."""

    def ids(self) -> Mapping[str, int]:
        """Return the sessions whose logs are on disk, by the runtime's own id."""

    def indirect_ids(self) -> Mapping[str, int]:
        """Return the sessions that only the inside of a log names. This is slow."""

    def descendants(self, session: int) -> list[int]:
        """Return the sessions that were forked or started from a session, at any depth."""


class Selection(NamedTuple):
    """Which calls are being explained. A filter that is None matches every call."""

    start: int = 0
    end: int = END_OF_TIME
    agent: str | None = None
    runtime: str | None = None
    model: str | None = None
    branch: str | None = None  # only a timeline shows it, so `admits` leaves it out
    run: int | None = None

    def admits(self, call: Observation) -> bool:
        return (
            self.start <= call.at < self.end
            and self.agent in (None, call.agent)
            and self.runtime in (None, call.runtime)
            and (self.model is None or call.kind == "none" or self.model == model_label(call))
            and (
                self.run is None or (call.placement is not None and call.placement.run == self.run)
            )
        )

    def within(self, first: int, last: int) -> "Selection":
        """Drop each end of the range that cuts off none of a session, so that caches match."""
        start = self.start if self.start > first else 0
        return self._replace(start=start, end=self.end if self.end <= last else END_OF_TIME)


def model_label(call: Observation) -> str:
    return call.model or UNKNOWN_MODEL + call.runtime
