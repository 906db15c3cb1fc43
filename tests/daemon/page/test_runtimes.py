"""What the page tells someone whose only runtime is neither Claude Code nor Codex."""

import pytest
from playwright.sync_api import expect

from agentteam.core import clock
from support import logs
from support.browser import link_of, visit
from support.formats import gemini

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_the_page_suits_a_user_of_gemini_cli(host, visitor):
    start = (clock.now() - logs.START) // 1000 - 60
    lines = [
        *(gemini.prompt("p", start), *gemini.tool_round("a", start + 1)),
        *(gemini.answer("b", start + 5, 9000), *gemini.compaction("c", start + 6)),
    ]
    gemini.write(host, lines, start=start)
    host.cli("analyze")
    page = visitor.open(link_of(host))
    expect(page.locator("#parts")).to_contain_text("read_file")  # as the runtime spells it
    expect(page.locator("#findings")).to_contain_text("traced and priced")  # most of it is not
    expect(page.locator("main")).to_contain_text("Gemini CLI never logs it.")
    for view in ("overview", "causes", "now", "runs", "sessions"):
        assert "claude" not in visit(page, f"view={view}").locator("main").inner_text().lower()
    expect(page.get_by_role("columnheader", name="Project")).to_be_visible()
    expect(page.get_by_role("columnheader", name="Branch")).to_have_count(0)
