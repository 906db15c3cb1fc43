"""What a person does in the page, and the states in which it has no figures to show."""

import json
import socket

import pytest
from playwright.sync_api import expect

from agentteam.core import clock
from support.browser import click, figures, link_of, rows, settled, visit
from support.logs import SONNET, answer, claude_path
from support.machine import lines

pytestmark = [pytest.mark.browser, pytest.mark.slow]

MARKUP = "<img src=x onerror=alert(1)>&\"'</option>"
DECLARED = {"Case": "c", "Changed variable": "rules", "Workspace": "abc", "Tools": "default"}


@pytest.fixture
def host(real_time_machine):
    return real_time_machine


def log_call(host, name):
    record = answer(name, 0, timestamp=clock.iso(clock.now() - 1000))
    host.write(claude_path(), [record], append=True)


def launch(name, *, agent="reviewer", model=SONNET, block="rules", size=400, **usage):
    call = {"model": model, "exposed": True, "input": 1000 + size, "cacheRead": 600, "output": 40}
    events = [
        {"type": "launch", "agent": agent, "runtime": "opencode", "version": "1.19.5"},
        {"type": "context", "block": block, "class": "controllable", "text": "word" * size},
        {"type": "task", "text": "Review it."},
        *({"type": "usage", "invocation": f"{name}{n}", **call, **usage} for n in range(2)),
        {"type": "exit"},
    ]
    return [{**event, "launch": name} for event in events]


def ingest(host, *launches):
    host.cli("analyze")
    host.cli("ingest", "-", input=lines(event for each in launches for event in each))


def is_collecting(host):
    return host.cli_json("analyze", env={"CLAUDECODE": "1"})["collection"] == "on"


def export(page, path, fields=(), **choices):
    page.get_by_role("button", name="Export").click()
    for label in fields:
        page.get_by_label(label, exact=True).fill(fields[label])
    for name, value in choices.items():
        page.locator(f"#{name}").select_option(value)
    with page.expect_download() as download:
        page.get_by_role("button", name="Save the report").click()
    download.value.save_as(path)
    return path


def drop(page, side, path):
    files = page.evaluate_handle(
        """([name, text]) => {
            const files = new DataTransfer();
            files.items.add(new File([text], name));
            return files;
        }""",
        [path.name, path.read_text()],
    )
    page.dispatch_event(f"#{side}", "drop", {"dataTransfer": files})


def test_an_empty_page_says_what_to_do_and_then_updates_live(host, visitor):
    host.write(claude_path(), "")
    page = visit(visitor.open(link_of(host)), "range=all")
    expect(page.locator(".notice")).to_contain_text("No usage yet")
    expect(page.locator(".notice")).to_contain_text("agentteam token doctor")
    total = page.locator('.tiles [data-figure="total"] data')
    log_call(host, "a")
    expect(total).to_have_attribute("value", "135")
    page.get_by_role("button", name="Output").focus()
    log_call(host, "b")
    expect(total).to_have_attribute("value", "270")
    expect(page.get_by_role("button", name="Output")).to_be_focused()


def test_q3_only_the_switch_turns_detail_on(host, visitor):
    log_call(host, "a")
    page = visitor.open(link_of(host))
    shown = figures(page.locator("#attribution"))
    assert shown == {"rootRuntimeInput": None, "unattributedUsage": None, "totalObservedInput": 130}
    expect(page.locator("#attribution")).to_contain_text("disabled")
    for view in ("Context", "Runs"):
        expect(click(page, "link", view).locator("#collection")).to_contain_text("Seven days")
    assert not is_collecting(host)
    page.get_by_role("switch").press("Space")
    expect(page.locator("#members tbody tr")).to_have_count(1)
    assert is_collecting(host)
    click(page, "link", "Detail on").get_by_role("switch").click()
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


