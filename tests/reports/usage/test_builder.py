"""The builder alone, on totals made of single calls: costs, lower bounds and further labels."""

import random
from collections import defaultdict
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from agentteam.config.settings import Prices
from agentteam.core.clock import BUCKET, DAY, END_OF_TIME, bucket_of
from agentteam.core.model.bands import band_of
from agentteam.core.model.observation import Observation
from agentteam.daemon.costs import pricing_of
from agentteam.queries.totals import ChargeSample, GapCount, Totals, UsageSample, UsageSeries
from agentteam.reports.flags import CollectorStatus, SourceProblem
from agentteam.reports.pricing.price_book import PriceBook
from agentteam.reports.usage.groups import Part
from agentteam.reports.usage.model import UsageRequest
from agentteam.reports.usage.report import Range, build_usage, sum_of
from support.machine import NOON

BOOK = PriceBook(Prices())
OPUS, HAIKU = "claude-opus-5-5", "claude-haiku-4-5"
EVERY_FIGURE = ["input", "uncachedInput", "cacheRead", "cacheWrite", "output", "total", "costUsd"]


def call(model=OPUS, at=NOON, agent="app", runtime="claude", kind="invocation", **fields):
    counts = {"input": 1000, "cache_read": 0, "cache_write": 0, "output": 100, **fields}
    return Observation(0, 0, at, runtime, agent, 0, 0, "root", kind, model=model, **counts)


def gap(code, at=NOON, agent="app", runtime="claude"):
    return GapCount("h", agent, runtime, code, at, 1)


def totals_of(calls, gaps=()):
    points = defaultdict(lambda: defaultdict(list))
    for c in calls:
        cache = "both" if c.cache_write is not None else "read"
        band = str(band_of(c.kind, c.input))
        labels = "h", c.agent, c.runtime, c.model, c.origin, c.tier, band, c.kind, cache
        logged = c.logged_nano_usd or 0
        tokens = c.input, c.cache_read, c.cache_write or 0, c.cache_write_1h, c.output, 1, 0
        charge = c.web_searches, logged
        points[*labels, c.provider, c.region, "logged" * bool(logged)][bucket_of(c.at)].append(
            tokens + charge
        )
    totals = Totals([], list(gaps), defaultdict(dict))
    for labels, buckets in points.items():
        sums = {at: list(map(sum, zip(*rows, strict=True))) for at, rows in buckets.items()}
        totals.usage.append(
            UsageSeries(*labels, [UsageSample(at, 1, *s[:7]) for at, s in sums.items()])
        )
        for at, values in sums.items():
            if any(values[7:]):
                totals.charges[labels][at] = ChargeSample(at, 1, *values[7:])
    return totals


def report(calls=(), gaps=(), *, parts=None, problems=(), folders=None, weekday=0, **request):
    status = CollectorStatus(NOON, list(problems), {}, [], folders=folders or {})
    parts = parts or [Part({}, totals_of(calls, gaps))]
    return build_usage(UsageRequest(**request), Range(0, END_OF_TIME), parts, BOOK, status, weekday)


def flagged(built, state="limited"):
    return {(flag.code, flag.field) for flag in built.data_quality if flag.state == state}


