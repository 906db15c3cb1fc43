"""Per-Agent counters that never go down, as Prometheus needs: it takes a fall for a restart."""

from collections import Counter

from agentteam.collector.counting.recorder import CallRecorder
from agentteam.collector.state.notes import Note
from agentteam.core.clock import END_OF_TIME
from agentteam.tsdb.port import Selection
from agentteam.tsdb.schema import USAGE, UsageLabels, UsageSample

Counts = dict[tuple[str, str, str], int]  # by figure, Agent and runtime
_Stored = list[tuple[tuple[str, str, str], int]]
_HIGH_MARKS = Note("counters", _Stored)
_EXPIRED = Note("expired counts", _Stored)


def high_marks(recorder: CallRecorder) -> Counts:
    """Return the counters. After a correction downward, each waits for the total to pass it."""
    before = _stored(recorder, _HIGH_MARKS)
    marks = _sums(recorder, END_OF_TIME)
    marks.update(_stored(recorder, _EXPIRED))
    result = {key: max(marks[key], before[key]) for key in marks.keys() | before.keys()}
    if result != dict(before):
        recorder.state.notes.set(_HIGH_MARKS, list(result.items()))
    return result


def token_totals(recorder: CallRecorder) -> tuple[int, int]:
    """The input and the output of all the totals that the state holds."""
    by_figure: Counter[str] = Counter()
    for (figure, _, _), value in _sums(recorder, END_OF_TIME).items():
        by_figure[figure] += value
    return by_figure["input_tokens"], by_figure["output_tokens"]


def carry_over(recorder: CallRecorder, before: int) -> None:
    """Keep the totals from before a time in the counters, as they are about to be deleted."""
    if before >= END_OF_TIME:
        recorder.state.notes.delete(_HIGH_MARKS)
        recorder.state.notes.delete(_EXPIRED)
    elif sums := _sums(recorder, before):
        sums.update(_stored(recorder, _EXPIRED))
        recorder.state.notes.set(_EXPIRED, list(sums.items()))


def _stored(recorder: CallRecorder, note: Note[_Stored]) -> Counter[tuple[str, str, str]]:
    return Counter(dict(recorder.state.notes.get(note) or ()))


def _sums(recorder: CallRecorder, before: int) -> Counter[tuple[str, str, str]]:
    """Sum the totals from before a time. A figure that is not reported has no counter."""
    sums: Counter[tuple[str, str, str]] = Counter()
    result = recorder.points.read(Selection(USAGE, 0, before, {}, END_OF_TIME))
    for labels, samples in result.series.items():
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
