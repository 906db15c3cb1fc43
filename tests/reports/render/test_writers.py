"""The Markdown, CSV and HTML writers."""

import csv
import io

from agentteam.reports.render.csv import as_csv
from agentteam.reports.render.document import (
    Bar,
    Chart,
    Column,
    Count,
    Dollars,
    Heading,
    Row,
    Table,
    Time,
    Tokens,
    UserText,
)
from agentteam.reports.render.html import as_html
from agentteam.reports.render.markdown import as_markdown

AT = "2026-12-20T23:30:00Z"
TABLE = Table(
    [Column("name"), Column("at"), Column("input"), Column("cost"), Column()],
    [
        Row([UserText("=<b>|"), Time(AT), Tokens(41_230, True), Dollars(None), Bar(1, 2)]),
        Row(["total", "", Count(0), Dollars(1.234, approximate=True)], "bold"),
    ],
)


def test_markdown():
    assert as_markdown([Heading("Spend"), TABLE]).splitlines() == [
        "### Spend",
        "",
        "| name | at | input | cost |",
        "| --- | --- | --: | --: |",
        "| `=\\x3cb\\x3e\\x7c` | 2026-12-20 23:30 UTC | ≥41.2k | n/a |",
        "| **total** |  | **0** | **\\~$1.23** |",
    ]


def test_q2_csv_has_exact_figures_an_empty_missing_one_and_no_formula():
    assert list(csv.reader(io.StringIO(as_csv(TABLE)))) == [
        ["name", "at", "input", "cost"],
        ["'=<b>|", AT, "41230", ""],
        ["total", "", "0", "1.234"],
    ]


def test_q2_html_escapes_names_and_draws_no_bar_for_a_missing_figure():
    chart = Chart("Input", [("<i>", Count(2)), ("b", Count(1)), ("c", Count(None))])
    page = as_html([Heading("Spend"), chart, TABLE])
    assert "<title>Spend</title>" in page and "<h1>Spend</h1>" in page
    assert "<b>" not in page and "<i>" not in page and "<td>=&lt;b&gt;|</td>" in page
    assert page.count("<rect") == 2
