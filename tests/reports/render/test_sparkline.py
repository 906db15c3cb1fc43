"""A sparkline fits the terminal that shows it."""

from agentteam.reports.render.document import Sparkline
from agentteam.reports.render.markdown import as_markdown
from agentteam.reports.render.terminal import as_text

RISE = [Sparkline(range(8))]


def test_a_narrow_terminal_gets_the_peaks():
    assert as_text(RISE) == as_markdown(RISE) == "▁▂▃▄▅▆▇█\n"
    assert as_text(RISE, width=4) == "▂▄▆█\n"


def test_a_terminal_with_no_blocks_gets_ascii():
    assert as_text(RISE, encoding="ascii") == "_.-:=+*#\n"
