"""Prints `usage` to this process's terminal."""

import shutil
import sys

from agentteam.reports.models import UsageReport

from .document import Document
from .terminal import as_text
from .views.usage import usage_document


def print_document(document: Document) -> None:
    out, width = sys.stdout, shutil.get_terminal_size().columns
    out.write(as_text(document, width=width, colour=out.isatty(), encoding=out.encoding))


def print_usage(report: UsageReport) -> None:
    print_document(usage_document(report))
