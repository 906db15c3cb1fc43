"""Findings about what a conversation did. Sums are in thousands of tokens, times $ a million."""

import pytest

from agentteam.core.model.timeline import Item
from support.findings import CHEAPER, Timeline, dollars, findings, prompt, result, system


def start(**options):
    return Timeline(system(10_000), **options)


def test_a_large_result_saves_what_is_over_the_limit():
    (found,) = findings(start().call(result(20_000, "make test", tool="Bash")).calls(10))
    assert dollars(found) == (0.45, 0.3375)  # 20 and 15, x (12.5 + 10 x 1)
    assert (found.subject, found.names) == ("tool.Bash", ["make test"])
    assert found.copy == '"bashOutputMaxChars": 15000'


@pytest.mark.parametrize("near", [{"tokens": 5000}, {"tokens": 9000, "attachments": 1}])
def test_a_result_within_the_limit_or_an_image_is_no_finding(near):
    assert findings(start().call(result(**near)).calls(50)) == []


def test_a_session_keeps_few_names_and_all_their_dollars():
    timeline = start()
    for number in range(12):
        timeline.call(result(6000, f"file{number}", text=number))
    (found,) = findings(timeline, kind="tool_results")
    assert dollars(found) == (1.296, 0.216)  # 6 and 1, x (12 x 12.5 + 66 x 1)
    assert found.names == [f"file{number}" for number in range(8)]
    assert found.title.startswith("12 Read results")


def test_a_second_copy_of_a_file_costs_its_write_and_its_reads():
    (found,) = findings(start().call(result(4000)).call(result(4000)).calls(10))
    assert (found.kind, dollars(found)) == ("repeated_reads", (0.09, 0.09))  # 4 x 22.5
    assert found.names == ["a.py"]


def test_a_file_that_changed_or_left_the_context_may_be_read_again():
    changed = start().call(result(4000)).call(result(4000, text="b")).calls(10)
    compacted = start().call(result(4000)).call(Item("summary", 500), compacted=True)
    assert findings(changed) == []
    assert findings(compacted.call(result(4000)).calls(10)) == []


def long(calls_after, size=125_000):
    return start().call(prompt(80_000)).call(prompt(size - 90_000)).calls(calls_after)


def test_compacting_saves_the_reads_less_the_compaction():
    (found,) = findings(long(20))
    # 20 calls each read 125 - 25 less. The compaction: a summary of 5 x 50, and one more call
    # that reads 10 x 1 and writes 15 x 12.5. The cost: 90 x 1 + 35 x 12.5, then 20 x 125 x 1.
    assert (found.kind, dollars(found)) == ("long_context", (3.0275, 1.5525))
    assert found.copy == '"autoCompactWindow": 133000'


def test_no_compaction_under_the_limit_or_too_near_the_end_to_pay():
    assert findings(long(200, size=100_000)) == []
    assert findings(long(4)) == []


def test_a_real_compaction_ends_the_saving():
    timeline = long(20).call(Item("summary", 40_000), compacted=True).calls(20)
    assert findings(timeline)[0].saving_usd == pytest.approx(1.5525)


def test_a_higher_limit_is_proposed_where_it_saves_nearly_as_much():
    (found,) = findings(long(100, size=300_000))
    assert found.copy == '"autoCompactWindow": 233000'


def subagent(kind, **options):
    return start(subagent_id="a", subagent_type=kind, **options).calls(10)


def test_a_subagent_is_priced_at_the_cheaper_models_rates():
    (found,) = findings(subagent("reviewer"))
    assert (found.kind, dollars(found)) == ("subagent_model", (0.225, 0.18))  # 10 x 22.5; 4/5 of it
    assert (found.names, found.copy) == (["reviewer"], "model: sonnet")
    assert "price only" in found.title


def test_a_cheap_subagent_an_advisor_and_the_main_model_are_no_findings():
    for near in (subagent("reviewer", model=CHEAPER), subagent("advisor"), start().calls(10)):
        assert findings(near) == []


def polling(*cycle, times, **options):
    timeline = start()
    for _ in range(times):
        for command in cycle:
            timeline.call(asks=[command], **options)
    return timeline.call()


@pytest.mark.parametrize("cycle", [["gh run view"], ["gh run view", "sleep 9"]])
def test_a_loop_costs_its_repeats(cycle):
    (found,) = findings(polling(*cycle, times=1 + 10 // len(cycle)))
    assert (found.kind, dollars(found)) == ("loop", (0.1, 0.1))  # 10 x 10 x 1
    assert found.names == ["gh run view"]


def test_one_long_wait_pays_for_the_cache_that_polling_kept_warm():
    (found,) = findings(polling("gh run view", times=31, after=60))
    assert dollars(found) == (0.3, 0.185)  # 30 x 10 x 1, less 10 x 11.5


def test_a_few_repeats_prompted_repeats_and_tests_between_edits_are_no_loop():
    edits = [command for number in range(20) for command in (f"edit {number}", "make test")]
    assert findings(polling("gh run view", times=5)) == []
    assert findings(polling("gh run view", times=20, prompted=True)) == []
    assert findings(polling(*edits, times=1)) == []
