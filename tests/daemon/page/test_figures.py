"""Figures that could mislead: their rank, their marks, their names, and those that are missing."""

import re

import pytest
from playwright.sync_api import expect

from agentteam.core import clock
from support.browser import click, figures, link_of, names, rows, settled, tile, visit
from support.logs import claude_path
from support.page_data import ingest, launch, log_call, recent
from support.timelines import Session, text_of_size

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def open_session(page, index=0):
    page.locator("#sessions tbody a").nth(index).click()
    return settled(page)


def test_names_are_ranked_and_shared_by_the_chosen_measure(host, visitor):
    for number in range(9):
        log_call(host, number, f"cached-{number}", (0, 100_000 + number, 0, 1))
    log_call(host, "dear", "dear", (0, 0, 0, 90_000))
    log_call(host, "tiny", "tiny", (1, 0, 0, 1))
    page = visitor.open(link_of(host))
    first = page.locator("#breakdown tbody tr").first
    assert names(page, "#breakdown")[0] == names(page, "#timeline .legend li")[0] == "dear"
    expect(first.locator(".metered")).to_have_text("83%")
    click(page, "button", "Tokens")
    assert names(page, "#breakdown")[0] == names(page, "#timeline .legend li")[0] == "cached-8"
    expect(first.locator(".metered")).to_have_text("10%")
    expect(page.locator("#sessions tbody tr").first).to_contain_text("cached-8")

    smallest = visit(page, "sort=costUsd").locator("#breakdown tbody tr").first
    expect(smallest.locator(".metered")).to_have_text("<1%")
    assert smallest.locator(".meter i").bounding_box()["width"] <= 2


def test_a_session_leads_with_its_sub_agents_cost_and_its_true_start(host, visitor):
    lead = Session("lead", second=7 * 60, cwd="/work/app").prompt("Hand it all out")
    lead.answer().write(host)
    helper = Session("lead", second=8 * 60, cwd="/work/app", agentId="x", isSidechain=True).prompt()
    for _ in range(300):
        helper.answer()
    helper.write(host)
    Session("other", start=150_000, cwd="/work/app").prompt("Work alone").answer().write(host)
    page = visitor.open(link_of(host), "view=sessions&range=all")
    assert names(page, "#sessions") == ["Hand it all out", "Work alone"]
    expect(page.locator("#sessions tbody tr").first).to_contain_text("10:07")
    cost = host.cli_json("explain", "--session=lead")["totals"]["costUsd"]
    first_figure = open_session(page).locator("[data-figure] data").first
    assert float(first_figure.get_attribute("value")) == cost > 1
    expect(page.locator(".heading")).to_contain_text("10:07")
    expect(tile(page, "calls")).to_have_text("301")
    page.locator("#subagents tbody a").click()
    expect(page.locator("#call h3")).to_have_text("Call 300 of 300")


def test_q2_a_killed_session_shows_its_lower_bounds(host, visitor):
    recent().prompt().answer().answer(stop=None).write(host)
    for helper, stop in (("cut", None), ("whole", "end_turn")):
        recent(agentId=helper, isSidechain=True).prompt(helper).answer(stop=stop).write(host)
    page = visitor.open(link_of(host), "view=sessions")
    expect(page.locator('#sessions tbody [data-figure="costUsd"]')).to_contain_text("≥")
    open_session(page)
    for name in ("costUsd", "output"):
        expect(tile(page, name)).to_contain_text("≥")
    expect(tile(page, "input")).not_to_contain_text("≥")
    expect(page.locator("#call .mark")).to_have_count(2)
    expect(click(page, "button", "Previous call").locator("#call .mark")).to_have_count(0)
    marked = page.locator("#subagents tbody tr:has(.mark) a")
    expect(marked).to_have_text(["cut"])
    page.locator(".tile .flag").first.focus()
    expect(page.locator("#tooltip")).to_contain_text("before its response ended")
    expect(page.locator("#quality")).to_contain_text("before its response ended")


