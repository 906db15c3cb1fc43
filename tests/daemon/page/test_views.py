"""Every view on the sample data, against what the commands print."""

import shlex
from itertools import groupby

import pytest
from playwright.sync_api import expect

from agentteam.cli.commands.demo.logs import write_demo
from agentteam.core import clock
from agentteam.core.home.switch import Switch
from agentteam.core.text import compact
from support.browser import click, figures, link_of, rows, settled, visit
from support.machine import Machine
from support.numbers import NUMBERS

pytestmark = [pytest.mark.browser, pytest.mark.slow]

MEASURES = ("input", "invocations", "averageInputPerInvocation", "output")


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """No call is near the start of a three-day window, which moves on as the tests run."""
    made = Machine(tmp_path_factory.mktemp("sample"))
    Switch.turn(str(made.state), on=True, now=clock.now())
    write_demo(made.home, made.state, clock.now())
    yield made
    made.close()


@pytest.fixture
def page(sample, visitor):
    return visit(visitor.open(link_of(sample)), "range=3d")


def part(whole, keys):
    return {key: whole[key] for key in keys}


def as_printed(sample, page):
    """The result of the command that the page says it equals."""
    return sample.cli_json(*shlex.split(page.locator("footer code").inner_text())[2:])


def test_overview_equals_usage(sample, page):
    visit(page, "range=all&by=model")
    usage = sample.cli_json("usage", "--all", "--by", "model")
    shown = figures(page.locator(".tiles"))
    assert shown == part(
        usage["totals"], usage["totals"].keys() - {"cacheWrite", "limited", "approximate"}
    )
    assert part(as_printed(sample, page)["totals"], shown) == pytest.approx(shown)
    columns = ("total", "costUsd", "cacheHitRate", "calls", "inputPerCall")
    largest_first = sorted(usage["rows"], key=lambda row: -row["total"])
    assert rows(page, "breakdown") == [(row["model"], part(row, columns)) for row in largest_first]
    expect(page.locator("#attribution")).to_contain_text("last 7 days, not the chosen range")


def test_r4_root_and_unattributed_equal_analyze(sample, page):
    summary = sample.cli_json("analyze", "--window", "3d")["summary"]
    assert figures(page.locator("#attribution")) == {
        "rootRuntimeInput": summary["rootRuntimeInput"],
        "unattributedUsage": summary["unattributedUsage"]["input"],
        "totalObservedInput": summary["totalObservedInput"],
    }


@pytest.mark.parametrize("zone", ["Asia/Kathmandu", "America/Los_Angeles"])
def test_each_bar_is_its_period_in_the_browsers_zone(sample, new_visitor, zone):
    page = new_visitor(timezone_id=zone).open(link_of(sample))
    for query, period in (("range=3d", "hour"), ("range=all", "day"), ("range=200d", "week")):
        visit(page, query)
        expect(page.locator("#timeline h2")).to_have_text(f"Tokens per {period}")
        span = ["--all"] if "all" in query else ["--since", query.removeprefix("range=")]
        usage = sample.cli_json("usage", *span, "--by", period, "--timezone", zone)
        tips = page.locator("token-chart").evaluate(
            """chart => Array.from({length: 80}, () => {
                chart.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
                return ["h3", ".tip-total b"].map(part => tooltip.querySelector(part)?.textContent);
            })"""
        )
        totals = [total for (_, total), _ in groupby(tips) if total]
        marks = ["≥" * ("total" in row["limited"]) for row in usage["rows"]]
        assert totals == [
            m + compact(row["total"]) for m, row in zip(marks, usage["rows"], strict=True)
        ]


def test_range_and_filters_live_in_the_url(sample, page):
    click(page, "button", "All")
    page.get_by_label("Runtime", exact=True).select_option("claude")
    click(settled(page), "link", "storefront")
    click(page, "button", "Cost")
    assert page.url.endswith("/?range=all&show=costUsd&runtime=claude&agent=storefront")
    usage = sample.cli_json("usage", "--all", "--agent", "storefront")
    page.reload()
    assert figures(settled(page).locator(".tiles"))["total"] == usage["totals"]["total"]
    expect(page.get_by_label("Agent", exact=True)).to_have_value("storefront")
    expect(page.locator("#attribution")).to_contain_text("not filtered by runtime")
    page.go_back()
    page.go_back()
    expect(page.get_by_label("Agent", exact=True)).to_have_value("")
    expect(page.locator("#breakdown tbody tr")).to_have_count(2)


def test_a_bar_opens_its_day_by_keyboard(sample, page):
    visit(page, "range=all").locator("token-chart").focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator("#timeline h2")).to_have_text("Tokens per hour")
    first = sample.cli_json("usage", "--all", "--timezone", "UTC")["rows"][0]
    expect(page.get_by_label("From")).to_have_value(first["day"])
    assert figures(page.locator(".tiles"))["total"] == first["total"]