def random_calls(seed):
    rng = random.Random(seed)
    for _ in range(600):
        model, provider = rng.choice(
            [
                (OPUS, ""),
                ("claude-haiku-5-5", ""),
                ("gpt-5.6-sol", "openai"),
                ("deepseek-v4-pro", ""),
                ("kimi-k3", "deepinfra"),
                ("house", "proxy"),
                ("house", ""),
            ]
        )
        input = rng.randrange(1000, 400_000)
        write = rng.randrange(input // 2)
        yield call(
            model,
            NOON
            - rng.choice([30 * DAY, 50 * DAY, 0])
            - rng.randrange(12 * BUCKET * rng.choice([1, 40])),
            rng.choice("ab"),
            input=input,
            cache_read=rng.randrange(input // 2),
            cache_write=write,
            cache_write_1h=rng.randint(0, write),
            provider=provider,
            region=rng.choice(["", "us"]),
            tier=rng.choice(["standard", "fast"]),
            web_searches=rng.choice([0, 0, 3]),
            logged_nano_usd=rng.randrange(1, 10**9) * rng.choice([0, 1, 1]) if provider else None,
        )


@pytest.mark.parametrize("zone", ["UTC", "America/New_York", "Asia/Kathmandu"])
def test_each_row_costs_the_sum_of_its_calls(zone):
    calls, expected = list(random_calls(zone)), defaultdict(float)
    for one in calls:
        day = datetime.fromtimestamp(one.at // 1000, ZoneInfo(zone)).date().isoformat()
        expected[day, one.agent] += BOOK.cost_of_call(one).usd or 0
    built = report(calls, by=["day", "agent"], timezone=zone)
    found = {(row["day"], row["agent"]): row["costUsd"] or 0 for row in built.rows}
    assert found == pytest.approx(expected, abs=1e-8)
    assert list(found) == sorted(found)
    assert built.totals.cost_usd == pytest.approx(sum(expected.values()), abs=1e-8)
    assert built.totals.input == sum(row["input"] for row in built.rows)
    assert sum_of(totals_of(calls), BOOK)[0].cost_usd == pytest.approx(built.totals.cost_usd)


def test_a_servers_cost_series_sums_to_the_reports_cost():
    totals, cost_of = totals_of(random_calls(1)), pricing_of(Prices(), BOOK).cost_of
    points = [
        cost_of(series[:-1], sample, totals.charges_of(series).get(sample.at))
        for series in totals.usage
        for sample in series.samples
    ]
    assert sum(nano for nano, _ in points) / 1e9 == pytest.approx(sum_of(totals, BOOK)[0].cost_usd)
    unpriced = [c for c in random_calls(1) if c.model == "house" and not c.logged_nano_usd]
    assert sum(tokens for _, tokens in points) == sum(c.input + c.output for c in unpriced)


@pytest.mark.parametrize(
    ("model", "provider", "logged", "usd", "doubts"),
    [
        ("house", "proxy", 5 * 10**8, 0.5, set()),
        ("house", "proxy", 0, None, {"unpriced"}),
        ("kimi-k3", "deepinfra", 5 * 10**8, 0.5, set()),
        ("kimi-k3", "deepinfra", 0, 0.0045, {"other_price"}),
        (OPUS, "anthropic", 5 * 10**8, 0.006, set()),
        ("kimi-k3", "ollama", 0, 0, set()),
    ],
)
def test_the_logged_cost_is_used_where_no_table_has_the_providers_price(
    model, provider, logged, usd, doubts
):
    built = report([call(model, provider=provider, logged_nano_usd=logged)])
    assert built.totals.cost_usd == usd
    assert {flag.code for flag in built.data_quality} == doubts


def test_a_logged_cost_for_only_some_calls_is_a_lower_bound():
    built = report([call("house", logged_nano_usd=10**9), call("house")])
    assert (built.totals.cost_usd, built.totals.limited) == (1, ["costUsd"])


def test_searches_add_their_fee_or_say_that_it_is_missing():
    assert report([call(web_searches=5)]).totals.cost_usd == 0.056
    built = report([call("glm-4.7", web_searches=5)])
    assert (flagged(built), built.totals.approximate) == ({("unpriced_search", "costUsd")}, [])


def test_a_cost_is_approximate_unless_it_is_known_to_be_short():
    remainder = call(kind="remainder")
    assert report([remainder]).totals.approximate == ["costUsd"]
    totals = report([remainder, call("house")]).totals
    assert (totals.limited, totals.approximate) == (["costUsd"], [])


def test_u10_a_placeholder_output_limits_output_and_cost_in_its_own_row():
    calls = [call(), call(HAIKU, NOON + BUCKET), call(at=NOON - DAY)]
    built = report(calls, [gap("placeholder_output")], by=["day", "model"])
    short = ["output", "total", "costUsd"]
    assert [row["limited"] for row in built.rows] == [[], [], short]
    assert built.totals.limited == short
    assert flagged(built) == {("placeholder_output", field) for field in short}
    assert not report(calls[1:2], [gap("placeholder_output")], model=HAIKU).data_quality


def test_u10_a_lost_call_limits_every_figure_but_not_another_runtimes_models():
    calls = [call(), call("gpt-5.5", runtime="codex"), call(agent="other")]
    built = report(calls, [gap("unfinished_call")], by=["agent", "model"])
    assert [row["limited"] for row in built.rows] == [EVERY_FIGURE, [], []]
    assert {field for _, field in flagged(built)} == {"input", "output", "total", "costUsd"}


def test_u10_a_gap_with_no_agent_limits_every_agent_and_a_wrong_time_limits_none():
    calls = [call(), call(agent="other")]
    rows = report(calls, [gap("uncovered_days", agent="")], by=["agent"]).rows
    assert [row["limited"] for row in rows] == [EVERY_FIGURE] * 2
    assert report(calls, [gap("bad_time")]).totals.limited == []


def test_an_unread_log_limits_its_runtime_up_to_its_last_change():
    calls = [call(), call(at=NOON + DAY), call("gpt-5.5", runtime="codex")]
    problem = SourceProblem("claude", "unreadable", NOON + 1)
    built = report(calls, problems=[problem], by=["day", "runtime"])
    assert [row["limited"] for row in built.rows] == [EVERY_FIGURE, [], []]
    assert built.totals.limited == EVERY_FIGURE
    assert ("unreadable", "costUsd") in flagged(built)


def test_a_runtime_without_cache_writes_does_not_limit_the_report():
    built = report(
        [call(), call("gpt-5.3-codex", runtime="codex", cache_write=None)], by=["runtime"]
    )
    assert not flagged(built)
    assert [(flag.field, flag.runtime) for flag in built.data_quality] == [("cacheWrite", "codex")]
    assert [row["cacheWrite"] for row in built.rows] == [0, None]
    assert built.totals.limited == ["cacheWrite"]


def test_parts_carry_labels_that_series_lack():
    parts = [
        Part({"branch": "main"}, totals_of([call(), call(HAIKU)])),
        Part({"branch": "fix"}, totals_of([call()], [gap("unfinished_call")])),
    ]
    built = report(parts=parts, by=["branch"])
    rows = [(row["branch"], row["input"], row["limited"]) for row in built.rows]
    assert rows == [("fix", 1000, EVERY_FIGURE), ("main", 2000, [])]


def test_a_week_starts_on_the_chosen_day():
    saturday_and_sunday = [call(at=NOON - DAY), call()]
    rows = report(saturday_and_sunday, by=["week"], weekday=6).rows
    assert [row["week"] for row in rows] == ["2026-12-13", "2026-12-20"]


def test_a_project_says_which_folder_it_is():
    rows = report([call(), call(agent="ci")], by=["agent"], folders={"app": "/work/app"}).rows
    assert [row["folder"] for row in rows] == ["/work/app", None]
