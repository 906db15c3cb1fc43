"""Headless Chromium, in which a console error or a request to another origin fails the test."""

import shlex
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

    @property
    def requested_urls(self):
        return list(self._requests)

    def open(self, link, query=""):
        self.origins.add("/".join(link.split("/")[:3]) + "/")
        page = self.context.new_page()
        page.goto(link.replace("#", f"?{query}#") if query else link)
        return settled(page)

    def leave(self):
        self.context.close()
        assert [text for text in self._errors if not any(p in text for p in self.tolerated)] == []
        own = tuple(self.origins)
        assert [
            url for url in self._requests if not url.removeprefix("blob:").startswith(own)
        ] == []


def settled(page):
    """Wait until the page shows what was last asked of it."""
    page.wait_for_selector('main[aria-busy="false"]')
    return page


def visit(page, query):
    """Go to a place as Back and Forward do, which is quicker than loading the page again."""
    script = "url => { history.pushState(null, '', url); dispatchEvent(new Event('popstate')); }"
    page.evaluate(script, f"/?{query}")
    return settled(page)


def click(page, role, name):
    page.get_by_role(role, name=name, exact=True).first.click()
    return settled(page)


_FIGURES = """within => Object.fromEntries(
    [...within.querySelectorAll("[data-figure]")].map(figure => {
        const data = figure.querySelector("data");
        return [figure.dataset.figure, data && Number(data.value)];
    })
)"""


def figures(within):
    """Return the exact value behind each named figure, or None for a gap."""
    return within.evaluate(_FIGURES)


def rows(page, selector):
    """Return the name and the figures of each row of a card's table, or of each item selected."""
    selector += " tbody tr" * (" " not in selector)
    name = """(row.querySelector("h3, b, .clipped") ?? row.firstChild).textContent"""
    script = f"rows => rows.map(row => [{name}, ({_FIGURES})(row)])"
    return [tuple(row) for row in page.locator(selector).evaluate_all(script)]


def names(page, selector):
    return [name for name, _ in rows(page, selector)]


def tile(page, name):
    """Locate the value of one of the figures that lead a view."""
    return page.locator(f'.tiles [data-figure="{name}"] data')


def show_all(page, card):
    """Press a card's "Show more" buttons until none is left."""
    while (more := page.locator(card).get_by_role("button", name="Show more")).count():
        more.first.click()
        settled(page)
    return page


def tab_to(page, target):
    """Press Tab or Shift+Tab until the focus is on `target`, as someone with no mouse would."""
    key_towards = """target => {
        const where = target.compareDocumentPosition(document.activeElement);
        return !where ? null : where === Node.DOCUMENT_POSITION_FOLLOWING ? "Shift+Tab" : "Tab";
    }"""
    element = target.element_handle()
    for _ in range(200):
        if (key := element.evaluate(key_towards)) is None:
            return page.keyboard
        page.keyboard.press(key)
    raise AssertionError(f"Tab never reaches {target}")


def link_of(machine, **options):
    return machine.cli("ui", "--no-browser", **options).stdout.strip()


def as_printed(machine, page):
    """Return the JSON of the command that the page's footer says it equals."""
    return machine.cli_json(*shlex.split(page.locator("footer code").inner_text())[2:])
