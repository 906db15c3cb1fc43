"""Dividing input and cost among parts, and finding misses, on timelines built by hand."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentteam.core.model import quality
from agentteam.core.model.timeline import Preamble, Step
from agentteam.reports.explain.attribution import attribute, divide
from agentteam.reports.explain.costs import PricedCall, price_conversation
from agentteam.reports.explain.misses import find_misses
from agentteam.reports.pricing.rates import cost_of, per_million
from support.timelines import call, conversation, item, step

RATES = per_million(3, 15, 0.3, 3.75, 6)


def contexts(timeline):
    """Each step's tokens by part."""
    spans, found = attribute(timeline).spans, []
    for index in range(len(timeline.steps)):
        found.append(Counter())
        for span in spans:
            found[-1][span.item.part] += span.tokens * (span.first <= index < span.end)
    return [dict(+parts) for parts in found]


def priced(timeline, chosen=lambda index: True):
    calls = [
        PricedCall(c, cost_of(RATES, c.input, c.cache_read, c.cache_write, 0, c.output, 0, 0))
        if chosen(index)
        else None
        for index, c in enumerate(found.call for found in timeline.steps)
    ]
    return price_conversation(timeline, attribute(timeline), find_misses(timeline), calls)


def reading(*counts, size=1000, **fields):
    """A call that asks for a file, and gets it."""
    reply, results = [item("model.tool_calls", 40)], [item("tool.Read", size, ref="t1")]
    return step(*counts, reply=reply, results=results, **fields)


def test_e1_growth_goes_to_what_the_log_shows_and_is_carried():
    timeline = conversation(
        reading(10_000, 0, 50, entered=[item("task", 100)]), step(11_150), step(11_150)
    )
    first, second, third = contexts(timeline)
    assert first == {"start.unlisted": 9899, "task": 101}  # calibrated by the file's 1,100
    assert second == third == {**first, "model.tool_calls": 50, "tool.Read": 1100}


def test_e1_a_listed_start_is_divided_whole_and_estimates_never_add():
    preamble = Preamble((item("system.prompt", 3000),), (item("system.tools", 9000),))
    timeline = conversation(step(8000), preambles=[preamble], start_is_listed=True)
    assert contexts(timeline) == [{"system.prompt": 2000, "system.tools": 6000}]


def test_e2_growth_far_beyond_the_log_is_unexplained():
    parts = contexts(conversation(reading(10_000, 0, 50), step(19_050)))[1]
    assert (parts["tool.Read"], parts["unexplained"]) == (1000, 8000)


def test_e2_an_image_takes_the_growth_that_only_it_can_explain():
    timeline = conversation(
        step(10_000, results=[item("tool.Read", 4, attachments=1)]), step(11_500)
    )
    assert contexts(timeline)[1]["tool.Read"] == 1500


def test_a_placeholder_output_is_not_the_size_of_the_reply():
    first = reading(10_000, 0, 1, flags=quality.PLACEHOLDER_OUTPUT)
    assert contexts(conversation(first, step(11_040)))[1]["model.tool_calls"] == 40


def test_a_compaction_keeps_the_start_and_a_rewind_brings_messages_back():
    timeline = conversation(
        reading(10_000, 0, 50),
        step(11_050),
        step(10_300, compacted=True, entered=[item("summary", 300)]),
        step(11_070, previous=1, entered=[item("task", 20)]),
    )
    _, before, compacted, rewound = contexts(timeline)
    assert compacted == {"start.unlisted": 10_000, "summary": 300}
    assert rewound == {**before, "task": 20}


def test_cleared_results_and_thinking_that_a_prompt_drops_leave_the_context():
    first = reading(10_000, 0, 2040)
    first.reply.append(item("model.thinking", 100))
    timeline = conversation(
        first,
        step(13_040),
        step(11_060, prompted=True, entered=[item("task", 20)]),
        step(10_060, dropped=("t1",)),
    )
    thinking = [parts.get("model.thinking") for parts in contexts(timeline)]
    assert thinking == [None, 2000, None, None]
    assert contexts(timeline)[3] == {"start.unlisted": 10_000, "model.tool_calls": 40, "task": 20}


def test_e3_the_prefix_pays_the_read_rate_and_a_miss_is_a_part_of_its_own():
    timeline = conversation(
        reading(10_000, 0, 50), step(11_050, 10_000, second=1), step(11_050, 0, second=400)
    )
    costs, usd = priced(timeline), Counter()
    for span, _, carried in costs.spans:
        usd[span.item.part] += carried * 1e6
    assert usd["start.unlisted"] == pytest.approx(10_000 * (3.75 + 0.3 + 0.3))
    assert usd["tool.Read"] == pytest.approx(1000 * (3.75 + 0.3))
    assert costs.misses[2][:2] == (11_050, "idle")
    assert costs.costs[2].miss * 1e6 == pytest.approx(11_050 * (3.75 - 0.3))


