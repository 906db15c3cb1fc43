"""Ties that a runtime's own session lock proves.

Codex and Kimi let one process at a time write to a session. So a turn that began while this
launch held the lock is this launch's. A turn that began outside what was seen of that hold is
left untied, however near it was.
"""

import time
from collections import namedtuple
from collections.abc import Callable, Iterator
from contextlib import suppress

from agentteam.core.clock import now

from .identity import RunningLaunch

# `since` is the earliest moment at which the lock can be said to have been this launch's.
Hold = namedtuple("Hold", ["session", "since", "logs"])
# One edge of a turn, at the time that the runtime wrote for it.
Edge = namedtuple("Edge", ["turn", "at", "begins"])
EdgeReader = Callable[[bytes], Edge | None]


class _Tenure:
    def __init__(self, hold: Hold) -> None:
        self.hold = hold
        self.until = 0
        self._offsets: dict[str, int] = {}
        self._unproved: list[Edge] = []
        self._turns: set[str] = set()

    def newly_proved(self, edge_of: EdgeReader) -> list[str]:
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
    """Tie turns until the launch ends."""
    tenures: dict[tuple[str, int], _Tenure] = {}
    while True:
        running, seen_at = launch.running(), now()
        held = {(hold.session, hold.since): hold for hold in holds()} if running else {}
        events = []
        for key, hold in held.items():
            if key not in tenures:
                tenures[key] = _Tenure(hold)
                events.append(launch.tie(hold.session))
            tenures[key].until = max(tenures[key].until, seen_at)
        for tenure in tenures.values():
            events += [launch.tie(tenure.hold.session, t) for t in tenure.newly_proved(edge_of)]
        tenures = {key: tenures[key] for key in held}
        if events:
            launch.record(*events)
        if not running:
            return launch.record_exit()
        time.sleep(pause)