def test_each_instruction_file_has_its_own_row_and_only_your_skills_are_unused(host, visitor):
    skills = [f"own-{number}" for number in range(19)]
    listing = "\n".join(f"- {name}: Does it" for name in [*skills, "simplify"])
    for project, files in (
        ("shop", {"CLAUDE.md": 3000, "docs/style.md": 900}),
        ("api", {"CLAUDE.md": 500}),
    ):
        attached = [
            {"path": f"/work/{project}/{name}", "type": "Project", "content": text_of_size(size)}
            for name, size in files.items()
        ]
        session = recent(project, project).attach(
            "instructions", sum(files.values()), files=attached
        )
        session.attach("skill_listing", 40, content=listing).prompt().answer().write(host, project)
    page = visitor.open(link_of(host), "view=causes")
    page.get_by_role("button", name="Show more").first.click()
    shown = dict(rows(settled(page), "#parts"))
    sizes = [
        shown[name]["input"] for name in ("shop/CLAUDE.md", "shop/docs/style.md", "api/CLAUDE.md")
    ]
    assert sizes == pytest.approx([3000, 900, 500], rel=0.05)
    assert sorted(names(page, "#unused li")) == sorted(f"skill {name}" for name in skills)


def test_q2_a_missing_figure_is_a_gap_with_its_reason(host, visitor):
    lacking = launch("b", agent="vague", model="homemade", invocation=None, cacheRead=None)
    ingest(host, launch("a"), lacking)
    page = visitor.open(link_of(host))
    assert rows(page, "#breakdown")[-1][1]["costUsd"] is None
    page.locator(".tile .flag").first.focus()
    expect(page.locator("#tooltip")).to_contain_text("homemade: This model has no known price")
    expect(page.locator("circle.incomplete")).to_have_count(1)
    expect(visit(page, "agent=vague").locator("#timeline h2")).to_have_text("Tokens per day")

    visit(page, "view=runs")
    for _ in ("descending", "ascending"):
        click(page, "button", "Calls")
        assert [shown["invocations"] for _, shown in rows(page, "#runs")] == [2, None]
    expect(page.locator("#plot")).to_contain_text("Not plotted: 1 Run")
    shown = figures(click(page, "link", "vague").locator("#root"))
    assert [shown[key] for key in ("input", "invocations", "cacheRead")] == [2800, None, None]
    page.locator('#root [data-figure="invocations"] button').hover()
    expect(page.locator("#tooltip")).to_contain_text("not listed call by call")
    expect(page.locator("#calls .legend")).to_have_text("cache use not reported")


def test_an_empty_page_says_why_and_offers_older_logs(host, visitor):
    host.write(claude_path("app"), "")
    page = visitor.open(link_of(host))
    expect(page.locator(".notice")).to_contain_text("agentteam token doctor")
    expect(page.locator("main")).not_to_contain_text("Widen")
    log_call(host, "old", ago=20 * clock.DAY)
    click(page, "link", "Show all history")
    expect(tile(page, "total")).to_have_text("135")


def test_a_miss_among_3000_calls_can_be_reached_and_the_chart_zoomed(host, visitor):
    session = Session(cwd="/work/app").prompt()
    for number in range(1, 3001):
        if number == 1777:
            session.pause(600).answer(miss=True)
        elif number == 100:
            session.answer("Read", {"file_path": "/work/app/big.py"}, 40_000)
        else:
            session.answer()
    session.write(host)
    page = open_session(visitor.open(link_of(host), "view=sessions&range=all"))
    expect(page.locator(".on-band")).to_contain_text("Read: big.py")
    sign = page.locator(".sign.miss").bounding_box()
    page.mouse.click(sign["x"] - 3, sign["y"] + 4)
    expect(page.locator("#call h3")).to_have_text("Call 1,777 of 3,000")
    expect(page.locator("#call .miss")).to_contain_text("A pause let the cache expire (10 min)")

    page.mouse.move(sign["x"] - 20, sign["y"] + 150)
    page.mouse.down()
    page.mouse.move(sign["x"] + 30, sign["y"] + 150, steps=3)
    page.mouse.up()
    first, last = map(int, re.search(r"from=(\d+)&to=(\d+)", page.url).groups())
    assert 1600 < first < 1777 < last < 1950
    click(page, "button", "Cost")
    expect(page.locator("#calls .legend")).to_contain_text("extra for a cache miss")
    assert "from=" not in click(page, "button", "Show all calls").url
