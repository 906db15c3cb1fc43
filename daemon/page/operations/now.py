"""`status` for the page."""

from msgspec import Struct
from msgspec.structs import replace

from agentteam.daemon.operations import Caller
from agentteam.daemon.operations.status import status
from agentteam.daemon.service import Service
from agentteam.reports.status.model import StatusReport, StatusRequest

from .sessions import shown_session


class Request(Struct, forbid_unknown_fields=True):
    """`hide` leaves out the sessions' titles, branches and commands."""

    status: StatusRequest
    hide: bool = False


def standing(service: Service, request: Request, caller: Caller) -> StatusReport:
    """Return the report, with a ref in place of each session's id."""
    report, key, hide = status(service, request.status, caller), service.key, request.hide
    return replace(
        report,
        sessions=[shown_session(session, key, hide=hide) for session in report.sessions],
        limits=[
            replace(limit, sessions=[shown_session(row, key, hide=hide) for row in limit.sessions])
            for limit in report.limits
        ],
    )
