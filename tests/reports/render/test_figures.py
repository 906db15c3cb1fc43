"""How figures are written."""

import pytest

from agentteam.reports.render.document import Dollars, Tokens
from agentteam.reports.render.figures import figure_text
from support.numbers import NUMBERS


@pytest.mark.parametrize(("kind", "value", "text"), [(k, v, t) for k, _, v, t in NUMBERS])
def test_numbers(kind, value, text):
    assert figure_text(kind(value)) == text


def test_q2_marks():
    assert figure_text(Tokens(None, limited=True)) == "n/a"
    assert figure_text(Dollars(2, limited=True, approximate=True)) == "~$2.00"
    assert figure_text(Dollars(0.0012, limited=True)) == "≥$0.0012"
