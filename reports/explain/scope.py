"""Works out which calls a request asks about, and their totals."""

import difflib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from agentteam.core.clock import END_OF_TIME
from agentteam.core.errors import InputError
from agentteam.core.model.observation import Observation
from agentteam.core.text import printable
from agentteam.queries.query import Query
from agentteam.queries.totals import Totals
from agentteam.reports.flags import CollectorStatus, SourceProblem
from agentteam.reports.usage.groups import Part
from agentteam.reports.usage.model import UsageReport, UsageRequest
from agentteam.reports.usage.report import Range, build_usage, range_of, read_parts
from agentteam.runtimes.registry import RUNTIMES

from .breakdown import Amount, Breakdown, SessionCosts, root_of
from .history import History
from .model import ExplainRequest, Request
from .parts import LOGS_GONE, PartKey
from .source import Selection

DEFAULT_DAYS = 7
_IDS_SHOWN = 5


class Context(NamedTuple):
    """What the reports of this package are built from."""

    history: History
    query: Query
    status: CollectorStatus
    # Gives a Run's key and start, from its ref and Agent, or raises InputError.
    find_run: Callable[[str, str | None], tuple[int, int]]
    variables: Mapping[str, str] = {}  # the caller's, which may name its own session
    oldest: int = 0  # totals from before this time have expired


def selection_of(request: Request, context: Context, *, all_by_default: bool = False) -> Selection:
    """Turn a request's range and filters into a selection of calls."""
    usage = _usage_request(request)
    usage.all |= all_by_default and not (request.since or request.until)
    start, end = range_of(usage, context.status.now, DEFAULT_DAYS)
    filters = request.agent, request.runtime, request.model, request.branch
    return Selection(max(start, context.oldest), end, *filters)


def range_breakdowns(
    request: Request, selection: Selection, context: Context
) -> tuple[list[Breakdown], UsageReport]:
    """Return the breakdowns of a range, and its usage, which they sum to."""
    usage = range_usage(request, selection, context)  # first, which lowers the peak of memory
    breakdowns = context.history.breakdowns(selection)
    # The TSDB can know calls that this state never read, from before the state was lost.
    totals, known = usage.totals, Amount()
    for found in breakdowns:
        known.add(found.total.tokens, found.total.usd)
    if (tokens := (totals.input or 0) - known.tokens) > 0:
        usd = None if totals.cost_usd is None else max(totals.cost_usd - (known.usd or 0), 0)
        rest = Breakdown(
            calls=(totals.calls or 0) - sum(found.calls for found in breakdowns),
            output=(totals.output or 0) - sum(found.output for found in breakdowns),
            total=Amount(tokens, usd),
        )
        rest.parts[PartKey(LOGS_GONE)].add(tokens, usd)
        breakdowns.append(rest)
    return breakdowns, usage


def range_usage(request: Request, selection: Selection, context: Context) -> UsageReport:
    """Return what `usage` gives for a selection. Only the logs can tell a branch's share."""
    if selection.branch is None:
        return _stored_usage(request, selection, context)
    keys = [key for found in context.history.breakdowns(selection) for key in found.sessions]
    return usage_of_sessions(keys, request, selection, context)


def usage_of_sessions(
    sessions: list[int], request: Request, selection: Selection, context: Context
) -> UsageReport:
    """Return what `usage` would give for the selected calls of these sessions alone."""
    history = context.history
    if selection.branch is None:
        calls = (filter(selection.admits, history.source.observations(key)) for key in sessions)
        totals = list(map(history.source.totals_of, calls))
    else:
        joins = history.selected_calls(dict.fromkeys(sessions, selection))
        totals = [history.source.totals_of(joined.observations()) for _, joined in joins]
    return usage_of(totals, request, selection, context)


def _stored_usage(request: Request, selection: Selection, context: Context) -> UsageReport:
    usage, span = _usage_request(request), Range(selection.start, selection.end)
    parts = read_parts(usage, context.query, span)
    prices, truncated = context.history.prices, context.query.truncated
    return build_usage(usage, span, parts, prices, context.status, truncated=truncated)


def usage_of(
    totals: list[Totals], request: Request, selection: Selection, context: Context
) -> UsageReport:
    """Return the report that `usage` would give if these totals were all that there is."""
    span, parts = Range(selection.start, selection.end), [Part({}, found) for found in totals]
    status = context.status._replace(flags=[])
    if isinstance(request, ExplainRequest) and (request.session or request.run):
        status = status._replace(problems=_problems_near(totals, status.problems))
    return build_usage(_usage_request(request), span, parts, context.history.prices, status)