def test_runs_and_sessions_equal_analyze_and_sort(sample, page):
    click(page, "link", "Runs")
    analysis = as_printed(sample, page)
    members = analysis["runs"] + analysis["sessions"]
    assert analysis["runs"] and analysis["sessions"]
    expect(page.locator(".headline")).to_have_text(analysis["headline"])
    expect(page.locator(".dot")).to_have_count(len(members))
    assert [(name, part(shown, MEASURES)) for name, shown in rows(page, "members")] == [
        (each["agent"], part(each, MEASURES)) for each in sorted(members, key=lambda m: -m["input"])
    ]
    calls = sorted(each["invocations"] for each in members)
    for order in (calls[::-1], calls):
        click(page, "button", "Calls")
        assert [shown["invocations"] for _, shown in rows(page, "members")] == order


def test_the_plot_opens_the_run_under_the_pointer(sample, page):
    visit(page, "view=runs&range=3d&kind=runs")
    most = max(as_printed(sample, page)["runs"], key=lambda run: run["invocations"])
    page.locator(".dot").last.click(force=True)
    expect(page.locator(".heading")).to_contain_text(most["runRef"])


def test_one_run_equals_analyze(sample, page):
    refs = [run["runRef"] for run in sample.cli_json("analyze", "--window", "3d")["runs"]]
    marks = set()
    for ref in refs:
        [run] = sample.cli_json("analyze", "--run", ref)["runs"]
        visit(page, f"view=run&run={ref}")
        assert part(figures(page.locator(".tiles")), MEASURES) == part(run, MEASURES)
        assert figures(page.locator("#gauge")) == {"used": run["gauge"]["used"]}
        assert len(rows(page, "side")) == len(run["sideUsage"])
        calls = [call for call in run["calls"] if call["origin"] == "root"]
        for key, name in (("afterCompaction", "Compaction"), ("cacheMiss", "Cache miss")):
            if count := sum(bool(call[key]) for call in calls):
                expect(page.locator("#calls .legend")).to_contain_text(f"{name} ({count})")
                marks.add(name)
        page.locator("token-chart").focus()
        page.keyboard.press("End")
        last, tip = calls[-1], page.locator("#tooltip")
        expect(tip).to_contain_text(f"Uncached{last['input'] - last['cacheRead']:,}")
        expect(tip).to_contain_text(f"Cached{last['cacheRead']:,}Input{last['input']:,}")
        if len(marks) == 2:
            break
    assert len(marks) == 2


def test_r6_a_session_has_its_own_ledger(sample, page):
    visit(page, "view=runs&range=3d&kind=sessions")
    session = as_printed(sample, page)["sessions"][0]
    click(page, "link", session["agent"])
    assert part(figures(page.locator(".tiles")), MEASURES) == part(session, MEASURES)
    shown = {name: row["exposure"] for name, row in rows(page, "ledger")}
    assert shown == {block["id"]: block["exposure"] for block in session["ledger"]["blocks"]}


def test_c4_c5_context_lists_every_block_controllable_first(sample, page):
    click(page, "link", "Context")
    analysis = as_printed(sample, page)
    classes = ["controllable", "required_payload", "runtime"]
    blocks = sorted(analysis["ledger"]["blocks"], key=lambda block: classes.index(block["class"]))
    assert blocks != analysis["ledger"]["blocks"]
    sizes = ("exposure", "size", "calls", "materialized")
    assert rows(page, "ledger") == [(block["id"], part(block, sizes)) for block in blocks]
    expect(page.locator("#ledger")).to_contain_text("Estimates (utf8-bytes/4")
    listed = page.locator(".findings code").all_inner_texts()
    assert listed == [each["id"] for each in analysis["opportunities"]]


def test_every_view_fits_400_px_in_both_themes(sample, new_visitor):
    page = new_visitor(viewport={"width": 400, "height": 800}).open(link_of(sample))
    backgrounds = set()
    for theme in ("light", "dark"):
        page.get_by_role("button", name="Theme").click()
        page.reload()
        settled(page)
        for view in ("overview", "runs", "run", "context", "compare", "collection"):
            visit(page, f"view={view}&since=2020-01-01")
            assert page.evaluate("document.documentElement.scrollWidth") <= 400, view
            expect(page.locator("html")).to_have_attribute("data-theme", theme)
        backgrounds.add(page.evaluate("getComputedStyle(document.documentElement).backgroundColor"))
    assert len(backgrounds) == 2


def test_the_page_formats_numbers_as_the_terminal_does(page):
    script = """async cases => {
        const format = await import('/static/format.js');
        return cases.map(([name, value]) => format[name](value));
    }"""
    cases = [(name, value) for _, name, value, _ in NUMBERS]
    assert page.evaluate(script, cases) == [text for *_, text in NUMBERS]
