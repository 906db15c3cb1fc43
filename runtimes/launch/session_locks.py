"""Ties turns to a launch by the runtime's own session lock.

Some runtimes let one process at a time write to a session. So a turn that began while this
launch held the lock is this launch's. A turn that began outside the period in which the lock was
seen is left untied, however near it was.
"""

import time
from collections import namedtuple
from collections.abc import Callable, Iterator
from contextlib import suppress

from agentteam.core.clock import now

from .identity import RunningLaunch

# A session's lock, held by this launch since the time `since`. `logs()` lists the session's logs.
Hold = namedtuple("Hold", ["session", "since", "logs"])
# The start or the end of a turn, at the time that the runtime wrote for it.
Edge = namedtuple("Edge", ["turn", "at", "begins"])
EdgeReader = Callable[[bytes], Edge | None]


class _HeldSession:
    """Follows one session's logs for as long as the launch holds its lock."""

    def __init__(self, hold: Hold) -> None:
        self.hold = hold
        self.until = 0
        self._offsets: dict[str, int] = {}
        self._unproved: list[Edge] = []
        self._turns: set[str] = set()

    def newly_proved(self, edge_of: EdgeReader) -> list[str]:
        """Return the turns, not returned before, that began while the lock was held."""
        for line in self._new_lines():
            edge = None
            with suppress(ValueError, LookupError, TypeError):
                edge = edge_of(line)
            if edge and edge.at >= self.hold.since:
                self._unproved.append(edge)
        proved = []
        edges, self._unproved = sorted(self._unproved, key=lambda edge: edge.at), []
        ends = {edge.turn: edge.at for edge in edges if not edge.begins}
        # The lock is kept until a turn ends, which may be after it was last seen.
        self.until = max([self.until, *(ends.get(turn, 0) for turn in self._turns)])
        for edge in edges:
            if edge.at > self.until:
                self._unproved.append(edge)
            elif edge.begins:
                proved.append(edge.turn)
                self.until = max(self.until, ends.get(edge.turn, 0))
        self._turns.update(proved)
        return proved

    def _new_lines(self) -> Iterator[bytes]:
        for path in self.hold.logs():
            with suppress(OSError), open(path, "rb") as log:
                log.seek(self._offsets.setdefault(path, 0))
                for line in log:
                    if line.endswith(b"\n"):
                        self._offsets[path] += len(line)
                        yield line


def watch(
    launch: RunningLaunch, holds: Callable[[], list[Hold]], edge_of: EdgeReader, pause: float
) -> None:
    """Tie turns until the launch ends, then record its exit. `holds` is called every `pause` s."""
    followed: dict[tuple[str, int], _HeldSession] = {}
    while True:
        running, seen_at = launch.running(), now()
        held = {(hold.session, hold.since): hold for hold in holds()} if running else {}
        events = []
        for key, hold in held.items():
            if key not in followed:
                followed[key] = _HeldSession(hold)
                events.append(launch.tie(hold.session))
            followed[key].until = max(followed[key].until, seen_at)
        for session in followed.values():
            events += [launch.tie(session.hold.session, t) for t in session.newly_proved(edge_of)]
        followed = {key: followed[key] for key in held}
        if events:
            launch.record(*events)
        if not running:
            return launch.record_exit()
        time.sleep(pause)
