"""`usage` as CSV."""

from agentteam.reports.models import UsageReport

from .csv import as_csv
from .views.usage import usage_sheet


def usage_csv(report: UsageReport) -> str:
    return as_csv(usage_sheet(report))
