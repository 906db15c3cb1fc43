"""A comparison as people read it. Text from a file stays text."""

import re

import pytest
from markdown_it import MarkdownIt

from agentteam.reports.comparison.compare import compare
from agentteam.reports.render.comparison_view import ROWS, comparison_parts
from agentteam.reports.render.document import as_markdown, as_text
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


def test_the_table():
    shorter = {**BLOCKS, "instructions.project": "x" * 40}
    text = as_text(comparison_parts(compare(portable(), second_launch(root=2730, blocks=shorter))))
    lines = [" ".join(line.split()) for line in text.splitlines()]
    order = [
        "Token comparison: comparable",
        "Measured",
        "Root input 3,000 2,730 -270 0.910",
        "Unattributed input 0 0 0 n/a",
        "Estimated (`utf8-bytes/4`, version 1), never added to measured tokens",
        "instructions.project 100 10 -90 -270 size",
    ]
    assert [line for line in lines if line in order] == order
    assert "one run a side" in text
    assert not re.search("improve|regress|better|worse", text), "X1"


def test_x6_not_comparable_shows_no_figure():
    text = as_text(comparison_parts(compare(portable(), second_launch(case="other", root=1234))))
    assert "`case`" in text
    assert not re.search("3,000|1,234|Delta|Ratio", text)


@pytest.mark.parametrize("place", ["later", "blocks"], ids=["in the ledger", "in a reason"])
@pytest.mark.parametrize("name", HOSTILE)
def test_a_declared_id_stays_text(name, place):
    candidate = second_launch(declared_ids=[name], **{place: {**BLOCKS, name: "text"}})
    parts = list(comparison_parts(compare(portable(), candidate)))
    assert as_text(parts).replace("\n", "").isprintable()
    html = MarkdownIt("commonmark").enable("table").render(as_markdown(parts))
    assert set(re.findall(r"<(\w+)", html)) <= OUR_TAGS
    assert "@someone" not in re.sub("<code>.*?</code>", "", html)
    if place == "later":
        assert re.search(r"</code></td>\n<td[^>]*>0</td>\n<td[^>]*>1</td>", html)


def test_a_long_ledger_fits_a_pull_request_and_says_what_it_leaves_out():
    many = {f"skill.s{number}": "text" for number in range(1500)}
    comparison = compare(portable(), second_launch(later=many))
    short = as_markdown(comparison_parts(comparison))
    assert len(short) < 65_536
    assert f"{1502 - ROWS:,} more rows, of which {1500 - ROWS:,} changed" in short
    assert as_markdown(comparison_parts(comparison, every_row=True)).count("skill.#") == 1500
