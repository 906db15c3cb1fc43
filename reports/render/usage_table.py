"""`usage` as a table with bars."""

from typing import Any

import msgspec

from agentteam.core.text import printable
from agentteam.reports.models import UsageReport

from .terminal import AT_LEAST, bar, console, figure, percent, print_quality, table

_FIGURES = ("input", "cached", "output", "calls", "per call", "cost")
_FIGURES_WIDTH = 56
_WIDEST_BAR = 24


def print_usage(report: UsageReport) -> None:
    out = console()
    rows: list[dict[str, Any]] = report.rows
    if rows:
        names = [[printable(row[key]) for key in report.by] for row in rows]
        names_width = sum(max(map(len, column)) + 2 for column in zip(*names, strict=True))
        width = min(out.width - names_width - _FIGURES_WIDTH, _WIDEST_BAR)
        grid = table(report.by or [""], _FIGURES)
        if width > 2:
            grid.add_column(no_wrap=True)
        largest = max(row["total"] for row in rows)
        for row, name in zip(rows if report.by else [], names, strict=False):
            bars = [bar(row["total"], largest, width)] if width > 2 else []
            grid.add_row(*name, *_cells(row, row["limited"]), *bars)
        limited = [flag.field for flag in report.data_quality if flag.state == "limited"]
        totals = _cells(msgspec.to_builtins(report.totals), limited)
        grid.add_row("total", *[""] * (len(report.by) - 1), *totals, style="bold")
        out.print(grid)
    else:
        out.print("No usage was measured in this range.")
    print_quality(out, report.data_quality)


def _cells(row: dict[str, Any], limited: list[str]) -> list[str]:
    cost = row["costUsd"]
    if cost is None:
        price = "unpriced"
    else:
        mark = AT_LEAST if "input" in limited else "~" if "costUsd" in limited else ""
        price = "<$0.01" if 0 < cost < 0.005 and not mark else f"{mark}${cost:,.2f}"
    return [
        figure(row["input"], lower_bound="input" in limited),
        percent(row["cacheHitRate"]),
        figure(row["output"], lower_bound="output" in limited),
        figure(row["calls"]),
        figure(row["inputPerCall"]),
        price,
    ]
