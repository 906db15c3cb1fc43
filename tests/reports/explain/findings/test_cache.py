"""Findings about the cache. Sums are in thousands of tokens, times dollars for a million."""

import pytest

from support.findings import CHEAPER, Timeline, dollars, findings, prompt, system


def with_pause(seconds, *, context=20_000, later=0, read=0, **options):
    timeline = Timeline(system(20_000), **options).call(prompt(context - 20_000))
    return timeline.call(prompt(1000), after=seconds, read=read, prompted=True).call(prompt(later))


def test_a_longer_lifetime_saves_the_miss_less_its_dearer_writes():
    (found,) = findings(with_pause(600), kind="cache_lifetime")
    # The miss: 20 x (12.5 - 1). The other writes: (20 + 1) x (20 - 12.5).
    assert dollars(found) == (0.23, 0.0725)
    assert (found.subject, found.copy) == ("miss.idle", '"promptCacheTtl": "1h"')


def test_subagents_have_a_lifetime_of_their_own():
    (found,) = findings(with_pause(600, subagent_id="a"), kind="cache_lifetime")
    assert found.copy == '"subagentPromptCacheTtl": "1h"'


@pytest.mark.parametrize(
    "near",
    [
        {"seconds": 600, "later": 10_000},  # 31 x 7.5 of writes outweigh the miss
        {"seconds": 3700},
        {"seconds": 290},
        {"seconds": 600, "runtime": "kimi"},  # it has no such setting
    ],
)
def test_no_longer_lifetime_where_it_would_not_pay(near):
    assert findings(with_pause(**near), kind="cache_lifetime") == []


def test_a_shorter_lifetime_saves_the_dearer_writes_less_its_misses():
    timeline = with_pause(600, read=20_000, later=79_000, hour=True)
    (found,) = findings(timeline, kind="cache_lifetime")
    # The writes: 100 x 7.5. The miss that it would bring: 20 x 11.5.
    assert dollars(found) == (0.75, 0.52)
    assert found.copy == '"promptCacheTtl": "5m"'


def test_no_shorter_lifetime_where_the_hour_pays():
    assert findings(with_pause(600, read=20_000, hour=True)) == []


def test_compacting_before_a_break_saves_the_write_less_the_compaction():
    (found,) = findings(with_pause(7200, context=95_000), kind="cache_expiry")
    # The miss: 95 x 11.5. Not written: (95 - 20 - 15) x 12.5. The compaction: 95 x 1 + 5 x 50.
    assert dollars(found) == (1.0925, 0.405)
    assert found.copy == "/compact"


def test_a_dear_break_in_a_small_context_has_a_cost_and_no_saving():
    (found,) = findings(with_pause(7200))
    assert (found.kind, dollars(found)) == ("cache_expiry", (0.23, None))


def test_a_break_that_a_longer_lifetime_cures_is_one_finding():
    assert [found.kind for found in findings(with_pause(600, context=95_000))] == ["cache_lifetime"]


def test_a_slow_tool_is_no_break():
    timeline = Timeline(system(20_000)).call(prompt(75_000)).call(after=7200, read=0)
    assert findings(timeline) == []


@pytest.mark.parametrize("cause", ["tools_changed", "system_changed"])
def test_a_change_in_mid_session_costs_its_miss(cause):
    (found,) = findings(Timeline(system(30_000)).call(read=10_000, change=cause))
    assert (found.subject, dollars(found)) == (f"miss.{cause}", (0.23, 0.23))  # 20 x 11.5


def test_a_change_of_model_costs_its_miss_at_the_new_price():
    (found,) = findings(Timeline(system(30_000)).call(read=0, model=CHEAPER))
    assert (found.subject, dollars(found)) == ("miss.model_changed", (0.069, 0.069))  # 30 x 2.3
    assert found.evidence[0].name == f"claude-opus-4-6 to {CHEAPER}"


def test_a_change_that_kept_the_cache_and_a_miss_with_no_cause_are_no_findings():
    assert findings(Timeline(system(30_000)).call(change="tools_changed").call(read=0)) == []


def uncached(calls):
    timeline = Timeline(system(20_000)).calls(calls - 1, cache=False)
    timeline.conversation.steps[0].call.cache_write = 0
    return timeline


def test_turning_the_cache_on_saves_the_reads_less_the_write():
    (found,) = findings(uncached(5))
    # Reads: 4 x 20 x (10 - 1). The write: 20 x (12.5 - 10).
    assert (found.kind, dollars(found)) == ("cache_unused", (0.72, 0.67))


def test_a_single_call_has_no_use_for_a_cache():
    assert findings(uncached(1)) == []
