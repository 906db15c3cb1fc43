"""Merging two reports of one call, with no database."""

from itertools import permutations

import pytest
from msgspec.structs import replace

from agentteam.collector.counting.merge import is_same_call, merged
from agentteam.core.model import quality
from agentteam.core.model.observation import COPY, MAY_REPLAY, SHADOWED, Observation

CALL = Observation(1, 7, 1000, "own", "app", 5, 3, "root", "invocation", 0, "m", 100, 60, 0, 10)


def test_a_call_is_the_same_whichever_of_its_reports_comes_first():
    begun = replace(CALL, kind="none", flags=quality.UNFINISHED, input=0, output=0, model="")
    streaming = replace(CALL, flags=quality.PARTIAL_OUTPUT, output=1)
    copy = replace(CALL, flags=COPY, at=900, session=6, agent="fork", turn=0)
    for first, *rest in permutations([begun, streaming, copy, CALL]):
        for report in rest:
            first = merged(first, report)
        assert first == CALL


@pytest.mark.parametrize("order", [1, -1])
def test_what_pricing_needs_survives_a_report_that_lacks_it(order):
    full = replace(CALL, provider="aws", region="eu", web_searches=2, logged_nano_usd=9, project=4)
    assert merged(*[replace(CALL, logged_nano_usd=0), full][::order]) == full


def test_two_final_inputs_conflict_and_the_larger_counts():
    result = merged(CALL, replace(CALL, input=90))
    assert (result.input, result.flags) == (100, quality.CONFLICT)


def test_reading_a_line_again_keeps_what_its_launch_said():
    known = replace(CALL, named="reviewer", flags=SHADOWED)
    assert merged(known, CALL) == known


def test_a_compactions_replay_of_a_root_call_leaves_it_a_root_call():
    assert merged(replace(CALL, origin="compaction", flags=MAY_REPLAY), CALL).origin == "root"
    assert merged(CALL, replace(CALL, origin="compaction")).origin == "compaction"


def test_a_stream_takes_the_model_that_finished_it():
    begun = replace(CALL, at=990, flags=quality.PARTIAL_OUTPUT, output=1, model="refused")
    assert merged(begun, CALL) == replace(CALL, at=990)


def test_another_variant_is_another_call_unless_it_replays_the_same_numbers():
    other = replace(CALL, variant=8)
    assert not is_same_call(CALL, other)
    assert is_same_call(CALL, replace(other, flags=MAY_REPLAY))
    assert not is_same_call(CALL, replace(other, flags=MAY_REPLAY, input=101))
