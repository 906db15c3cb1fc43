"""`usage`: periods, cost and its three forms."""

import csv
import io
import random
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price

from agentteam.core.errors import InputError
from agentteam.core.model.bands import BANDS
from support.logs import (
    SONNET,
    answer,
    claude_path,
    codex_line,
    codex_path,
    codex_start,
    usage_record,
)
from support.machine import codes, lines


def sent(input=10, at=None, agent="a", **fields):
    about = {"agent": agent, "runtime": "claude", "cacheRead": 0, "cacheWrite": 0, "at": at}
    return {"type": "usage", "input": input, "output": 0, **about, **fields}


def rows(report, key):
    return [(row[key], row["input"]) for row in report["rows"]]


def test_days_follow_a_45_minute_offset(machine):
    machine.ingest(sent(1, "2026-12-01T18:14:59Z"), sent(2, "2026-12-01T18:15:00Z"))
    report = machine.usage(timezone="Asia/Kathmandu")
    assert rows(report, "day") == [("2026-12-01", 1), ("2026-12-02", 2)]


def test_daylight_saving_makes_a_day_of_25_hours(machine):
    times = ("04:00", "05:30", "06:30")
    machine.ingest(
        *(sent(1, f"2026-11-01T{time}:00Z") for time in times), sent(1, "2026-11-02T04:59:00Z")
    )
    zone = {"timezone": "America/New_York"}
    assert rows(machine.usage(**zone), "day") == [("2026-11-01", 4)]
    hours = [hour[11:] for hour, _ in rows(machine.usage(["hour"], **zone), "hour")]
    assert hours == ["00:00-04:00", "01:00-04:00", "01:00-05:00", "23:00-05:00"]


def test_ranges_include_both_dates_and_weeks_start_on_monday(machine):
    machine.ingest(*(sent(day, f"2026-12-{day:02}T23:59:00Z") for day in (5, 6, 7, 8)))
    report = machine.usage(["week"], since="2026-12-06", until="2026-12-07")
    assert rows(report, "week") == [("2026-11-30", 6), ("2026-12-07", 7)]
    assert rows(machine.usage(["month"], since="13d"), "month") == [("2026-12", 15)]


@pytest.mark.parametrize(
    "bad",
    [
        {"since": "01/02/2026"},
        {"timezone": "Mars/Base"},
        {"timezone": "../x"},
        {"until": "9999-12-32"},
        {"since": "2026-12-09", "until": "2026-12-01"},
    ],
)
def test_a_bad_range_or_zone_names_its_flag(machine, bad):
    with pytest.raises(InputError, match=f"^{next(iter(bad))}"):
        machine.usage(**bad)


def test_cost_is_the_sum_of_each_calls_own_price(machine):
    rng, events, expected = random.Random(5), [], 0
    models = (SONNET, "claude-haiku-5-5", "claude-opus-5-6", "gpt-5.6-sol", "deepseek-chat")
    for _ in range(400):
        input = rng.choice(
            [rng.randrange(1000, 600_000), *(edge + 1 for edge in BANDS), *BANDS[1:]]
        )
        read = rng.randrange(input)
        write = rng.randrange(input - read)
        hour, output, model = rng.randint(0, write), rng.randrange(5000), rng.choice(models)
        tier, at = rng.choice(["standard", "fast"]), rng.randrange(1_792_000_000, 1_797_000_000)
        moment = datetime.fromtimestamp(at, UTC)
        numbers = {"cacheRead": read, "cacheWrite": write, "cacheWrite1h": hour, "output": output}
        events.append(sent(input, moment.isoformat(), model=model, tier=tier, **numbers))
        usage = Usage(
            input_tokens=input,
            cache_read_tokens=read,
            cache_write_tokens=write,
            cache_write_1h_tokens=hour,
            output_tokens=output,
        )
        fast = {"speed": "fast"} if "claude" in model else {"service_tier": "priority"}
        context = fast if tier == "fast" else None
        expected += calc_price(
            usage, model, genai_request_timestamp=moment, price_context=context
        ).total_price
    machine.ingest(*events)
    assert machine.usage()["totals"]["costUsd"] == pytest.approx(float(expected), rel=1e-9)


