"""The page on real TSDB servers, and following a real runtime as it works."""

import threading
from contextlib import closing
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from support.browser import as_printed, click, figures, link_of, rows, settled, tile
from support.live import Box, served, wait_for
from support.machine import Machine
from support.page_data import ingest, launch, log_call
from support.provider import Reply
from support.runtimes import RUNTIMES
from support.servers import Proxy

pytestmark = [pytest.mark.browser, pytest.mark.slow]


@pytest.mark.server
def test_the_page_on_a_server_equals_the_commands(server, host, visitor):
    host.configure(server.settings)
    log_call(host, "a")
    ingest(host, launch("a"))
    page = visitor.open(link_of(host))
    expect(tile(page, "total")).to_have_text("3,015")
    log_call(host, "b")
    expect(tile(page, "total")).to_have_text("3,150")
    totals = as_printed(host, page)["totals"]
    assert figures(page.locator(".tiles")).items() <= totals.items()
    expect(page.locator(".live")).to_have_text("Live")
    [(agent, run)] = rows(click(page, "link", "Runs"), "#runs")
    assert (agent, run["input"], run["invocations"]) == ("reviewer", 2800, 2)


@pytest.mark.server
def test_a_refusal_by_the_server_is_not_called_an_outage(start, host, visitor):
    visitor.tolerated.append("status of 503")
    with Proxy(start("victoriametrics"), lambda path, headers: (401, b"")) as proxy:
        host.configure(proxy.settings)
        log_call(host, "a")
        page = visitor.open(link_of(host))
        expect(page.get_by_role("alert")).to_contain_text("refuses: HTTP 401")
        expect(page.get_by_role("alert")).not_to_contain_text("Start it")


@pytest.mark.live
def test_the_page_follows_a_real_session_as_it_runs(tmp_path, new_visitor):
    """The runtime is in its box, with no network. The daemon reads the box's home from outside."""
    runtime, gates = RUNTIMES["claude"], [threading.Event(), threading.Event()]
    with Box(tmp_path / "box") as box, closing(Machine(tmp_path / "box")) as host:
        box.install(runtime)
        visitor = new_visitor()
        page = visitor.open(link_of(host), "view=sessions")
        second, third = replace(runtime.shell(), held=gates[0]), Reply(held=gates[1])
        job = box.provider.job(runtime.shell(), second, third)
        process = box.start(*runtime.headless(job.prompt))
        wait_for(job.waiting.is_set)
        page.locator("#sessions tbody a").click()
        expect(settled(page).locator("#call h3")).to_have_text("Call 1 of 1")
        gates[0].set()
        expect(page.locator("#call h3")).to_have_text("Call 2 of 2")
        expect(page.locator("#call .lines")).to_contain_text("Bash")
        assert process.poll() is None
        gates[1].set()
        box.finish(process)
        expect(page.locator("#call h3")).to_have_text("Call 3 of 3")
        input, output, _ = served(job)
        for name, value in (("input", input), ("output", output)):
            expect(tile(page, name)).to_have_attribute("value", str(value))
        page.close()  # before the daemon stops
