"""Lists of sessions for the page. They are sorted and cut here, as there can be 10,000."""

from typing import Annotated, Literal, TypeVar

from msgspec import Meta, Struct
from msgspec.structs import replace

from agentteam.core.home.keys import Key
from agentteam.daemon.operations import Caller
from agentteam.daemon.page.refs import ref_of
from agentteam.daemon.service import Service
from agentteam.reports.explain.breakdown import Amount, by_session, rounded
from agentteam.reports.explain.model import Session, SessionsReport, SessionsRequest
from agentteam.reports.explain.parts import label_of
from agentteam.reports.explain.scope import Context, selection_of
from agentteam.reports.explain.sessions import session_row

Row = TypeVar("Row", bound=Session)
Length = Annotated[int, Meta(ge=1)]
SortKey = Literal[
    "costUsd", "input", "output", "calls", "title", "agent", "branch", "startedAt", "lastCallAt"
]
_FIELDS = dict(zip(Session.__struct_encode_fields__, Session.__struct_fields__, strict=True))


class ListRequest(Struct, forbid_unknown_fields=True):
    """Asks for the first `length` sessions in an order. `only` keeps those with these refs."""

    sessions: SessionsRequest
    sort: SortKey = "costUsd"
    descending: bool = True
    length: Length = 50
    only: set[str] | None = None
    hide: bool = False


class SessionList(Struct):
    """The `sessions` report with its rows cut, and how many rows and sessions it had."""

    report: SessionsReport
    rows: int
    count: int  # the row for usage that no log shows is no session


class CarriersRequest(Struct, forbid_unknown_fields=True):
    """Asks for the sessions that carried a part. `label` tells apart parts that share an id."""

    sessions: SessionsRequest
    part: str
    label: str
    length: Length = 5
    hide: bool = False


class Carried(Struct, rename="camel"):
    """A session, and its share of one part."""

    session: Session
    input: int
    cost_usd: float | None


class Carriers(Struct):
    """The sessions that a part cost most in, and how many carried it."""

    rows: list[Carried]
    count: int


def shown_session(session: Row, key: Key, *, hide: bool) -> Row:
    """Return a session with its ref as its id and, if `hide`, with none of the user's text."""
    if session.id is None:
        return replace(session, branch=None)
    text = {"title": "", "branch": None, "resume": None} if hide else {}
    return replace(session, id=ref_of(session.id, key), **text)


def list_sessions(service: Service, request: ListRequest, caller: Caller) -> SessionList:
    report, key = service.reports.sessions(request.sessions, caller), service.key
    rows = report.sessions
    if request.only is not None:
        rows = [row for row in rows if row.id and ref_of(row.id, key) in request.only]
    first = _sorted(rows, _FIELDS[request.sort], descending=request.descending)[: request.length]
    shown = [shown_session(row, key, hide=request.hide) for row in first]
    return SessionList(replace(report, sessions=shown), len(rows), sum(bool(r.id) for r in rows))


def _sorted(rows: list[Session], field: str, *, descending: bool) -> list[Session]:
    """Sort by a field. Rows that lack it go last either way, in the report's own order."""

    def value(row: Session) -> str | float:
        found: str | float = getattr(row, field)
        return found.casefold() if isinstance(found, str) else found

    known = [row for row in rows if getattr(row, field) is not None]
    missing = [row for row in rows if getattr(row, field) is None]
    return sorted(known, key=value, reverse=descending) + missing


def list_carriers(service: Service, request: CarriersRequest, caller: Caller) -> Carriers:
    def build(context: Context) -> Carriers:
        shares = []
        breakdowns = context.history.breakdowns(selection_of(request.sessions, context))
        for session in by_session(breakdowns):
            share = Amount()
            for part, amount in session.parts.items():
                # With text hidden, the parts that share an id are shown as one.
                if part.id == request.part and (request.hide or label_of(part) == request.label):
                    share.add(amount.tokens, amount.usd)
            if share.count and session.id:
                shares.append((share, session))
        shares.sort(key=lambda pair: pair[0].rank())
        rows = [
            Carried(
                shown_session(session_row(session), key, hide=request.hide),
                share.tokens,
                rounded(share.usd),
            )
            for share, session in shares[: request.length]
        ]
        return Carriers(rows, len(shares))

    key = service.key
    return service.reports.from_history(build, caller)
