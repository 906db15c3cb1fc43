"""Deletes what the state may no longer keep: detail past seven days, and totals past their age."""

from agentteam.core.clock import BUCKET, DAY, END_OF_TIME, detail_horizon

from . import prometheus_counters
from .counting.recorder import PROJECTS, CallRecorder
from .sources.cursors import Sources


def totals_horizon(days: int | None, now: int) -> int:
    """The time before which totals are deleted, or 0 if they are kept forever."""
    return max(detail_horizon(now) - (days - 7) * DAY - BUCKET, 0) if days else 0


def delete_before(
    recorder: CallRecorder, sources: Sources, detail_before: int, totals_before: int | None
) -> bool:
    """Delete detail, and totals if a time is given for them. Returns whether anything was there."""
    state = recorder.state
    changes = state.db.total_changes
    state.observations.delete_detail(detail_before)
    state.points.delete("detail", detail_before)
    if totals_before is not None:
        prometheus_counters.carry_over(recorder, totals_before)
        state.points.delete("totals", totals_before)
    if totals_before == END_OF_TIME:
        state.notes.delete(PROJECTS)
    state.launches.expire(detail_before, spare_active=detail_before < END_OF_TIME)
    sources.expire(detail_before)
    if deleted := state.db.total_changes > changes:
        state.drop_outbox_orphans()
    return deleted
