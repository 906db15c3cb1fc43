"""What every back end does alike, seen through the port."""

import random
from contextlib import closing

import pytest

from agentteam.config.settings import load_settings
from agentteam.core.clock import BUCKET, DAY, END_OF_TIME, MINUTE
from agentteam.tsdb.backends import open_backend
from agentteam.tsdb.port import Point, Selection, highest_revisions
from agentteam.tsdb.schema import CALL, FACT, FAMILIES, GAPS, MEASUREMENTS, USAGE
from support.servers import fetch
from support.team import NOW

pytestmark = pytest.mark.server
ODD_NAMES = [
    *("", " ", "a b", "a,b=c", 'say "hi"', "it's", "back\\slash", "ends\\", "\\,", "\\n"),
    *(
        "two\nlines\r\n",
        "tab\t",
        "nul\0",
        "用量 助手",
        "😀",
        "%41",
        "100%",
        "a+b&c",
        "#x",
        "\ufffd",
    ),
    *("\u2028", "\u00a0", '"} or {host!="', "' OR 'a'='a", "$x", ".*", "x" * 200, "é" * 200),
]


@pytest.fixture
def opened(new_machine, cleanup):
    def open_tsdb(settings):
        folder = new_machine(settings).state
        tsdb = open_backend(load_settings(str(folder / "tsdb.yaml")), str(folder))
        for family in FAMILIES:
            assert not tsdb.store_limits(family).refusal
        return cleanup.enter_context(closing(tsdb))

    return open_tsdb


@pytest.fixture
def tsdb(opened, settings):
    return opened(settings)


def point(measurement, at, revision=1, value=1, host="h", agent="a"):
    named = {"host": host, "agent": agent}
    labels = tuple(named.get(name, "") for name in measurement.labels)
    values = range(value, value + len(measurement.fields))
    return Point(measurement, labels, (at, revision, *values))


def read(tsdb, measurement, start=0, end=END_OF_TIME, budget=10**6, **match):
    tsdb.flush()
    return tsdb.read(Selection(measurement, start, end, match, budget))


def points_of(tsdb, measurement, *span, **match):
    series = read(tsdb, measurement, *span, **match).series
    return {Point(measurement, labels, s) for labels, samples in series.items() for s in samples}


