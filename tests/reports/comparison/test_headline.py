"""X10: the leading sentence, the split of the input's delta, and which side ran first."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentteam.core.model.quality import Flag
from agentteam.reports.comparison.compare import compare, oldest_first
from agentteam.reports.comparison.deltas import delta_of
from agentteam.reports.comparison.headline import input_split
from agentteam.reports.comparison.model import Deltas
from support.analyses import exported, portable, second_launch

INCOMPLETE = [Flag("limited", "rootRuntimeInput", "Some is missing.", "incomplete_runs")]


@pytest.mark.parametrize(
    ("changes", "sentence"),
    [
        (
            {"root": 1600, "calls": 2, "cost": 0.03},  # one call fewer, at the mean size of 900
            "Cost went from $0.0500 to $0.0300 (-40%) and input from 3,000 to 1,600 tokens (-47%): "
            "-900 from the number of calls (3 to 2) and -500 from their size.",
        ),
        (
            {"root": 3030, "cost": None},
            "Input went from 3,000 to 3,030 tokens (+1.0%): both made 3 calls, so the whole change "
            "came from their size.",
        ),
        (
            {"side": 9000, "cost": 1.5, "calls": None},
            "Cost, with sub-agents and other side calls, went from $0.05 to $1.50 (+2,900%) and "
            "the main conversation's input from 3,000 to 3,000 tokens (0%).",
        ),
        (
            {"root": 2000, "cost": None, "flags": INCOMPLETE},
            "Input went from 3,000 to 2,000 tokens (lower bounds).",
        ),
        ({"case": "other"}, "These two cannot be compared, so no figures are shown."),
    ],
)
def test_the_sentence(changes, sentence):
    assert compare(portable(), second_launch(**changes)).headline == sentence


@settings(max_examples=100, derandomize=True)
@given(*[st.integers(0, 10**10)] * 2, *[st.integers(1, 10**4)] * 2)
def test_the_split_adds_up_and_is_the_same_either_way_round(tokens_a, tokens_b, calls_a, calls_b):
    def split(tokens, calls):
        deltas = (delta_of(*sides, limited=False) for sides in (tokens, calls))
        found = input_split(Deltas(**dict(zip(("input", "invocations"), deltas, strict=True))))
        return found.from_calls, found.from_size

    forward = split((tokens_a, tokens_b), (calls_a, calls_b))
    assert sum(forward) == tokens_b - tokens_a
    assert split((tokens_b, tokens_a), (calls_b, calls_a)) == (-forward[0], -forward[1])


def test_sides_in_the_wrong_order_are_pointed_out():
    earlier, later = portable(), second_launch(started="2027-01-01T11:00:00.000Z")
    assert "baseline ran after the candidate" in compare(later, earlier).notes[0]
    assert "ran after" not in str(compare(earlier, later).notes)
    assert oldest_first(later, earlier) == [earlier, later]


def test_the_page_can_leave_the_order_to_the_times(machine):
    later, earlier = (exported(started=f"2027-01-01T{hour}:00:00.000Z") for hour in (11, 10))
    files = {
        "baseline": {"name": "a", "content": later},
        "candidate": {"name": "b", "content": earlier},
    }
    found = machine.call("compare", files | {"oldestFirst": True})
    assert found["baseline"]["startedAt"] == "2027-01-01T10:00:00.000Z"