def test_q2_a_missing_figure_is_a_gap_with_its_reason(host, visitor):
    lacking = launch("b", agent="vague", model="homemade", invocation=None, cacheRead=None)
    ingest(host, launch("a"), lacking)
    page = visit(visitor.open(link_of(host)), "show=costUsd")
    assert dict(rows(page, "breakdown"))["vague"]["costUsd"] is None
    cost = page.locator('.tiles [data-figure="costUsd"]')
    cost.get_by_role("button", name="limited").focus()
    expect(page.locator("#tooltip")).to_contain_text("homemade: This model has no known price")
    page.locator("token-chart").press("End")
    expect(page.locator("#tooltip")).to_contain_text("vagueunpriced")

    click(page, "link", "Runs")
    for _ in ("descending", "ascending"):
        click(page, "button", "Calls")
        assert [shown["invocations"] for _, shown in rows(page, "members")] == [2, None]
    expect(page.locator("#plot")).to_contain_text("Not plotted: 1 with 2,800 of input")
    click(page, "link", "vague")
    shown = figures(page.locator(".tiles"))
    assert [shown[key] for key in ("input", "invocations", "cacheRead")] == [2800, None, None]
    page.locator('[data-figure="invocations"]').get_by_role("button").hover()
    expect(page.locator("#tooltip")).to_contain_text("not listed call by call")
    expect(page.locator("#calls .legend")).to_have_text("Cache use not reported")
    expect(page.locator("#gauge")).to_contain_text("n/a")


def test_q2_a_lower_bound_is_marked(host, visitor):
    log_call(host, "a")
    host.write(claude_path(), '{"type":"assistant","message":{"usage":{\n', append=True)
    page = visitor.open(link_of(host))
    for where in (".tiles", "#breakdown"):
        expect(page.locator(f'{where} [data-figure="total"] data')).to_have_text("≥135")
    expect(page.locator("#quality")).to_contain_text("not valid JSON")


def test_x5_x6_x7_export_and_compare_equal_the_commands(host, visitor, tmp_path):
    visitor.tolerated.append("status of 400")
    ingest(host, launch("a", agent="before"), launch("b", agent="after", size=100))
    page = visitor.open(link_of(host))
    controls = {"cacheState": "cold", "outcome": "success"}
    click(click(page, "link", "Runs"), "link", "before")
    before = export(page, tmp_path / "before.json", DECLARED, **controls)
    click(click(page, "link", "Runs"), "link", "after")
    after = export(page, tmp_path / "after.json", **controls)  # the texts are remembered
    other = export(page, tmp_path / "other.json", {"Case": "another"})
    flags = [f"--{label.lower().replace(' ', '-')}={text}" for label, text in DECLARED.items()]
    flags += ["--cache-state=cold", "--outcome=success", "--export", tmp_path / "cli.json"]
    host.cli("analyze", "--run=last", *flags)
    ours, commands = (json.loads(path.read_text()) for path in (after, tmp_path / "cli.json"))
    assert {**ours, "snapshotAt": ""} == {**commands, "snapshotAt": ""}

    click(page, "link", "Compare")
    drop(page, "baseline", before)
    expect(page.locator("#baseline")).to_contain_text("before.json")
    page.get_by_label("Candidate").set_input_files(after)
    expect(page.locator(".verdict")).to_have_text("Comparable")
    comparison = host.cli_json("compare", before, after)
    delta = {key: comparison["deltas"]["input"][key] for key in ("baseline", "candidate", "ratio")}
    assert dict(rows(page, "measured"))["Root input"] == {**delta, "delta": -600}
    assert dict(rows(page, "ledger"))["rules"]["delta"] == -300
    click(page, "button", "Swap")
    expect(page.locator('#measured [data-figure="delta"]').first).to_have_text("+600")

    drop(page, "baseline", other)
    expect(page.locator(".verdict")).to_have_text("Not comparable")
    expect(page.locator("#state")).to_contain_text("case")
    expect(page.locator("table")).to_have_count(0)
    for content, cause in (("", "not JSON"), (" " * 2**22, "larger than 1 MiB")):
        other.write_text(content)
        page.get_by_label("Baseline").set_input_files(other)
        expect(page.get_by_role("alert")).to_contain_text(f"other.json: {cause}")


def test_a_bad_declaration_keeps_the_form(host, visitor):
    visitor.tolerated.append("status of 400")
    ingest(host, launch("a"))
    page = visit(visitor.open(link_of(host)), "view=run")
    page.get_by_role("button", name="Export").click()
    page.get_by_label("Changed variable").fill("two words")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Changed variable must be one block id")
    expect(page.get_by_label("Changed variable")).to_have_value("two words")


