"""A comparison as people read it. Text from a file stays text."""

import re

import pytest
from markdown_it import MarkdownIt

from agentteam.reports.comparison.compare import compare
from agentteam.reports.render.markdown import as_markdown
from agentteam.reports.render.terminal import as_text
from agentteam.reports.render.views.comparison import ROWS, comparison_document
from support.analyses import BLOCKS, portable, second_launch

HOSTILE = [
    "<script>alert(1)</script>",
    "`![x](https://example.invalid/x.png)`",
    "a | b \\| c",
    "end\\",
    "line\n\n# heading",
    "\x1b[2J\x9b31m\u202e",
    "**bold** @someone",
]
OUR_TAGS = {"h3", "h4", "p", "ul", "li", "code", "table", "thead", "tbody", "tr", "th", "td"}


def shown(*sides):
    return as_text(comparison_document(compare(*sides)), width=200)


def test_the_table():
    shorter = {**BLOCKS, "instructions.project": "x" * 40}
    text = shown(portable(), second_launch(root=2730, blocks=shorter, cost=0.0375))
    lines = [" ".join(line.split()) for line in text.splitlines()]
    order = [
        "Token comparison: comparable",
        "Measured",
        "Root input 3,000 2,730 -270 0.910",
        "Unattributed input 0 0 0 n/a",
        "Total cost $0.0500 $0.0375 -$0.0125 0.750",
        "Estimated (`character-classes`, version 1), never added to measured tokens",
        "instructions.project 100 10 -90 -270 size",
    ]
    assert [line for line in lines if line in order] == order
    assert "one run a side" in text
    assert not re.search("improve|regress|better|worse", text), "X1"


def test_x6_not_comparable_shows_no_figure():
    text = shown(portable(), second_launch(case="other", root=1234))
    assert "differ in the case" in text
    assert not re.search("3,000|1,234|Delta|Ratio", text)


@pytest.mark.parametrize("place", ["later", "blocks"], ids=["in the ledger", "in a reason"])
@pytest.mark.parametrize("name", HOSTILE)
def test_a_declared_id_stays_text(name, place):
    candidate = second_launch(declared_ids=[name], **{place: {**BLOCKS, name: "text"}})
    parts = list(comparison_document(compare(portable(), candidate)))
    assert as_text(parts, width=200).replace("\n", "").isprintable()
    html = MarkdownIt("commonmark").enable("table").render(as_markdown(parts))
    assert set(re.findall(r"<(\w+)", html)) <= OUR_TAGS
    assert "@someone" not in re.sub("<code>.*?</code>", "", html)
    if place == "later":
        assert re.search(r"</code></td>\n<td[^>]*>0</td>\n<td[^>]*>1</td>", html)


def test_a_long_ledger_fits_a_pull_request_and_says_what_it_leaves_out():
    many = {f"skill.s{number}": "text" for number in range(1500)}
    comparison = compare(portable(), second_launch(later=many))
    short = as_markdown(comparison_document(comparison))
    assert len(short) < 65_536
    assert f"{1502 - ROWS:,} more rows, of which {1500 - ROWS:,} changed" in short
    assert as_markdown(comparison_document(comparison, every_row=True)).count("skill.#") == 1500


def test_a_side_is_labelled_by_when_it_ran_and_never_by_an_end():
    text = shown(portable(), second_launch(started="2027-01-01T11:30:00.000Z"))
    assert re.search(r"Baseline: one Run, started .*10:00.*\n.*Candidate: .*started .*11:30", text)
    assert "ended" not in text
