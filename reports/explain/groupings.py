"""Splits the totals by what only the logs show, for `usage --by session,branch,subagent,ticket`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from agentteam.core.model.observation import Observation
from agentteam.queries.totals import ChargeSample, GapCount, Totals, UsageSample, UsageSeries
from agentteam.reports.usage.groups import Part
from agentteam.reports.usage.model import LOG_GROUPINGS

from . import parts
from .breakdown import root_of
from .history import History
from .joining import NO_LOG, NO_NAME, Joined
from .source import Selection

_MAIN, _UNTYPED = "(main)", "(unnamed)"
Sample = TypeVar("Sample", UsageSample, ChargeSample)
_Labels = tuple[str, str, str]  # session, branch and sub-agent type


def split_by_logs(
    stored: Sequence[Part],
    selection: Selection,
    history: History,
    host: str,
    ticket_of: Callable[[str], str | None],
) -> list[Part]:
    """Split stored totals by the labels of their calls. What no log shows is one more part.

    The logs are those of `host`, so they say nothing about totals that leave that host out.
    """
    has_host = any(series.host == host for part in stored for series in part.totals.usage)
    sessions = history.source.sessions(selection.start, selection.end) if has_host else {}
    selections = {session: selection.within(*times) for session, times in sessions.items()}
    labelled, parents = [], {}
    for _, joined in history.selected_calls(selections):
        if joined.heading is not None and not joined.has_root:
            parents[joined.heading.subagent_id] = joined.heading.session_id
        calls: dict[_Labels, list[Observation]] = defaultdict(list)
        for labels, call in _labelled_calls(joined):
            calls[labels].append(call)
        labelled += [(labels, history.source.totals_of(same)) for labels, same in calls.items()]
    found = [
        Part(
            {
                "session": root_of(session, parents),
                "branch": branch or NO_NAME,
                "subagent": subagent,
                "ticket": NO_LOG if branch == NO_LOG else ticket_of(branch) or NO_NAME,
            },
            totals,
        )
        for (session, branch, subagent), totals in labelled
    ]
    traced = [part.totals for part in found]
    rest = dict.fromkeys(LOG_GROUPINGS, NO_LOG)
    return found + [Part({**part.labels, **rest}, _without(part.totals, traced)) for part in stored]


def _labelled_calls(joined: Joined) -> Iterator[tuple[_Labels, Observation]]:
    if (heading := joined.heading) is None:
        return
    for conversation, calls in joined.conversations:
        kind = (conversation.subagent_type or _UNTYPED) if conversation.subagent_id else _MAIN
        for step, call in zip(conversation.steps, calls, strict=True):
            if call is not None:
                yield (heading.session_id, step.branch, kind), call
    for part, call in joined.untraced:
        kind = _MAIN if part == parts.UNLISTED_CALLS else NO_LOG
        yield (heading.session_id, joined.branch_of(part), kind), call
    yield from (((heading.session_id, joined.branch, _MAIN), gap) for gap in joined.gaps)


def _without(stored: Totals, traced: Sequence[Totals]) -> Totals:
    """Return what is left of stored totals when those of traced calls are taken away."""
    usage = {series[:-1]: {s.at: s for s in series.samples} for series in stored.usage}
    charges = {labels: dict(samples) for labels, samples in stored.charges.items()}
    gaps = Counter({gap[:-1]: gap.times for gap in stored.gaps})
    for totals in traced:
        for series in totals.usage:
            _subtract(usage.get(series[:-1], {}), series.samples)
        for labels, samples in totals.charges.items():
            _subtract(charges.get(labels, {}), samples.values())
        gaps.subtract({gap[:-1]: gap.times for gap in totals.gaps})
    left = {
        labels: [s for s in samples.values() if s.observations] for labels, samples in usage.items()
    }
    return Totals(
        [UsageSeries._make((*labels, samples)) for labels, samples in left.items() if samples],
        [GapCount._make((*labels, times)) for labels, times in (+gaps).items()],
        charges,
    )


def _subtract(stored: dict[int, Sample], traced: Iterable[Sample]) -> None:
    for sample in traced:
        if sample.at in stored:
            at, revision, *values = stored[sample.at]
            left = (max(a - b, 0) for a, b in zip(values, sample[2:], strict=True))
            stored[at] = type(sample)(at, revision, *left)
