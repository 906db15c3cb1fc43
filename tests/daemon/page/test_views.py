"""Every view against what the commands print: on the demo's history, and on real logs."""

import os
import tarfile
from itertools import groupby
from pathlib import Path

import pytest
from playwright.sync_api import expect

from agentteam.cli.commands.demo.logs import write_demo
from agentteam.core import clock
from agentteam.core.home.switch import Switch
from support.browser import (
    as_printed,
    click,
    figures,
    link_of,
    names,
    rows,
    settled,
    show_all,
    tab_to,
    visit,
)
from support.machine import Machine
from support.numbers import NUMBERS

pytestmark = [pytest.mark.browser, pytest.mark.slow]

SHARED = os.environ.get("AGENTTEAM_SHARED")
TILES = (
    "costUsd", "total", "input", "output", "cacheHitRate", "cacheRead", "uncachedInput",
    "calls", "inputPerCall",
)  # fmt: skip


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    made = Machine(tmp_path_factory.mktemp("sample"))
    Switch.turn(str(made.state), on=True, now=clock.now())
    write_demo(made.home, made.state, clock.now())
    made.configure("budgets: [{name: monthly, usd: 400, period: month}]\n")
    yield made
    made.close()


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """All the real cases in one home."""
    if not SHARED:
        pytest.skip("needs AGENTTEAM_SHARED")
    made = Machine(tmp_path_factory.mktemp("real"))
    for archive in Path(SHARED).glob("cases/real/*/home.tar.xz"):
        with tarfile.open(archive) as packed:
            packed.extractall(made.home.parent, filter="data")
    assert any(made.home.iterdir())
    yield made
    made.close()


@pytest.fixture(params=["sample", "real"])
def history(request):
    return request.getfixturevalue(request.param)


def part(whole, *keys):
    return {key: whole[key] for key in keys}


def marks(totals):
    """The mark that a report asks for before each of the tiles' figures."""
    return {
        key: "~" if key in totals["approximate"] else "≥" * (key in totals["limited"])
        for key in TILES
    }


def expect_totals(page, totals):
    assert figures(page.locator(".tiles")) == part(totals, *TILES)
    shown = page.locator(".tiles [data-figure]").evaluate_all(
        "all => all.map(f => [f.dataset.figure, f.querySelector('.mark')?.textContent ?? ''])"
    )
    assert dict(shown) == marks(totals)


def worth(finding):
    return part(finding, "costUsd" if finding["savingUsd"] is None else "savingUsd")


def test_the_overview_equals_explain_and_usage(history, visitor):
    page = visitor.open(link_of(history), "range=all&by=model")
    explained, usage = as_printed(history, page), history.cli_json("usage", "--all", "--by=model")
    expect_totals(page, usage["totals"])
    assert rows(page, "#parts") == [(g["label"], part(g, "costUsd")) for g in explained["groups"]]
    dearest = [part(session, "costUsd") for session in explained["sessions"][:6]]
    assert [shown for _, shown in rows(page, "#sessions")] == dearest
    top = [worth(finding) for finding in explained["findings"][:3]]
    assert top and [shown for _, shown in rows(page, "#findings ol > li")] == top
    assert rows(show_all(page, "#breakdown"), "#breakdown") == [
        (row["model"], part(row, "costUsd", "total", "cacheHitRate"))
        for row in sorted(usage["rows"], key=lambda row: -(row["costUsd"] or -1))
    ]
    expect(page.locator("main")).not_to_contain_text("nattributed")


