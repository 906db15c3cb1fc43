"""Reports as pandas frames. Columns have the names of the JSON keys; a missing figure is NA."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from msgspec import Struct

from agentteam.core.errors import InputError
from agentteam.core.zone import local_zone
from agentteam.reports.usage.model import Grouping, UsageMeasures

if TYPE_CHECKING:
    from pandas import DataFrame


class Selection(TypedDict, total=False):
    """A range and filters, as the flags of `explain` and `sessions`. The default is seven days."""

    since: str | None
    until: str | None
    all: bool
    timezone: str | None
    agent: str | None
    runtime: str | None
    model: str | None
    branch: str | None


@dataclass(frozen=True)
class AnalysisFrames:
    """The tables of `analyze --json`. A nested key becomes a column such as `context.compiled`."""

    summary: dict[str, Any]
    runs: "DataFrame"
    calls: "DataFrame"  # in a report on one Run
    sessions: "DataFrame"
    agents: "DataFrame"
    ledger: "DataFrame"
    tool_output: "DataFrame"
    opportunities: "DataFrame"
    data_quality: "DataFrame"


@dataclass(frozen=True)
class ExplanationFrames:
    """The tables of `explain --json`. The parts sum to the input and cost of `totals`."""

    totals: dict[str, Any]
    previous: dict[str, Any] | None
    never_used: list[str]
    groups: "DataFrame"
    parts: "DataFrame"
    misses: "DataFrame"
    findings: "DataFrame"  # they overlap, so their costs have no sum
    sessions: "DataFrame"  # the dearest; `sessions_frame` has all
    calls: "DataFrame"  # these three are for one session or Run
    additions: "DataFrame"
    subagents: "DataFrame"
    data_quality: "DataFrame"


def usage_frame(
    by: Grouping | Sequence[Grouping] = ("day", "agent"),
    *,
    since: str | None = None,
    until: str | None = None,
    all: bool = False,
    timezone: str | None = None,
    agent: str | None = None,
    runtime: str | None = None,
    model: str | None = None,
) -> "DataFrame":
    """Return the rows of `usage --json`. `attrs` holds its `totals` and `dataQuality`."""
    groupings = [by] if isinstance(by, str) else list(by)
    period = {"since": since, "until": until, "all": all}
    filters = {"agent": agent, "runtime": runtime, "model": model}
    report = _report("usage", {"by": groupings, "timezone": _zone(timezone), **period, **filters})
    frame = _frame(
        report["rows"],
        [*groupings, *UsageMeasures.__struct_encode_fields__, "limited", "approximate"],
    )
    frame.attrs = {name: report[name] for name in ("totals", "dataQuality")}
    return frame


def explanation_frames(
    *, session: str | None = None, run: str | None = None, **selection: Unpack[Selection]
) -> ExplanationFrames:
    """Return where the money of a range, a session or a Run went, and what to change."""
    from agentteam.core.model.quality import Flag
    from agentteam.reports.explain import model

    selection["timezone"] = _zone(selection.get("timezone"))
    report = _report("explain", {"session": session, "run": run, **selection})

    def frame(key: str, row: type[Struct]) -> "DataFrame":
        return _frame(report.get(key) or [], row.__struct_encode_fields__, flatten=False)

    return ExplanationFrames(
        totals=report["totals"],
        previous=report["previous"],
        never_used=report["neverUsed"],
        groups=frame("groups", model.GroupTotal),
        parts=frame("parts", model.Part),
        misses=frame("misses", model.Misses),
        findings=frame("findings", model.Finding),
        sessions=frame("sessions", model.Session),
        calls=frame("calls", model.Call),
        additions=frame("additions", model.Addition),
        subagents=frame("subagents", model.Subagent),
        data_quality=frame("dataQuality", Flag),
    )


def sessions_frame(
    *,
    sort: Literal["cost", "time"] = "cost",
    search: str | None = None,
    **selection: Unpack[Selection],
) -> "DataFrame":
    """Return the rows of `sessions --json`. `attrs` holds its `totals` and `dataQuality`."""
    from agentteam.reports.explain.model import Session

    selection["timezone"] = _zone(selection.get("timezone"))
    report = _report("sessions", {"sort": sort, "search": search, **selection})
    frame = _frame(report["sessions"], Session.__struct_encode_fields__)
    frame.attrs = {name: report[name] for name in ("totals", "dataQuality")}
    return frame


def analysis_frames(
    window: str = "24h", *, agent: str | None = None, run: str | None = None
) -> AnalysisFrames:
    """Return the launch-level report. `run` is a ref or `last`. It leaves the switch as it is."""
    from agentteam.core.model.quality import Flag
    from agentteam.reports.analysis import model

    report = _report("analyze", {"window": window, "agent": agent, "run": run})
    calls = [call for member in report["runs"] for call in member.pop("calls", None) or ()]
    for session in report["sessions"]:
        del session["ledger"]
    return AnalysisFrames(
        summary=report["summary"],
        runs=_frame(report["runs"], model.Run.__struct_encode_fields__),
        calls=_frame(calls, model.Call.__struct_encode_fields__),
        sessions=_frame(report["sessions"], model.Session.__struct_encode_fields__),
        agents=_frame(report["agents"], model.AgentSummary.__struct_encode_fields__),
        ledger=_frame(report["ledger"]["blocks"], model.LedgerRow.__struct_encode_fields__),
        tool_output=_frame(
            report["ledger"]["toolOutput"], model.ToolOutput.__struct_encode_fields__
        ),
        opportunities=_frame(report["opportunities"], model.Opportunity.__struct_encode_fields__),
        data_quality=_frame(report["dataQuality"], Flag.__struct_encode_fields__),
    )


def _zone(timezone: str | None) -> str:
    if (zone := timezone or local_zone()) is None:
        raise InputError("this machine's time zone has no name; give one as `timezone`")
    return zone


def _report(operation: str, request: dict[str, Any]) -> Any:
    from agentteam.daemon.client.calls import call

    return json.loads(call(operation, json.dumps(request).encode()))


def _frame(
    rows: list[dict[str, Any]], columns_if_empty: Sequence[str], *, flatten: bool = True
) -> "DataFrame":
    import pandas

    if not rows:
        return pandas.DataFrame(columns=list(columns_if_empty))
    # Nullable types keep counts whole, and a missing one apart from zero.
    return pandas.json_normalize(rows, max_level=None if flatten else 0).convert_dtypes()
