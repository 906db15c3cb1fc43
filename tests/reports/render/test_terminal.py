"""The terminal writer: layout, narrow screens, colour and encodings."""

import random
import re
from zoneinfo import ZoneInfo

import pytest
from rich.cells import cell_len

from agentteam.reports.render.document import (
    Bar,
    Column,
    Count,
    Dollars,
    Heading,
    Items,
    Paragraph,
    Row,
    Share,
    Styled,
    Table,
    Time,
    Tokens,
    UserText,
)
from agentteam.reports.render.terminal import as_text

SPEND = Table(
    [Column("project"), Column("input"), Column("share"), Column("cost"), Column()],
    [
        Row([UserText("用量"), Tokens(41_230, limited=True), Share(0.996), Dollars(8), Bar(8, 8)]),
        Row(
            ["tools", Tokens(None), Share(0.004), Dollars(2, approximate=True), Bar(2, 8)], "dim", 1
        ),
        Row(["total", Count(41_230)], "bold"),
    ],
)


def test_a_document_is_laid_out_in_terminal_cells():
    document = [Heading("Spend", "a week"), SPEND, Paragraph("2 more", attached=True), Items(["a"])]
    assert as_text(document, width=40).splitlines() == [
        "Spend  a week",
        "project   input  share    cost",
        "用量     ≥41.2k   >99%   $8.00  ████████",
        "  tools     n/a    <1%  ~$2.00  ██",
        "total    41,230",
        "2 more",
        "",
        "- a",
    ]


def test_colour_changes_no_character():
    document = [Heading("Spend", "a week"), SPEND, Items([(Styled("limited:", "warning"), " why")])]
    coloured = as_text(document, colour=True)
    assert "\x1b[33mlimited:\x1b[0m why" in coloured
    plain = re.sub(r"\x1b\[\d+m", "", coloured)
    assert [line.rstrip() for line in plain.splitlines()] == as_text(document).splitlines()


def test_an_ascii_terminal_gets_aligned_ascii():
    lines = as_text([SPEND], width=42, encoding="ascii").splitlines()
    assert lines[:2] == [
        "project         input  share    cost",
        "\\u7528\\u91cf  >=41.2k   >99%   $8.00  ####",
    ]


@pytest.mark.parametrize(
    ("fit", "lines"),
    [
        ("fold", ["fix the     7", "login page"]),
        ("cut", ["fix the l…  7"]),
        ("cut_start", ["…ogin page  7"]),
        ("keep", ["fix the login page  7"]),
    ],
)
def test_text_that_is_too_wide(fit, lines):
    table = Table([Column(fit=fit), Column()], [Row([UserText("fix the login page"), Count(7)])])
    assert as_text([table], width=13).splitlines() == lines


def test_an_optional_column_goes_before_a_name_becomes_unreadable():
    columns = [Column(), Column(optional=True), Column()]
    table = Table(columns, [Row([UserText("billing-api"), Count(123_456), Count(7)])])
    assert as_text([table], width=23) == "billing-api  123,456  7\n"
    assert as_text([table], width=22) == "billing-api  7\n"


def test_prose_wraps_between_words_and_keeps_a_command_whole():
    item = "Then please run `agentteam token doctor` again."
    assert as_text([Items([item])], width=30).splitlines() == [
        "- Then please run",
        "  `agentteam token doctor`",
        "  again.",
    ]
    assert as_text([Paragraph(item, wrap=False)], width=30) == item + "\n"


@pytest.mark.parametrize(
    ("at", "shown"),
    [("2026-12-20T23:30:00Z", "Dec 21 05:15"), ("2025-12-20T23:30:00Z", "2025-12-21 05:15")],
)
def test_times_are_in_the_zone_asked_for_and_old_ones_name_their_year(at, shown, monkeypatch):
    monkeypatch.setattr("agentteam.core.clock.now", lambda: 1_798_761_600_000)  # 2027-01-01
    assert as_text([Paragraph(Time(at))], zone=ZoneInfo("Asia/Kathmandu")) == shown + "\n"


def test_any_text_fits_stays_printable_and_loses_nothing_when_folded():
    rng = random.Random(1)
    for _ in range(200):
        name = "".join(rng.choices("ab é用🙂\x1b\n\u202e", k=rng.randrange(60)))
        width, fit = rng.randrange(24, 90), rng.choice(["fold", "cut", "cut_start"])
        row = Row([UserText(name), Count(1000), Bar(1, 1)], indent=rng.randrange(2))
        table = Table([Column(fit=fit), Column(), Column()], [row])
        for element in (table, Paragraph(UserText(name))):
            text = as_text([element], width=width)
            assert all(cell_len(line) <= width and line.isprintable() for line in text.split("\n"))
            if fit == "fold":
                assert all(text.count(letter) == name.count(letter) for letter in "aé用🙂")