def test_sessions_equal_the_command_in_every_order_and_search(history, visitor):
    page = visitor.open(link_of(history), "view=sessions&range=all")
    listed = as_printed(history, page)["sessions"]

    def expected(sessions):
        return [part(session, "costUsd", "input", "calls") for session in sessions]

    def shown():
        return [row for _, row in rows(page, "#sessions")]

    assert shown() == expected(listed[:50])
    show_all(page, "#sessions")
    assert shown() == expected(listed)
    click(page, "button", "Latest")
    assert shown() == expected(history.cli_json("sessions", "--all", "--sort=time")["sessions"])
    for descending in (True, False):
        click(page, "button", "Input")
        inputs = [row["input"] for row in shown()]
        assert inputs == sorted((session["input"] for session in listed), reverse=descending)

    branch = next(s["branch"] for s in listed if s["branch"] not in (None, "main", "HEAD"))
    page.get_by_label("Search sessions").fill(branch.upper())
    expect(page.locator("footer")).to_contain_text("--search")
    found = as_printed(history, settled(page))
    assert 0 < len(found["sessions"]) < len(listed)
    assert shown() == expected(sorted(found["sessions"], key=lambda session: session["input"]))
    assert figures(page.locator("#sessions h2")) == part(found["totals"], "costUsd")


def test_one_session_equals_explain(history, visitor):
    page = visitor.open(link_of(history), "view=sessions&range=all")
    listed = as_printed(history, page)["sessions"]
    index = next(at for at, session in enumerate(listed) if session["subagents"])
    page.locator("#sessions tbody a").nth(index).click()
    explained = as_printed(history, settled(page))
    assert explained["sessions"][0]["id"] == listed[index]["id"]
    expect_totals(page, explained["totals"])
    expect(page.locator("#resume code")).to_have_text(listed[index]["resume"])
    for card, wanted, keys in (
        ("#additions", explained["additions"], ("costUsd", "tokens", "calls")),
        ("#subagents", explained["subagents"], ("costUsd", "input", "calls")),
        ("#misses", [c["miss"] for c in explained["calls"] if c["miss"]], ("costUsd", "tokens")),
    ):
        dearest_first = sorted(wanted, key=lambda row: -row["costUsd"])
        shown = [row for _, row in rows(show_all(page, card), card)]
        assert shown == [part(row, *keys) for row in dearest_first]

    page.locator("#additions tbody a").first.click()
    added = explained["additions"][0]
    call = next(c for c in explained["calls"] if part(c, "at", "subagent").items() <= added.items())
    shown = figures(settled(page).locator("#call .measures"))
    assert shown == part(call, "costUsd", "input", "cacheRead", "output")
    entered = [row["tokens"] for _, row in rows(page, "#call li")]
    assert added["tokens"] in entered
    assert entered == [entry["tokens"] for entry in call["entered"]]


def test_where_it_went_opens_down_to_sessions(history, visitor):
    page = show_all(visitor.open(link_of(history), "view=causes&range=all"), "#parts")
    explained = as_printed(history, page)

    def row(found):
        return found["label"], part(found, "costUsd", *["input"] * bool(found["input"]))

    assert rows(page, "#parts") == [
        row(found)
        for group in explained["groups"]
        for found in [group, *(p for p in explained["parts"] if p["group"] == group["id"])]
    ]
    largest = next(found for found in explained["parts"] if found["group"] == "tools")
    click(page, "button", largest["label"])
    carriers = [shown for _, shown in rows(page, "#parts .level-2:has(a)")]
    assert carriers == [part(carrier, "costUsd", "input") for carrier in largest["sessions"]]

    findings, unused = explained["findings"], explained["neverUsed"]
    assert [shown for _, shown in rows(page, "#findings ol > li")] == list(map(worth, findings))
    expect(page.locator("#unused h2")).to_contain_text(f"({len(unused)})")
    expect(show_all(page, "#unused").locator("#unused li:visible")).to_have_count(len(unused))
    click(page, "button", "Evidence")
    expect(page.locator(".evidence a")).to_have_count(len(findings[0]["sessions"]))
    visitor.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").first.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == next(finding["copy"] for finding in findings if finding["copy"])

    page.locator("#parts .level-2 a").first.click()
    assert (
        as_printed(history, settled(page))["sessions"][0]["id"] == largest["sessions"][0]["session"]
    )


