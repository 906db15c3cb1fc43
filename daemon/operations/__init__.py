"""The table of everything that commands, the HTTP API and the page can ask of the service.

To add an operation, write its handler and add one entry. Commands import this table, so handlers
import the service for type checking only.
"""

from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Raw

from agentteam.core import limits
from agentteam.daemon.schedules.runner import Results
from agentteam.reports.analysis.model import Analysis
from agentteam.reports.explain.model import (
    ExplainRequest,
    Explanation,
    SessionsReport,
    SessionsRequest,
)
from agentteam.reports.requests import AnalyzeRequest
from agentteam.reports.status.model import StatusReport, StatusRequest
from agentteam.reports.usage.model import UsageReport, UsageRequest

from . import collection, doctor, portable, reports, status
from .operation import Caller, Nothing, Operation, Route

if TYPE_CHECKING:
    from agentteam.daemon.service import Service

__all__ = ["OPERATIONS", "Caller", "perform"]

_BOTH: tuple[Route, ...] = ("api", "page")
_PAGE: tuple[Route, ...] = ("page",)

USAGE = Operation("usage", UsageRequest, UsageReport, reports.usage, _BOTH)
ANALYZE = Operation("analyze", reports.AnalyzeAndSwitch, Analysis, reports.analyze, _BOTH)
EXPLAIN = Operation("explain", ExplainRequest, Explanation, reports.explain, _BOTH)
SESSIONS = Operation("sessions", SessionsRequest, SessionsReport, reports.sessions, _BOTH)
STATUS = Operation("now", StatusRequest, StatusReport, status.status, _BOTH)
VERSION = Operation("version", Nothing, status.Version, status.version)
SCHEDULE = Operation("schedule", reports.ScheduleRequest, Results, reports.run_schedules)
DOCTOR = Operation("doctor", Nothing, doctor.Diagnosis, doctor.diagnose)
EVENTS = Operation("events", bytes, collection.Ingested, collection.ingest)
SWITCH = Operation(
    "switch", collection.SwitchRequest, collection.SwitchState, collection.switch, _BOTH
)
ERASE = Operation(
    "erase", collection.EraseRequest, Nothing, collection.erase, refused_to_agents="erase data"
)
FORGET = Operation(
    "forget",
    collection.ForgetRequest,
    collection.Forgotten,
    collection.forget,
    refused_to_agents="take usage back",
)
EXPORT = Operation("export", AnalyzeRequest, Raw, portable.export, _PAGE)
COMPARE = Operation(
    "compare", portable.Pair, Raw, portable.compare, _PAGE, most_bytes=4 * limits.ARTIFACT_BYTES
)
COMPARE_RUNS = Operation("compare-runs", portable.TwoRuns, Raw, portable.compare_runs, _BOTH)
COMPARE_SESSIONS = Operation(
    "compare-sessions", portable.TwoSessions, Raw, portable.compare_sessions, _BOTH
)

OPERATIONS: dict[str, Operation[Any, Any]] = {
    entry.name: entry for entry in list(globals().values()) if isinstance(entry, Operation)
}


def perform(service: "Service", name: str, body: bytes, caller: Caller) -> bytes:
    """Do the named operation, and return its result as JSON."""
    return msgspec.json.encode(OPERATIONS[name].perform(service, body, caller))
