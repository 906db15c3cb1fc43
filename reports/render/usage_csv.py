"""`usage` as CSV. A missing figure is an empty cell, and `limited` names the inexact ones."""

import csv
import io

from agentteam.core.text import csv_cell
from agentteam.reports.models import UsageMeasures, UsageReport


def usage_csv(report: UsageReport) -> str:
    columns = [*report.by, *UsageMeasures.__struct_encode_fields__, "limited"]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    for row in report.rows:
        cells = (row[column] for column in columns)
        writer.writerow(csv_cell(" ".join(c) if isinstance(c, list) else c) for c in cells)
    return text.getvalue()