def test_logs_give_their_tier_and_one_hour_writes(machine):
    split = {"cache_creation": {"ephemeral_1h_input_tokens": 1000}}
    machine.write(claude_path(), [answer("a", 1, (0, 0, 1000, 0), usage=split)])
    assert machine.usage()["totals"]["costUsd"] == pytest.approx(0.006)
    fast = codex_line(
        "event_msg", 2, type="thread_settings_applied", thread_settings={"service_tier": "priority"}
    )
    log = [usage_record("slow", 1, (1000, 0, 0)), fast, usage_record("fast", 3, (1000, 0, 0))]
    machine.write(codex_path(), [*codex_start(model="gpt-5.6-sol"), *log])
    priority = calc_price(
        Usage(input_tokens=1000), "gpt-5.6-sol", price_context={"service_tier": "priority"}
    )
    standard = calc_price(Usage(input_tokens=1000), "gpt-5.6-sol")
    assert priority.total_price > standard.total_price
    cost = machine.usage(runtime="codex")["totals"]["costUsd"]
    assert cost == pytest.approx(float(priority.total_price + standard.total_price))


def test_q2_an_unpriced_model_is_never_free_and_settings_price_history(machine):
    machine.ingest(sent(1000, model="house"))
    report = machine.usage(["model"])
    assert report["totals"]["costUsd"] is None
    machine.ingest(sent(1000, model="nickname"), sent(1000, model=f"anthropic/{SONNET}"))
    report = machine.usage(["model"])
    assert [row["costUsd"] for row in report["rows"]] == [0.003, None, None]
    assert ("limited", "costUsd") in {
        (flag["state"], flag["field"]) for flag in report["dataQuality"]
    }
    machine.configure(
        f"prices:\n  aliases: {{nickname: {SONNET}}}\n"
        "  overrides: {house: {input: 1, output: 2}}"
    )
    assert [row["costUsd"] for row in machine.usage(["model"])["rows"]] == [0.003, 0.001, 0.003]


def test_q1_nothing_is_no_data_and_not_zero(machine):
    report = machine.usage()
    assert not any(value or value == 0 for value in report["totals"].values())
    assert codes(report, "no_data") == {"no_usage"}


def test_the_advice_for_no_usage_fits_its_cause(machine):
    def advice(**request):
        return machine.usage(**request)["dataQuality"][0]["advice"]

    assert "Widen" not in advice(since="7d") and "demo" in advice(since="7d")
    machine.ingest(sent(1, "2026-10-01T00:00:00Z"))
    assert "Widen" in advice(since="7d")
    assert advice(agent="typo") == "`usage --all --by agent` lists the agents."


def test_a_capital_m_is_months_and_never_minutes(machine):
    assert machine.usage(since="3M")["since"] == "2026-09-20T12:00:00.000Z"
    assert machine.usage(since="13mo")["since"] == "2025-11-20T12:00:00.000Z"
    with pytest.raises(InputError, match=r"^window"):
        machine.analyze(window="3M")


def test_several_hosts_can_be_named_and_each_counts_once(machine):
    machine.configure("host: desk")
    machine.ingest(sent(7))
    assert rows(machine.usage(["host"], host="laptop, desk,desk"), "host") == [("desk", 7)]


def test_p5_a_query_past_its_limit_is_flagged(machine):
    machine.configure("limits: {queryPoints: 2}")
    machine.ingest(*(sent(1, f"2026-12-20T0{hour}:00:00Z") for hour in range(5)))
    assert (machine.totals()[0], codes(machine.usage())) == (2, {"query_limit"})
    assert "query_limit" in codes(machine.analyze())


NAMES = ['=cmd|"x"', "a,b\nc", "[bold]red[/]", "\x1b[2J\x9b1m", "用量", "<b>&"]


@pytest.mark.slow
def test_q2_names_stay_text_and_missing_figures_stay_missing_in_every_form(real_time_machine):
    machine = real_time_machine
    machine.cli(
        "ingest", "-", "--no-daemon", input=lines(sent(agent=n, cacheRead=None) for n in NAMES)
    )
    usage = ("usage", "--by", "agent", "--no-daemon")
    assert {row["agent"] for row in machine.cli_json(*usage)["rows"]} == set(NAMES)
    table = machine.cli(*usage, env={"COLUMNS": "120"}).stdout
    assert "[bold]red[/]" in table and "用量" in table and "unpriced" in table and "$0" not in table
    sheet = machine.cli(*usage, "--csv").stdout
    assert not {"\x1b", "\x9b"} & set(table + sheet + machine.cli("analyze", "--no-daemon").stdout)
    cells = list(csv.DictReader(io.StringIO(sheet)))
    assert {'\'=cmd|"x"', "a,b\nc"} < {row["agent"] for row in cells}
    assert {(row["input"], row["cacheRead"], row["costUsd"]) for row in cells} == {("10", "", "")}
