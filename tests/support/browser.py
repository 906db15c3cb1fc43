"""Headless Chromium, in which a console error or a request to another origin fails the test."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from support.live import require

PATIENCE_MS = 30_000
expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium(home):
    path = require(shutil.which("chromium") or shutil.which("chromium-browser"), "chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path,
            args=["--disable-gpu", "--disable-quic"],
            env={"HOME": str(home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"},
        )


class Visitor:
    """One browser profile. `tolerated` holds parts of the console errors that a test provokes."""

    def __init__(self, browser, **options):
        self.context = browser.new_context(**{"timezone_id": "UTC", **options})
        self.context.set_default_timeout(PATIENCE_MS)
        self.origins, self.tolerated, self._errors, self._requests = set(), [], [], []
        self.context.on("console", lambda message: self._errors.append(message.text))
        self.context.on("weberror", lambda error: self._errors.append(str(error.error)))
        self.context.on("request", lambda request: self._requests.append(request.url))

    def open(self, link):
        self.origins.add("/".join(link.split("/")[:3]) + "/")
        page = self.context.new_page()
        page.goto(link)
        return settled(page)

    def leave(self):
        self.context.close()
        assert [e for e in self._errors if not any(part in e for part in self.tolerated)] == []
        own = tuple(self.origins)
        assert [
            url for url in self._requests if not url.removeprefix("blob:").startswith(own)
        ] == []


def settled(page):
    page.wait_for_selector('main[aria-busy="false"]')
    return page


def visit(page, query):
    """As the back and forward buttons do, which is quicker than loading the page again."""
    script = "url => { history.pushState(null, '', url); dispatchEvent(new Event('popstate')); }"
    page.evaluate(script, f"/?{query}")
    return settled(page)


def click(page, role, name):
    page.get_by_role(role, name=name, exact=True).first.click()
    return settled(page)


def figures(within):
    """The exact value behind each named figure, or None for a gap."""
    return dict(
        within.locator("[data-figure]").evaluate_all(
            """all => all.map(each => {
                const data = each.querySelector("data");
                return [each.dataset.figure, data && Number(data.value)];
            })"""
        )
    )


def rows(page, card):
    """The figures of a card's table, by the name in each row's first cell."""
    lines = page.locator(f"#{card} tbody tr").all()
    return [(line.locator("td").first.text_content(), figures(line)) for line in lines]


def link_of(machine, **options):
    return machine.cli("ui", "--no-browser", **options).stdout.strip()
