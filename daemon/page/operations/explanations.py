"""`explain` for the page: a range, a session or a Run."""

from msgspec import Struct
from msgspec.structs import replace

from agentteam.core.home.keys import Key
from agentteam.daemon.operations import Caller
from agentteam.daemon.page.refs import ref_of, session_named
from agentteam.daemon.service import Service
from agentteam.reports.explain import parts
from agentteam.reports.explain.model import Carrier, ExplainRequest, Explanation
from agentteam.reports.explain.privacy import without_session_text
from agentteam.reports.explain.report import explain_report
from agentteam.reports.explain.scope import Context
from agentteam.reports.render.views.explain import change_text

from .sessions import shown_session


class Request(Struct, forbid_unknown_fields=True):
    """`explain.session` is a ref here. `hide` leaves out titles, branches, files and commands."""

    explain: ExplainRequest
    hide: bool = False


class PartName(Struct):
    """What a part's id stands for."""

    group: parts.Group
    label: str


class Result(Struct, rename="camel"):
    """The report, with a ref in place of each session's id, and the words that go with it."""

    report: Explanation
    change: str  # from the period before
    part_names: dict[str, PartName]  # for the ids in its calls, and those that were never used
    session_id: str | None  # of the session that was asked for


def explain(service: Service, request: Request, caller: Caller) -> Result:
    key, asked = service.key, request.explain

    def build(context: Context) -> tuple[Explanation, str | None]:
        session_id = asked.session and session_named(
            asked.session, context.history.source.ids(), key
        )
        return explain_report(replace(asked, session=session_id), context), session_id

    report, session_id = service.reports.from_history(build, caller)
    ids = {part.id for part in report.parts}.union(report.never_used)
    for call in report.calls or ():
        ids.update(call.parts, (entry.part for entry in call.entered))
    return Result(
        report=_shown(report, key, hide=request.hide),
        change=change_text(report),
        part_names={
            part: PartName(parts.group_of(part), parts.label_of(parts.PartKey(part)))
            for part in ids
        },
        session_id=None if request.hide else session_id,
    )


def _shown(report: Explanation, key: Key, *, hide: bool) -> Explanation:
    def by_ref(carriers: list[Carrier]) -> list[Carrier]:
        return [replace(carrier, session=ref_of(carrier.session, key)) for carrier in carriers]

    shown = _without_text(report) if hide else report
    return replace(
        shown,
        sessions=[shown_session(session, key, hide=hide) for session in report.sessions],
        parts=[replace(part, sessions=[]) for part in shown.parts],  # `carriers` lists them all
        findings=[replace(found, sessions=by_ref(found.sessions)) for found in shown.findings],
    )


def _without_text(report: Explanation) -> Explanation:
    """Leave out the user's text. Unlike a saved report, keep what entered at each call."""
    calls = [
        replace(call, entered=[replace(entry, name="") for entry in call.entered])
        for call in report.calls or ()
    ]
    return replace(
        without_session_text(replace(report, calls=None)),
        calls=report.calls and calls,
        additions=report.additions and [replace(found, name="") for found in report.additions],
        subagents=report.subagents and [replace(found, title="") for found in report.subagents],
    )
