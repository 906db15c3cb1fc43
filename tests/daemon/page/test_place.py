"""The reader's place: live updates, Back and restarts keep it, and the controls keep the focus."""

import re

import pytest
from playwright.sync_api import expect

from agentteam.core import clock
from support.browser import click, link_of, names, settled, tile, visit
from support.page_data import ingest, launch, log_call

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def projects(host, count):
    """Write one session for each project, the dearest first."""
    for number in range(count):
        log_call(host, number, f"p{number}", (1000 * (count - number), 0, 0, 5))


def top_of(target):
    return target.bounding_box()["y"]


def test_rows_keep_their_place_under_the_pointer_and_the_focus(host, visitor):
    projects(host, 3)
    page = visitor.open(link_of(host))
    second = page.locator("#breakdown").get_by_role("link", name="p1")
    second.hover()
    before = top_of(second)
    log_call(host, "rise", "p2", (90_000, 0, 0, 5))
    log_call(host, "new", "newcomer", (50_000, 0, 0, 5))
    expect(tile(page, "calls")).to_have_text("5")
    assert names(page, "#breakdown") == ["p0", "p1", "p2", "newcomer"]
    assert top_of(second) == pytest.approx(before, abs=1)
    page.mouse.move(0, 0)
    expect(page.locator("#breakdown tbody a")).to_have_text(["p2", "newcomer", "p0", "p1"])

    second.focus()
    log_call(host, "top", "p1", (200_000, 0, 0, 5))
    expect(tile(page, "calls")).to_have_text("6")
    assert names(page, "#breakdown")[-1] == "p1"
    page.keyboard.press("Enter")
    assert names(settled(page), "#breakdown") == ["p1"]
    expect(second).to_be_focused()


def test_a_call_in_progress_moves_nothing_and_reopens_no_tooltip(host, visitor):
    projects(host, 2)
    page = visitor.open(link_of(host))
    page.locator("token-chart").press("End")
    expect(page.locator("#tooltip")).to_contain_text("Total")
    page.keyboard.press("Escape")
    tops = "() => [...document.querySelectorAll('#timeline, #parts')].map(card => card.offsetTop)"
    before = page.evaluate(tops)
    log_call(host, "streamed", "p0", stop=None)
    expect(tile(page, "costUsd")).to_contain_text("≥")
    assert page.evaluate(tops) == before
    log_call(host, "streamed", "p0", (10, 100, 20, 500))
    expect(tile(page, "costUsd")).not_to_contain_text("≥")
    assert page.evaluate(tops) == before
    expect(page.locator("#tooltip")).to_be_empty()


def test_back_and_the_tabs_restore_the_place(host, visitor):
    projects(host, 60)
    page = visitor.open(link_of(host), "show=total")
    click(click(page, "link", "Sessions"), "button", "Input")
    page.get_by_label("Search sessions").fill("p")
    expect(page.locator("footer")).to_contain_text("--search=p")
    more = page.locator("#sessions .more")
    more.press("Enter")
    expect(more).to_have_text("All 60 are shown")
    expect(more).to_be_focused()
    address = page.url
    row = page.locator("#sessions tbody tr").filter(has=page.get_by_title("p55", exact=True))
    for calls, leave in enumerate((page.go_back, page.get_by_role("link", name="← Back").click), 2):
        row.get_by_role("link").focus()
        before = top_of(row)
        page.keyboard.press("Enter")
        expect(page.locator(".heading")).to_contain_text("p55")
        log_call(host, f"grown{calls}", "p55", (3000, 0, 0, 5))
        expect(tile(page, "calls")).to_have_text(str(calls))
        leave()
        expect(row.get_by_role("link")).to_be_focused()
        assert top_of(row) == pytest.approx(before, abs=1)
        assert page.url == address
        expect(page.get_by_label("Search sessions")).to_have_value("p")
    expect(click(page, "link", "Overview").locator("#timeline h2")).to_have_text("Tokens per day")
    assert click(page, "link", "Sessions").url == address


def test_after_a_restart_the_old_tab_and_the_new_link_are_where_the_reader_was(host, visitor):
    visitor.tolerated += "net::ERR_", "status of 401"
    log_call(host, "a")
    page = visitor.open(link_of(host), "view=sessions&range=30d")
    page.locator("#sessions tbody a").click()
    address = settled(page).url
    host.cli("daemon", "stop")
    expect(page.locator(".live")).to_have_text("Offline")
    log_call(host, "b")
    for tab in (visitor.open(link_of(host)), page):
        expect(tile(tab, "calls")).to_have_text("2")
        expect(tab.locator(".live")).to_have_text("Live")
        assert tab.url == address


def test_the_focus_never_falls_to_the_body_and_back_closes_the_form(host, visitor):
    ingest(host, launch("a"))
    page = visitor.open(link_of(host), "agent=nobody")
    clear = page.get_by_role("button", name="Clear filters")
    clear.press("Enter")
    expect(tile(page, "calls")).to_have_text("2")
    expect(clear).to_be_focused()
    visit(page, "agent=nobody").get_by_role("link", name="Show all history").press("Enter")
    expect(tile(page, "calls")).to_have_text("2")
    assert page.evaluate("document.activeElement.closest('main') !== null")

    click(click(click(page, "link", "Runs"), "link", "reviewer"), "button", "Export…")
    page.locator("dialog").get_by_text("Tools", exact=True).click()
    expect(page.get_by_label("Tools", exact=True)).to_be_focused()
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()


def test_days_can_be_stepped_typed_and_tapped(host, new_visitor):
    for days, project in ((0, "fresh"), (1, "older"), (2, "oldest")):
        log_call(host, days, project, ago=days * clock.DAY)
    page = new_visitor(has_touch=True).open(link_of(host))
    assert names(click(page, "button", "Yesterday"), "#breakdown") == ["older"]
    assert names(click(page, "button", "Earlier"), "#breakdown") == ["oldest"]
    assert names(click(page, "button", "Later"), "#breakdown") == ["older"]
    assert names(click(page, "button", "Today"), "#breakdown") == ["fresh"]

    steps = page.evaluate("history.length")
    page.get_by_label("From", exact=True).focus()
    page.keyboard.type("11252999")
    expect(settled(page).get_by_role("alert")).to_have_count(0)
    assert names(page, "#breakdown") == ["fresh"]
    assert page.evaluate("history.length") == steps + 1

    chart = click(page, "button", "7d").locator("token-chart")
    last_bar = {"x": chart.bounding_box()["width"] - 40, "y": 100}
    chart.tap(position=last_bar)
    expect(page.locator("#tooltip")).to_contain_text("fresh")
    chart.tap(position=last_bar)
    expect(page.locator("#timeline h2")).to_have_text("Cost per hour")
    click(page, "button", "7d").locator(".legend").get_by_role("button", name="older").tap()
    expect(page).to_have_url(re.compile("agent=older"))


def test_a_hidden_tab_rests_and_catches_up_when_shown(host, visitor):
    log_call(host, "a")
    page, witness = visitor.open(link_of(host)), visitor.open(link_of(host))
    hide = """value => {
        Object.defineProperty(document, "hidden", {value, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page.evaluate(hide, True)
    log_call(host, "b")
    expect(tile(witness, "total")).to_have_text("270")
    expect(tile(page, "total")).to_have_text("135")
    page.evaluate(hide, False)
    expect(tile(page, "total")).to_have_text("270")
