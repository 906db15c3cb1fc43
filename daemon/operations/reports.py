"""The operations that build reports."""

from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from agentteam.daemon.schedules import runner
from agentteam.reports.analysis.model import Analysis
from agentteam.reports.explain.model import (
    ExplainRequest,
    Explanation,
    SessionsReport,
    SessionsRequest,
)
from agentteam.reports.periods import span_of
from agentteam.reports.requests import AnalyzeRequest
from agentteam.reports.usage.model import UsageReport, UsageRequest

from .operation import Caller

if TYPE_CHECKING:
    from agentteam.daemon.service import Service


class AnalyzeAndSwitch(AnalyzeRequest, kw_only=True):
    """An analysis, with detailed collection turned on before it or off after it."""

    switch: Literal["keep", "on", "stop"] = "keep"


class ScheduleRequest(Struct, forbid_unknown_fields=True):
    """The schedule to run now, or None for all of them."""

    name: str | None = None


def usage(service: "Service", request: UsageRequest, caller: Caller) -> UsageReport:
    return service.reports.usage(
        request, caller.environment, with_folders=True, asked_at=caller.asked_at
    )


def explain(service: "Service", request: ExplainRequest, caller: Caller) -> Explanation:
    return service.reports.explain(request, caller)


def sessions(service: "Service", request: SessionsRequest, caller: Caller) -> SessionsReport:
    return service.reports.sessions(request, caller)


def analyze(service: "Service", request: AnalyzeAndSwitch, caller: Caller) -> Analysis:
    span_of(request.window, "window")  # a bad request changes nothing
    request.launch = request.launch or caller.launch
    if caller.agent and request.switch == "stop":
        service.notify("an agent cannot change detailed collection, so it stays as it is")
    elif not caller.agent and request.switch == "on" and not service.switch.on:
        service.turn(on=True)
        service.notify("detailed collection is now on; `analyze --stop` turns it off")
    report = service.reports.analyze(request, caller.environment)
    if request.switch == "stop" and not caller.agent:
        service.turn(on=False)
        service.notify("detailed collection is now off")
        report.collection = "off"
    return report


def run_schedules(service: "Service", request: ScheduleRequest, caller: Caller) -> runner.Results:
    from agentteam.daemon.tasks.misses import examine_all

    results = runner.run_now(service, request.name, caller.environment)
    examine_all(service)  # under cron with `--no-daemon`, nothing else would
    return results
