"""The operations behind `status` and `status --watch`."""

from typing import TYPE_CHECKING

from msgspec import Struct

from agentteam.core.home import statusline
from agentteam.reports.periods import zone_named
from agentteam.reports.status.model import StatusReport, StatusRequest

from .operation import Caller, Nothing

if TYPE_CHECKING:
    from agentteam.collector.collector import Collector
    from agentteam.daemon.service import Service


class Version(Struct):
    """A value that changes whenever the collected data does."""

    version: str


def version(service: "Service", request: Nothing, caller: Caller) -> Version:
    return Version(service.version)


def status(service: "Service", request: StatusRequest, caller: Caller) -> StatusReport:
    """Build the report from this machine's own state, so that it works while a server is down."""
    from agentteam.daemon.tasks.budgets import check_budget
    from agentteam.reports.status.budgets import unknown_agent
    from agentteam.reports.status.report import status_report
    from agentteam.tsdb.schema import USAGE

    def reported_size(session_id: str) -> int | None:
        name = statusline.record_name(service.key, session_id)
        record = statusline.read_record(service.folder, name)
        return int(record.context_size) if record else None

    def build(collector: "Collector") -> StatusReport:
        context = service.reports.local_context(collector, caller)
        agents = {
            USAGE.label(labels, "agent") for labels in collector.state.points.series_of(USAGE)
        }
        budgets = [
            (standing, flags + unknown_agent(budget, agents))
            for budget, (standing, flags) in checked.items()
        ]
        return status_report(request, context, reported_size, budgets)

    zone_named(request.timezone)  # a bad request is refused before any log is read
    service.tariffs.prepare()
    service.catch_up(caller.environment)
    checked = {budget: check_budget(service, budget) for budget in service.settings.budgets}
    return service.use(build, deliver=False)
