"""Flags the days whose logs a runtime may have deleted before they were ever read."""

from collections.abc import Iterator

from agentteam.collector.counting.recorder import CallRecorder
from agentteam.collector.state.notes import Note
from agentteam.collector.state.state import State
from agentteam.core.clock import DAY, HOUR
from agentteam.core.model import quality
from agentteam.core.model.observation import Observation
from agentteam.runtimes.adapters import ADAPTERS
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.project import UNKNOWN_AGENT
from agentteam.tsdb.schema import USAGE

from .cursors import Survey
from .roots import Root

_COLLECTED_AT = Note("collected at", int)  # the last pass, to within an hour
_SESSION = "uncovered days"  # the gaps belong to no real session


def is_due(state: State, now: int) -> bool:
    """Whether `note_pass` should run. Running it on every pass would write on every pass."""
    return abs(now - (state.notes.get(_COLLECTED_AT) or 0)) >= HOUR


def note_pass(recorder: CallRecorder, survey: Survey, just_learned: set[Root]) -> None:
    """Record that the logs are being read now, and flag the days that were missed since last time.

    A log that survives proves that no later log has been cleaned up, so only the time before the
    oldest log's last change can be uncovered.
    """
    state, now = recorder.state, recorder.ctx.now
    noted = state.notes.get(_COLLECTED_AT) or 0
    state.notes.set(_COLLECTED_AT, now)
    if now < noted:  # the clock was ahead, so the days since are not over yet
        for gap in recorder.observations.of_session(recorder.ctx.hash(_SESSION)):
            if gap.at > now - DAY:
                recorder.withdraw(gap)
    # The latest call that was read corrects a clock that was behind.
    calls = (cursor.latest for cursor, _ in state.cursors.by_source.values())
    last_pass = max(noted, max(calls, default=0)) or now
    if now - last_pass < DAY:
        return
    in_use = {USAGE.label(labels, "runtime") for labels in state.points.series_of(USAGE)}
    for (runtime, folder), oldest in survey.oldest_change.items():
        is_known = runtime in in_use and (runtime, folder) not in just_learned
        if is_known and (lifetime := ADAPTERS[runtime].log_lifetime(folder)) is not None:
            recorder.offer(
                list(_gaps(recorder.ctx, runtime, last_pass, min(oldest, now - lifetime)))
            )


def _gaps(ctx: DecodeContext, runtime: str, start: int, end: int) -> Iterator[Observation]:
    """One gap a day, so that a report of any of these days is flagged."""
    session = ctx.hash(_SESSION)
    for at in range(start, end, DAY):
        key = ctx.hash(f"uncovered {runtime} {at}")
        flags = quality.UNCOVERED
        yield Observation(key, 0, at, runtime, UNKNOWN_AGENT, session, 0, "root", "none", flags)