@pytest.mark.parametrize(
    ("input", "read", "lost"),
    [
        (20_000, 17_952, None),
        (20_000, 17_951, 2049),
        (100_000, 95_000, None),
        (100_000, 94_999, 5001),
    ],
)
def test_e4_a_miss_is_over_both_thresholds(input, read, lost):
    misses = find_misses(conversation(step(input), step(input, read)))
    assert {index: miss.tokens for index, miss in misses.items()} == ({1: lost} if lost else {})


def test_e4_compactions_and_unreported_reads_are_no_misses():
    timeline = conversation(
        step(50_000), step(51_000, purpose="side"), step(9000, compacted=True), step(9500, None)
    )
    assert find_misses(timeline) == {}


TOOLS = [Preamble((item("system.prompt", 9),), (item("system.tools", n),)) for n in (1, 2)]
SYSTEM = [Preamble((item("system.prompt", n),), ()) for n in (1, 2)]


@pytest.mark.parametrize(
    ("cause", "fields", "preambles"),
    [
        ("model_changed", {"model": "other", "second": 900, "preamble": 1}, TOOLS),
        ("idle", {"second": 301, "preamble": 1}, TOOLS),
        ("tools_changed", {"second": 300, "preamble": 1, "change": "history_changed"}, TOOLS),
        ("system_changed", {"preamble": 1, "dropped": ("t",)}, SYSTEM),
        ("history_changed", {"dropped": ("t",)}, SYSTEM),
        ("unknown", {"prompted": True}, SYSTEM),
    ],
)
def test_e5_a_miss_has_the_first_cause_that_the_log_shows(cause, fields, preambles):
    timeline = conversation(step(50_000), step(50_000, **fields), preambles=preambles)
    assert find_misses(timeline)[1].cause == cause


def test_e5_a_pause_is_between_requests_and_against_the_lifetime_that_was_asked():
    hourly = conversation(Step(call(50_000, cache_write_1h=50_000)), step(50_000, second=3000))
    slow_reply = conversation(step(50_000), step(50_000, second=900, sent_at=call(0, second=9).at))
    uncached = conversation(Step(call(50_000, write=0)), Step(call(50_000, write=0, second=900)))
    causes = [find_misses(found)[1].cause for found in (hourly, slow_reply, uncached)]
    assert causes == ["unknown", "unknown", "never_cached"]


PARTS = ["task", "tool.Read", "model.thinking", "model.text", "system.notes", "summary"]
items = st.lists(
    st.builds(
        item,
        st.sampled_from(PARTS),
        st.sampled_from([0, 1, 40, 700, 30_000]),
        attachments=st.sampled_from([0, 0, 1]),
        ref=st.sampled_from(["", "a"]),
    ),
    max_size=3,
)


@st.composite
def timelines(draw):
    steps = []
    for index in range(draw(st.integers(1, 8))):
        input = draw(st.integers(0, 60_000))
        found = step(
            input,
            draw(st.integers(0, input)),
            draw(st.integers(0, 3000)),
            model=draw(st.sampled_from(["claude-opus-4-6", "claude-opus-4-7", ""])),
            previous=draw(st.integers(0, index - 1)) if index else None,
            purpose=draw(st.sampled_from(["reply", "reply", "side", "transcript"])),
            preamble=draw(st.integers(0, 1)),
            kept=draw(st.sampled_from([(), ("a",)])),
            dropped=draw(st.sampled_from([(), ("a",)])),
            **{name: draw(st.booleans()) for name in ("prompted", "compacted", "broken")},
            **{name: draw(items) for name in ("entered", "reply", "results")},
        )
        steps.append(found)
    return conversation(*steps, preambles=TOOLS, start_is_listed=draw(st.booleans()))


@given(timelines(), st.sets(st.integers(0, 7)))
def test_e1_e3_the_parts_of_any_calls_sum_to_their_input_and_cost(timeline, left_out):
    assert [sum(parts.values()) for parts in contexts(timeline)] == [
        found.call.input for found in timeline.steps
    ]
    costs = priced(timeline, lambda index: index not in left_out)
    calls, own = list(filter(None, costs.calls)), list(filter(None, costs.costs))
    assert all(span.tokens > 0 for span, _, _ in costs.spans)
    assert sum(span.tokens * count for span, count, _ in costs.spans) == sum(
        f.call.input for f in calls
    )
    parts = sum(usd for _, _, usd in costs.spans) + sum(c.miss + c.output + c.fees for c in own)
    assert parts == pytest.approx(sum(found.cost.usd for found in calls), abs=1e-9)


@given(st.integers(0, 10**9), st.lists(st.floats(0, 1e6), min_size=1, max_size=20))
def test_shares_are_whole_and_sum_exactly(tokens, weights):
    shares = divide(tokens, weights)
    assert (len(shares), sum(shares)) == (len(weights), tokens) and min(shares) >= 0