def test_now_equals_status(history, visitor):
    page = visitor.open(link_of(history), "view=now")
    status = as_printed(history, page)
    if status["today"]["total"]:
        expect_totals(page, status["today"])
    else:
        expect(page.locator("main")).to_contain_text("No usage so far")
    assert [part(shown, "costUsd", "used") for _, shown in rows(page, "#active")] == [
        {"costUsd": session["costUsd"], "used": session["context"]["used"]}
        for session in status["sessions"]
    ]
    limits = [part(limit, "usedPercent") for limit in status["limits"]]
    assert [shown for _, shown in rows(page, ".limit .gauge")] == limits
    spent = [budget["spentUsd"] for budget in status["budgets"]]
    assert [shown["spentUsd"] for _, shown in rows(page, "#budgets .gauge")] == spent


def test_limits_have_their_history_and_are_on_the_overview(sample, visitor):
    page = visitor.open(link_of(sample), "view=now")
    limits = as_printed(sample, page)["limits"]
    page.locator("#limit-0 token-chart").press("End")
    expect(page.locator("#tooltip")).to_contain_text(f"Used{limits[0]['lastUsedPercent']:.0f}%")
    shown = names(click(page, "link", "Overview"), "#limits .gauge")
    assert shown == ["Codex · 5 h", "Codex · 7 days", "Budget · monthly"]


def test_two_sessions_compare_as_the_command_does(history, visitor):
    page = visitor.open(link_of(history), "view=compare")
    listed = history.cli_json("sessions", "--all", "--sort=time")["sessions"]
    page.locator("#picker .baseline").nth(1).click()
    settled(page).locator("#picker .candidate").nth(0).click()
    comparison = history.cli_json("compare", "--sessions", listed[1]["id"], listed[0]["id"])
    for _ in ("as chosen", "after a reload"):
        expect(settled(page).locator("#state .headline")).to_have_text(comparison["headline"])
        assert [shown for _, shown in rows(page, "#measured") if shown["delta"] is not None] == [
            part(delta, "baseline", "candidate", "delta") for delta in comparison["deltas"].values()
        ]
        costs = part(comparison["deltas"]["totalCostUsd"], "baseline", "candidate")
        assert rows(page, "#chart .pair")[0][1] == costs
        expect(page.locator("#baseline")).to_contain_text(listed[1]["agent"])
        page.reload()


def test_r4_runs_and_one_run_equal_analyze_and_explain(sample, visitor):
    page = visitor.open(link_of(sample), "view=runs&window=3d")
    analysis = as_printed(sample, page)
    keys = "costUsd", "input", "invocations", "averageInputPerInvocation", "output"
    runs = sorted(analysis["runs"], key=lambda run: run["startedAt"], reverse=True)
    assert rows(show_all(page, "#runs"), "#runs") == [(r["agent"], part(r, *keys)) for r in runs]
    shown = figures(page.locator("#attribution"))
    root, total = shown["rootRuntimeInput"], shown["totalObservedInput"]
    assert root == analysis["summary"]["rootRuntimeInput"]
    assert figures(page.locator("#attribution .rest")) == {"input": total - root}

    page.locator(".dot").last.click(force=True)
    most = max(runs, key=lambda run: run["invocations"])
    expect(page.locator(".heading")).to_contain_text(most["runRef"])
    expect_totals(page, as_printed(sample, page)["totals"])
    assert part(figures(page.locator("#root")), *keys) == part(most, *keys)
    expect(page.locator("#calls h2")).to_have_text("Context, call by call")
    blocks = sample.cli_json("analyze", "--run", most["runRef"])["ledger"]["blocks"]
    sizes = {block["id"]: part(block, "size", "calls", "exposure") for block in blocks}
    assert dict(rows(show_all(page, "#ledger"), "#ledger")) == sizes