def _problems_near(totals: list[Totals], problems: Iterable[SourceProblem]) -> list[SourceProblem]:
    """Return the problems of logs that may belong to the session that has these totals.

    A log cannot, if it is another runtime's or was last written before the session began.
    """
    usage = [series for found in totals for series in found.usage]
    runtimes = {series.runtime for series in usage}
    began = min((sample.at for series in usage for sample in series.samples), default=0)
    return [
        problem
        for problem in problems
        if not usage or (problem.runtime in runtimes and (problem.modified or END_OF_TIME) >= began)
    ]


def _usage_request(request: Request) -> UsageRequest:
    return UsageRequest(
        by=[],
        since=request.since,
        until=request.until,
        all=request.all,
        timezone=request.timezone,
        agent=request.agent,
        runtime=request.runtime,
        model=request.model,
    )


def session_costs(name: str, selection: Selection, context: Context) -> list[SessionCosts]:
    """Return a session and its sub-agents. `name` is an id or its prefix, `last` or `current`."""
    history, ids = context.history, context.history.source.ids()
    if name == "last":
        name = _last_session(selection, context)
    name = _current_session(context) if name == "current" else name.strip() or name
    if not any(begins(found, name) for found in ids):
        ids = {**history.source.indirect_ids(), **ids}
    session_id = _match(name, ids)
    session = ids[session_id]
    family = dict.fromkeys([session, *history.source.descendants(session)], selection)
    found = list(history.costs(family))
    headings = [costs.joined.heading for costs in found]
    parents = {h.subagent_id: h.session_id for h in headings if h and h.subagent_id}
    parents.pop(session_id, None)  # a sub-agent can be asked about by its own id
    return [
        costs
        for costs, heading in zip(found, headings, strict=True)
        if costs.session == session
        or (heading and heading.subagent_id and root_of(heading.session_id, parents) == session_id)
    ]


def _current_session(context: Context) -> str:
    for spec in RUNTIMES.values():
        if session_id := context.variables.get(spec.session_variable):
            return session_id
    raise InputError(
        "session: `current` is the session of the agent that runs this command, and none has "
        "named itself here. Use `last`, or an id from `agentteam token sessions`."
    )


def _last_session(selection: Selection, context: Context) -> str:
    """Return the id of the session with the latest selected call that a log shows."""

    def latest_in(session: int) -> Iterator[tuple[int, str]]:
        for _, joined in context.history.selected_calls({session: selection}):
            if joined.heading is not None:
                yield from _times_of(joined.observations(), joined.heading.session_id)

    spans = context.history.source.sessions(selection.start, selection.end)
    if latest := _latest(spans, latest_in):
        return latest[1]
    raise InputError("session: there is no `last` one, as no log on this machine has such a call.")


def _match(name: str, ids: Mapping[str, int]) -> str:
    """Return the id that equals `name`, or else the only id that begins with it."""
    if name in ids:
        return name
    matches = [found for found in ids if name and begins(found, name)]
    if len(matches) == 1:
        return matches[0]
    problem = f"{len(matches):,} sessions begin with" if matches else "no session's id begins with"
    if not matches:
        starts = {found[: max(len(name), 8)]: found for found in ids}
        matches = [starts[near] for near in difflib.get_close_matches(name, starts, _IDS_SHOWN, 0)]
    nearest = "".join(f"\n  {printable(found)}" for found in matches[:_IDS_SHOWN])
    hint = f" The nearest are:{nearest}" if nearest else ""
    raise InputError(f"session: {problem} {name[:100]!r}.{hint}")


def begins(session_id: str, name: str) -> bool:
    """Whether an id begins with a name, also after a fixed start such as `session_`."""
    return session_id.startswith(name) or session_id.partition("_")[2].startswith(name)


def latest_call(context: Context) -> int | None:
    """Return the time of this machine's latest call, whatever the range and the filters."""
    source = context.history.source
    spans = source.sessions(context.oldest, END_OF_TIME)
    latest = _latest(spans, lambda session: _times_of(source.observations(session)))
    return latest[0] if latest else None


def _times_of(observations: Iterable[Observation], name: str = "") -> Iterator[tuple[int, str]]:
    """Yield the time of each call, with a name. A gap is no call, and may bear its file's time."""
    return ((call.at, name) for call in observations if call.kind != "none")


def _latest(
    spans: Mapping[int, tuple[int, int]], times_in: Callable[[int], Iterable[tuple[int, str]]]
) -> tuple[int, str] | None:
    """Return the latest of all sessions' times, reading only the sessions that may hold it."""
    latest = None
    for session in sorted(spans, key=lambda session: -spans[session][1]):
        if latest and latest[0] >= spans[session][1]:
            break
        latest = max(filter(None, [latest, *times_in(session)]), default=None)
    return latest
