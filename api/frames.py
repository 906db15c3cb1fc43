"""Reports as pandas frames. Columns have the names of the JSON keys; a missing figure is NA."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from agentteam.core.errors import InputError
from agentteam.core.zone import local_zone
from agentteam.reports.usage.model import Grouping, UsageMeasures

if TYPE_CHECKING:
    from pandas import DataFrame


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
    zone = timezone or local_zone()
    if zone is None:
        raise InputError("this machine's time zone has no name; give one as `timezone`")
    report = _report("usage", {"by": groupings, "timezone": zone, **period, **filters})
    frame = _frame(
        report["rows"],
        [*groupings, *UsageMeasures.__struct_encode_fields__, "limited", "approximate"],
    )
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


def _report(operation: str, request: dict[str, Any]) -> Any:
    from agentteam.daemon.client.calls import call

    return json.loads(call(operation, json.dumps(request).encode()))


def _frame(rows: list[dict[str, Any]], columns_if_empty: Sequence[str]) -> "DataFrame":
    import pandas

    if not rows:
        return pandas.DataFrame(columns=list(columns_if_empty))
    # Nullable types keep counts whole, and a missing one apart from zero.
    return pandas.json_normalize(rows).convert_dtypes()