def test_every_measurement_round_trips_with_twelve_digits(tsdb):
    written = [point(each, NOW // DAY * DAY, value=10**12 - 20) for each in MEASUREMENTS.values()]
    written += [point(each, NOW // DAY * DAY - DAY, value=0) for each in MEASUREMENTS.values()]
    tsdb.write(written)
    assert {p for each in MEASUREMENTS.values() for p in points_of(tsdb, each)} == set(written)


def test_any_label_round_trips_and_matches_only_itself(tsdb):
    written = [point(USAGE, NOW, value=n, agent=name) for n, name in enumerate(ODD_NAMES)]
    tsdb.write(written)
    assert points_of(tsdb, USAGE) == set(written)
    for name, each in zip(ODD_NAMES, written, strict=True):
        assert points_of(tsdb, USAGE, agent=name) == {each}, name


def check_highest_revision_wins(tsdb):
    rng = random.Random(5)
    written = [
        point(measurement, NOW - step * measurement.step, revision, rng.randrange(10**6))
        for measurement in (USAGE, CALL)
        for step in range(40)
        for revision in rng.sample([*range(1, 12), measurement.step - 1], rng.randrange(1, 7))
    ]
    repeated = written + rng.choices(written, k=200)
    rng.shuffle(repeated)
    for first in range(0, len(repeated), 100):
        tsdb.write(repeated[first : first + 100])
    for measurement in (USAGE, CALL):
        expected = highest_revisions(p.sample for p in written if p.measurement is measurement)
        assert sorted(p.sample for p in points_of(tsdb, measurement)) == expected


def test_the_highest_revision_wins_in_any_order(tsdb):
    check_highest_revision_wins(tsdb)


@pytest.mark.parametrize("interval", ["1ms", "1m"])
def test_the_highest_revision_wins_under_dedup(start, opened, interval):
    server = start("victoriametrics", f"-dedup.minScrapeInterval={interval}")
    check_highest_revision_wins(opened(server.settings))


def test_a_range_selects_by_the_start_of_the_step(tsdb):
    first, second = point(GAPS, NOW, 500), point(GAPS, NOW + BUCKET, BUCKET - 1)
    tsdb.write([first, second])
    assert points_of(tsdb, GAPS, NOW, NOW + 1) == {first}
    assert points_of(tsdb, GAPS, NOW, NOW + BUCKET) == {first}
    assert points_of(tsdb, GAPS, NOW + 1, NOW + BUCKET + 1) == {second}
    assert points_of(tsdb, GAPS, NOW + 1, NOW + 2) == points_of(tsdb, GAPS, 0, NOW) == set()


@pytest.mark.parametrize(("budget", "cut"), [(0, True), (7, True), (10, True), (30, False)])
def test_p5_a_read_past_its_budget_says_so(tsdb, budget, cut):
    agents, steps = "abc", range(10)
    tsdb.write([point(USAGE, NOW - n * BUCKET, agent=name) for name in agents for n in steps])
    reading = read(tsdb, USAGE, budget=budget)
    assert (sum(map(len, reading.series.values())), reading.truncated) == (budget, cut)


def test_a_long_series_is_read_whole(start, opened):
    tsdb = opened(start("influxdb", http="max-row-limit = 100").settings)
    written = [point(GAPS, NOW - n * BUCKET, r, r) for n in range(4000) for r in (1, 2, 3)]
    tsdb.write(written)
    assert points_of(tsdb, GAPS) == set(written[2::3])


def test_deleting_takes_old_detail_only(tsdb):
    midnight = NOW // DAY * DAY
    old, new = point(FACT, midnight - BUCKET), point(FACT, midnight)
    totals = point(USAGE, midnight - DAY)
    tsdb.write([old, new, totals])
    tsdb.flush()
    tsdb.delete("detail", "h", midnight)
    assert (points_of(tsdb, FACT), points_of(tsdb, USAGE)) == ({new}, {totals})


def test_deleting_spares_other_hosts_and_other_products(server, opened):
    tsdb, theirs = opened(server.settings), point(FACT, NOW, host="other")
    path = "/write?db=agentteam&rp=agentteam_7d&precision=ms"
    lookalike = f"agentteam_factory,host=h,retention=7d,expires=2020-01-01 count=1i {NOW}"
    assert fetch(server.port, path, lookalike)[0] == 204
    tsdb.write([point(FACT, NOW), point(USAGE, NOW), theirs])
    tsdb.flush()
    for family in FAMILIES:
        tsdb.delete(family, "h", END_OF_TIME)
    assert (points_of(tsdb, FACT), points_of(tsdb, USAGE)) == ({theirs}, set())
    if hasattr(server, "export"):
        assert server.export("agentteam_factory_count")
    else:
        assert server.query("SELECT * FROM agentteam_7d.agentteam_factory")


def test_a_half_arrived_revision_is_never_returned(server, opened):
    tsdb, whole = opened(server.settings), point(USAGE, NOW)
    tsdb.write([whole])

    def write_one_field(timestamp):
        line = f"agentteam_usage,host=h,agent=a,retention=long input=999i {timestamp}"
        path = "/write?rp=agentteam_long&precision=ms" + "&db=agentteam" * tsdb.durable
        assert fetch(server.port, path, line)[0] == 204

    write_one_field(NOW + 2)
    assert (points_of(tsdb, USAGE), read(tsdb, USAGE).arriving) == ({whole}, False)
    write_one_field(NOW + 15 * MINUTE + 1)
    assert (points_of(tsdb, USAGE), read(tsdb, USAGE).arriving) == ({whole}, True)
