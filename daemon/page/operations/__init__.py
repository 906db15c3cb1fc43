"""The operations that only the page calls. Each adapts a report that a command also prints.

They name sessions by opaque refs, cut long lists, and leave the user's text out when asked to.
"""

from typing import Any

from agentteam.daemon.http.requests import operations_on
from agentteam.daemon.operations import COMPARE
from agentteam.daemon.operations.operation import Nothing, Operation
from agentteam.reports.status.model import StatusReport

from . import about, comparisons, explanations, now, sessions

_OWN: list[Operation[Any, Any]] = [
    Operation("about", Nothing, dict, about.describe),
    Operation("explanation", explanations.Request, explanations.Result, explanations.explain),
    Operation("session-list", sessions.ListRequest, sessions.SessionList, sessions.list_sessions),
    Operation("standing", now.Request, StatusReport, now.standing),
    Operation("carriers", sessions.CarriersRequest, sessions.Carriers, sessions.list_carriers),
    Operation(
        "comparison",
        comparisons.Request,
        dict,
        comparisons.compare,
        most_bytes=COMPARE.most_bytes,
    ),
]

PAGE_OPERATIONS = operations_on("page") | {operation.name: operation for operation in _OWN}
