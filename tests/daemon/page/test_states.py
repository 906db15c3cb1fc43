"""What the page says when the daemon, its settings, the TSDB or the link is not as it should be."""

import os
import signal
import socket

import pytest
from playwright.sync_api import expect

from agentteam.daemon.page.sample import mark_as_sample
from support.browser import click, link_of, settled, tile, visit
from support.page_data import log_call

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def is_collecting(host):
    return host.cli_json("analyze", env={"CLAUDECODE": "1"})["collection"] == "on"


def test_old_figures_never_stand_under_new_labels(host, visitor):
    visitor.tolerated.append("net::ERR_")
    log_call(host, "a")
    page = visitor.open(link_of(host))
    host.cli("daemon", "stop")
    expect(page.get_by_role("alert")).to_contain_text("no longer updated")
    expect(page.get_by_role("alert")).to_contain_text("agentteam token ui")
    expect(tile(page, "total")).to_have_text("135")
    click(page, "button", "Yesterday")
    expect(page.locator("[data-figure]")).to_have_count(0)
    click(page, "button", "7d").get_by_label("Project", exact=True).select_option("app")
    expect(page.locator("[data-figure]")).to_have_count(0)


def test_a_typo_in_the_settings_is_not_live(host, visitor):
    visitor.tolerated.append("status of 400")
    log_call(host, "a")
    page = visitor.open(link_of(host))
    host.configure("backnd: embedded\n")
    expect(page.locator(".live")).to_have_text("Not collecting")
    expect(page.get_by_role("alert")).to_contain_text("backnd")
    log_call(host, "b")
    host.configure("backend: embedded\n")
    expect(page.locator(".live")).to_have_text("Live")
    expect(tile(page, "total")).to_have_text("270")


def test_a_suspended_daemon_is_not_live(host, visitor):
    log_call(host, "a")
    visitor.context.clock.install()
    page = visitor.open(link_of(host))
    pid = host.cli_json("daemon", "status")["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        page.get_by_role("button", name="Yesterday").click()
        expect(page.locator(".view")).to_have_css("opacity", "0")
        page.clock.fast_forward(15_000)
        expect(page.locator(".live")).to_have_text("Offline")
        expect(page.locator("[data-figure]")).to_have_count(0)
    finally:
        os.kill(pid, signal.SIGCONT)
    expect(page.locator(".live")).to_have_text("Live")


def test_a_stopped_demo_says_how_to_start_the_demo(host, visitor):
    visitor.tolerated.append("net::ERR_")
    host.configure("")
    mark_as_sample(str(host.state))
    page = visitor.open(link_of(host))
    expect(page.locator("header .sample")).to_have_text("Sample data")
    host.cli("daemon", "stop")
    expect(page.get_by_role("alert")).to_contain_text("agentteam token demo --ui")
    expect(page.get_by_role("alert")).not_to_contain_text("token ui")


def test_a_tsdb_outage_is_no_empty_page_and_ends_by_itself(host, visitor):
    visitor.tolerated.append("status of 503")
    log_call(host, "a")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        host.configure(f"backend: victoriametrics\nurl: {url}\n")
        page = visitor.open(link_of(host))
        expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
        expect(page.locator("[data-figure]")).to_have_count(0)
        host.configure("backend: embedded\n")
        expect(tile(page, "total")).to_have_text("135")


def test_a_wrong_address_names_its_cause(host, visitor):
    visitor.tolerated.append("status of 400")
    page = visitor.open(link_of(host))
    for query, cause in (
        ("range=soon", "'soon' is not"),
        ("view=session&session=s-0000", "No log on this machine holds this session"),
        ("view=run&run=r-000000000000", "earlier daemon"),
    ):
        expect(visit(page, query).get_by_role("alert")).to_contain_text(cause)
    expect(click(page, "link", "Go to the overview").get_by_role("alert")).to_have_count(0)


def test_a_link_works_once_but_its_browser_stays_in(host, new_visitor):
    link, owner, stranger = link_of(host), new_visitor(), new_visitor()
    owner.tolerated = stranger.tolerated = ["status of 401"]
    page = owner.open(link)
    assert "token" not in page.url
    page.reload()
    for tab in (settled(page), owner.open(page.url), owner.open(link)):
        expect(tab.locator(".live")).to_have_text("Live")
    assert owner.context.cookies() == []
    token = (host.state / "daemon.token").read_text().strip()
    assert token not in str(owner.context.storage_state())

    refused = stranger.open(link)
    expect(refused.get_by_role("alert")).to_contain_text("needs a new link")
    refused.goto(link_of(host))
    expect(refused.locator(".live")).to_have_text("Live")


def test_q3_only_the_switch_turns_detail_on(host, visitor):
    log_call(host, "a")
    page = visitor.open(link_of(host))
    expect(click(page, "link", "Runs").locator("#collection")).to_contain_text("Seven days")
    assert not is_collecting(host)
    page.get_by_role("switch").press("Space")
    expect(page.locator(".notice")).to_contain_text("No Runs in this window")
    assert is_collecting(host)
    click(page, "link", "Detailed collection is on").get_by_role("switch").click()
    expect(page.get_by_role("switch")).not_to_be_checked()
    assert not is_collecting(host)
    host.cli("analyze")
    expect(page.get_by_role("switch")).to_be_checked()


def test_q4_an_agents_page_cannot_change_the_switch(host, visitor):
    """Even in a browser that a person has let in, before or since."""
    visitor.tolerated.append("status of 403")
    visitor.open(link_of(host))
    page = visitor.open(link_of(host, env={"CLAUDECODE": "1"}))
    persons = visitor.open(link_of(host))
    page.reload()
    expect(visit(settled(page), "view=collection").get_by_role("switch")).to_be_disabled()
    expect(page.locator("#collection")).to_contain_text("An agent opened this page")
    page.get_by_role("switch").evaluate("button => { button.disabled = false; button.click(); }")
    expect(page.get_by_role("alert")).to_contain_text("an agent cannot")
    assert not is_collecting(host)
    expect(visit(persons, "view=collection").get_by_role("switch")).to_be_enabled()
