"""The files of a scheduled report: JSON, Markdown, CSV and self-contained HTML."""

from collections.abc import Callable

import msgspec

from agentteam.config.schedules import Format, Schedule
from agentteam.core.clock import DAY
from agentteam.core.home.keys import Key
from agentteam.reports.analysis.model import Analysis
from agentteam.reports.explain.model import ExplainRequest, Explanation
from agentteam.reports.explain.privacy import without_session_text
from agentteam.reports.portable.explanation import portable_explanation
from agentteam.reports.portable.export import export_analysis
from agentteam.reports.portable.ids import Masker
from agentteam.reports.portable.importing import read_portable
from agentteam.reports.render.csv import as_csv
from agentteam.reports.render.html import as_html
from agentteam.reports.render.markdown import as_markdown
from agentteam.reports.render.views.scheduled import (
    scheduled_content,
    scheduled_document,
    scheduled_sheet,
)
from agentteam.reports.usage.model import Grouping, UsageReport, UsageRequest


def usage_requests(schedule: Schedule, analysis: Analysis) -> list[UsageRequest]:
    """Return the requests for the usage tables, over the analysis's own window.

    A portable schedule has no grouping by name, so its report never reads one.
    """
    period: Grouping = "hour" if (analysis.scope.window_ms or 0) <= 2 * DAY else "day"
    default: list[Grouping] = [period] if schedule.portable else [period, "agent", "model"]
    return [
        UsageRequest(
            by=[grouping],
            since=analysis.scope.since,
            timezone=str(schedule.zone()),
            agent=schedule.agent,
            host=schedule.host,
        )
        for grouping in dict.fromkeys(schedule.by or default)
    ]


def explain_request(schedule: Schedule, analysis: Analysis) -> ExplainRequest:
    """Return the request for the explanation of the analysis's own window."""
    zone = str(schedule.zone())
    return ExplainRequest(since=analysis.scope.since, timezone=zone, agent=schedule.agent)


def render(
    schedule: Schedule,
    analysis: Analysis,
    explanation: Explanation,
    usage: list[UsageReport],
    key: Key,
    folder: str,
) -> dict[str, bytes]:
    """Return each file's content, by its extension."""
    portable, explanation = None, without_session_text(explanation)
    if schedule.portable:
        # The explanation has a masker of its own, since its names must not be remembered (E8).
        masked = portable_explanation(explanation, Masker(key))
        as_json = export_analysis(analysis, key, folder, masked)
        # Read back, so that the other formats show only names that the allow-list let through.
        portable = read_portable(as_json, schedule.name)
    else:
        whole = {**msgspec.to_builtins(analysis), "explanation": explanation}
        as_json = msgspec.json.format(msgspec.json.encode(whole)) + b"\n"
    content = scheduled_content(analysis, explanation, usage, portable, schedule.host)
    writers: dict[Format, tuple[str, Callable[[], bytes]]] = {
        "json": ("json", lambda: as_json),
        "markdown": ("md", lambda: as_markdown(scheduled_document(content)).encode()),
        "csv": ("csv", lambda: as_csv(scheduled_sheet(content), line_end="\r\n").encode()),
        "html": ("html", lambda: as_html(scheduled_document(content)).encode()),
    }
    return {extension: write() for extension, write in (writers[f] for f in schedule.formats)}
