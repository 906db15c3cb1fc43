"""Prints `analyze` to this process's terminal."""

from agentteam.reports.analysis.model import Analysis

from .usage_table import print_document
from .views.analysis import analysis_document


def print_analysis(report: Analysis) -> None:
    print_document(analysis_document(report))
