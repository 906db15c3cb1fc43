"""Per-Agent counters that never go down, as Prometheus needs: it takes a fall for a restart."""

from collections import Counter

from agentteam.collector.counting.recorder import CallRecorder
from agentteam.collector.state.database import read_note, write_note
from agentteam.core.clock import END_OF_TIME
from agentteam.tsdb.port import Selection
from agentteam.tsdb.schema import USAGE, UsageLabels, UsageSample

Counts = dict[tuple[str, str, str], int]  # by figure, Agent and runtime


def high_marks(recorder: CallRecorder) -> Counts:
    """After a correction downward, a counter stands still until the true total passes it."""
    before = _stored(recorder, "counters")
    marks = _sums(recorder, END_OF_TIME)
    marks.update(_stored(recorder, "expired counts"))
    result = {key: max(marks[key], before[key]) for key in marks.keys() | before.keys()}
    if result != dict(before):
        write_note(recorder.db, "counters", list(result.items()))
    return result


def carry_over(recorder: CallRecorder, before: int) -> None:
    """Totals from before this time are about to be deleted, and go on counting."""
    if before >= END_OF_TIME:
        recorder.db.execute("DELETE FROM notes WHERE name IN ('counters', 'expired counts')")
    elif sums := _sums(recorder, before):
        sums.update(_stored(recorder, "expired counts"))
        write_note(recorder.db, "expired counts", list(sums.items()))


def _stored(recorder: CallRecorder, name: str) -> Counter[tuple[str, str, str]]:
    return Counter(dict(read_note(recorder.db, name, list[tuple[tuple[str, str, str], int]]) or ()))


def _sums(recorder: CallRecorder, before: int) -> Counter[tuple[str, str, str]]:
    """A figure that a runtime does not report has no counter."""
    sums: Counter[tuple[str, str, str]] = Counter()
    reading = recorder.points.read(Selection(USAGE, 0, before, {}, END_OF_TIME))
    for labels, samples in reading.series.items():
        series = UsageLabels._make(labels)
        total = UsageSample._make(map(sum, zip(*samples, strict=True)))
        for figure, value, reported in (
            ("input_tokens", total.input, series.kind != "none"),
            ("output_tokens", total.output, series.kind != "none"),
            ("cache_read_tokens", total.cache_read, series.cache in ("both", "read")),
            ("cache_write_tokens", total.cache_write, series.cache in ("both", "write")),
            ("model_calls", total.observations, series.kind in ("invocation", "call")),
        ):
            if reported and total.observations:
                sums[figure, series.agent, series.runtime] += value
    return sums