def test_names_with_markup_stay_text(host, visitor, tmp_path):
    ingest(host, launch("a", agent=MARKUP, model=MARKUP, block=MARKUP))
    page = visitor.open(link_of(host))

    def shows_it_in(*selectors):
        for selector in selectors:
            if selector == "#tooltip":
                page.locator("token-chart").press("End")
            expect(page.locator(selector)).to_contain_text(MARKUP)
        expect(page.locator("img")).to_have_count(1)  # the logo

    page.get_by_label("Agent", exact=True).select_option(MARKUP)
    settled(page)
    shows_it_in("#breakdown", ".legend", "#tooltip", "#quality")
    click(page, "link", "Context")
    shows_it_in("#ledger", "#opportunities")
    click(page, "link", "Runs")
    shows_it_in("#members", ".headline", "#tooltip")
    click(page, "link", MARKUP)
    shows_it_in("h1", "#ledger", "#tooltip")
    exported = export(page, tmp_path / "<b>a.json")
    click(page, "link", "Compare").get_by_label("Baseline").set_input_files([exported, exported])
    shows_it_in("#ledger")
    expect(page.locator("#baseline")).to_contain_text("<b>a.json")


def test_a_wrong_address_names_its_cause(host, visitor):
    visitor.tolerated.append("status of 400")
    page = visitor.open(link_of(host))
    for query, cause in (
        ("range=soon", "'soon' is not"),
        ("since=2027-02-01&until=2027-01-01", "earlier than until"),
        ("view=run&run=r-000000000000", "earlier daemon"),
    ):
        expect(visit(page, query).get_by_role("alert")).to_contain_text(cause)
    expect(click(page, "link", "Go to the overview").get_by_role("alert")).to_have_count(0)


def test_a_tsdb_outage_is_no_empty_page_and_ends_by_itself(host, visitor):
    visitor.tolerated.append("status of 503")
    log_call(host, "a")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        host.configure(f"backend: victoriametrics\nurl: {url}\n")
        page = visitor.open(link_of(host))
        expect(page.get_by_role("alert")).to_contain_text("The TSDB does not answer")
        expect(page.locator("[data-figure]")).to_have_count(0)
        host.configure("backend: embedded\n")
        expect(page.locator('.tiles [data-figure="total"] data')).to_have_text("135")


def test_a_stopped_daemon_is_said_so(host, visitor):
    visitor.tolerated.append("net::ERR_")
    page = visitor.open(link_of(host))
    host.cli("daemon", "stop")
    expect(page.get_by_role("alert")).to_contain_text("has stopped")
    expect(page.get_by_role("alert")).to_contain_text("agentteam token ui")


def test_a_link_works_once_but_its_browser_stays_in(host, new_visitor):
    link, owner, stranger = link_of(host), new_visitor(), new_visitor()
    owner.tolerated = stranger.tolerated = ["status of 401"]
    page = owner.open(link)
    assert "token" not in page.url
    page.reload()
    for each in (settled(page), owner.open(page.url), owner.open(link)):
        expect(each.locator(".live")).to_have_text("Live")
    assert owner.context.cookies() == []
    assert (host.state / "daemon.token").read_text().strip() not in str(
        owner.context.storage_state()
    )

    refused = stranger.open(link)
    expect(refused.get_by_role("alert")).to_contain_text("needs a new link")
    refused.goto(link_of(host))
    expect(refused.locator(".live")).to_have_text("Live")


def test_a_hidden_tab_rests_and_catches_up_when_shown(host, visitor):
    log_call(host, "a")
    page, witness = visitor.open(link_of(host)), visitor.open(link_of(host))
    total = '.tiles [data-figure="total"] data'
    hide = """value => {
        Object.defineProperty(document, "hidden", {value, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page.evaluate(hide, True)
    log_call(host, "b")
    expect(witness.locator(total)).to_have_text("270")
    expect(page.locator(total)).to_have_text("135")
    page.evaluate(hide, False)
    expect(page.locator(total)).to_have_text("270")
