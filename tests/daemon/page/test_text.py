"""The user's own text stays text, is never stored or put in a URL, and can be hidden (E8)."""

import pytest
from playwright.sync_api import expect

from support.browser import click, link_of, settled, show_all, visit
from support.page_data import ingest, launch, recent
from support.timelines import text_of_size

pytestmark = [pytest.mark.browser, pytest.mark.slow]

MARKUP = "<img src=x onerror=alert(1)>&\"'"
SESSION_ID = "CANARY-id"


def write_session(host, text):
    """Write a session that has `text` in its title, branch, files, command and sub-agent's task."""
    rules = {"path": f"/work/app/{text}.md", "type": "Project", "content": text_of_size(30_000)}
    session = recent(SESSION_ID, gitBranch=text).attach("instructions", 30_000, files=[rules])
    session.prompt(text).answer("Read", {"file_path": f"/work/app/{text}"}, 60_000)
    session.answer("Bash", {"command": text}, 20_000)
    for _ in range(30):
        session.answer()
    session.write(host)
    helper = recent(SESSION_ID, agentId="x", isSidechain=True).prompt(text).answer().write(host)
    helper.with_suffix(".meta.json").write_text('{"description": "CANARY-task"}')


def tour(page):
    """Yield the page in each view that shows the user's text, with its rows opened."""
    yield click(page, "link", "Overview")
    show_all(click(page, "link", "Where it went"), "#parts")
    while (closed := page.locator('[aria-expanded="false"]')).count():
        closed.first.click()
        settled(page)
    yield page
    for tab in ("Now", "Compare", "Sessions"):
        yield click(page, "link", tab)
    page.locator("#sessions tbody a").click()
    settled(page).locator("#additions tbody a").first.click()
    expect(page.locator(".on-band").first).to_be_visible()
    yield settled(page)


def test_text_is_shown_as_text_is_never_kept_and_can_be_hidden(host, visitor):
    text = f"CANARY{MARKUP}"
    write_session(host, text)
    page = visitor.open(link_of(host), "view=sessions")
    page.get_by_label("Search sessions").fill("canary")
    expect(page.locator("footer")).to_contain_text("--search")
    kept = """() => JSON.stringify([
        localStorage, sessionStorage, history.state, document.title, location.href,
        [...document.links].map(link => link.href),
    ])"""
    for view in tour(page):
        expect(view.locator("main")).to_contain_text(text)
        expect(view.locator("img")).to_have_count(1)  # the logo
        assert "canary" not in view.evaluate(kept).lower()
    assert "canary" not in str(visitor.requested_urls).lower()
    assert b"onerror" not in host.stored_bytes()

    click(page, "button", "Hide text")
    assert "canary" not in page.content().lower()
    for view in tour(page):
        expect(view.locator("[data-figure]").first).to_be_visible()
        assert "canary" not in view.content().lower()
    page.reload()
    assert "canary" not in settled(page).content().lower()


def test_names_with_markup_stay_text_and_long_ones_keep_their_ends(host, new_visitor):
    long = [f"a-project-whose-name-goes-on-and-on-and-on-until-{end}" for end in ("east", "west")]
    marked = launch("a", agent=MARKUP, model=MARKUP, blocks={MARKUP: 400})
    ingest(host, marked, *(launch(name, agent=name) for name in long))
    page = new_visitor(viewport={"width": 390, "height": 800}).open(link_of(host))
    for name in long:
        shown = page.locator("#breakdown").get_by_title(name)
        tail = shown.locator(".tail")
        assert name.endswith(tail.inner_text())
        assert tail.evaluate("tail => tail.scrollWidth <= tail.clientWidth")
    page.get_by_label("Project", exact=True).select_option(MARKUP)
    for query, places in (
        ("", "#breakdown, #timeline .legend, #quality"),
        ("view=run", "h1, #ledger"),
    ):
        view = visit(page, f"{query}&{page.url.partition('?')[2]}") if query else settled(page)
        for place in view.locator(places).all():
            expect(place.first).to_contain_text(MARKUP)
        expect(view.locator("img")).to_have_count(1)