@pytest.mark.parametrize("zone", ["Asia/Kathmandu", "America/Los_Angeles"])
def test_each_bar_is_its_period_in_the_browsers_zone(sample, new_visitor, zone):
    page = new_visitor(timezone_id=zone).open(link_of(sample))
    for span, period in (("3d", "hour"), ("all", "day"), ("200d", "week")):
        visit(page, f"range={span}")
        expect(page.locator("#timeline h2")).to_have_text(f"Cost per {period}")
        flags = page.locator("footer code").inner_text().split()[3:]
        usage = sample.cli_json("usage", *flags, "--by", period)
        tips = page.locator("token-chart").evaluate(
            """chart => Array.from({length: 80}, () => {
                chart.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
                const total = tooltip.querySelector(".tip-total data");
                return [tooltip.querySelector("h3").textContent, total && Number(total.value)];
            })"""
        )
        totals = [total for (_, total), _ in groupby(tips) if total]
        assert totals == [row["costUsd"] for row in usage["rows"]]


def test_the_default_ranges_are_those_of_the_commands(sample, visitor):
    page = visitor.open(link_of(sample))
    expect_totals(page, sample.cli_json("explain", "--timezone=UTC")["totals"])
    change = page.locator(".tile .note").first.inner_text()
    assert "period before" in change
    assert change.lower() in " ".join(sample.cli("explain", "--timezone=UTC").stdout.split())
    expect_totals(
        click(page, "button", "30d"), sample.cli_json("usage", "--timezone=UTC")["totals"]
    )


def test_every_view_fits_390_px_with_its_cost_in_sight(history, new_visitor):
    page = new_visitor(viewport={"width": 390, "height": 800}).open(link_of(history), "range=all")
    overflowing = """() => [document.documentElement, ...document.querySelectorAll(".scroll")]
        .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.textContent)"""
    for tab in ("Overview", "Where it went", "Now", "Compare", "Runs", "Sessions"):
        assert click(page, "link", tab).evaluate(overflowing) == []
    page.locator("#sessions tbody a").first.click()
    assert settled(page).evaluate(overflowing) == []


def test_the_keyboard_alone_reaches_every_view(sample, visitor):
    page = visitor.open(link_of(sample))

    def use(target, *keys):
        keyboard = tab_to(page, target.first)
        for key in keys or ["Enter"]:
            keyboard.press(key)
        settled(page)

    use(page.locator("token-chart"), "End", "ArrowLeft", "Enter")
    expect(page.locator("#timeline h2")).to_have_text("Cost per hour")
    use(page.get_by_role("link", name="Sessions", exact=True))
    use(page.locator("#sessions tbody a"))
    use(page.locator("token-chart"), "Home", "ArrowRight", "Enter")
    expect(page.locator("#call h3")).to_contain_text("Call 2 of")
    use(page.get_by_role("button", name="Next call"))
    expect(page.locator("#call h3")).to_contain_text("Call 3 of")
    use(page.get_by_role("link", name="Where it went"))
    use(page.locator(".level-1 .opener"))
    expect(page.locator(".level-2 a").first).to_be_visible()
    use(page.get_by_role("link", name="Now", exact=True))
    use(page.locator("token-chart"), "End")
    expect(page.locator("#tooltip")).to_contain_text("Used")
    use(page.get_by_role("link", name="Compare", exact=True))
    use(page.locator("#picker .baseline"))
    use(page.locator("#picker .candidate").nth(1))
    expect(page.locator(".verdict")).to_be_in_viewport()
    use(page.get_by_role("link", name="Runs", exact=True))
    use(page.locator("#runs tbody a"))
    use(page.get_by_role("button", name="Export"))
    expect(page.get_by_label("Changed variable")).to_be_focused()


def test_the_theme_is_kept_and_numbers_are_written_as_in_the_terminal(sample, visitor):
    page, backgrounds = visitor.open(link_of(sample), "view=collection"), set()
    for theme in ("light", "dark"):
        page.get_by_role("button", name="Theme").click()
        page.reload()
        expect(settled(page).locator("html")).to_have_attribute("data-theme", theme)
        backgrounds.add(page.evaluate("getComputedStyle(document.documentElement).backgroundColor"))
    assert len(backgrounds) == 2
    script = """async cases => {
        const format = await import('/static/core/format.js');
        return cases.map(([name, value]) => format[name](value));
    }"""
    cases = [(name, value) for _, name, value, _ in NUMBERS]
    assert page.evaluate(script, cases) == [text for *_, text in NUMBERS]
