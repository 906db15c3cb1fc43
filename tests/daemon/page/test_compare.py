"""Exporting Runs, and comparing two Runs or two files."""

import ast
import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from agentteam.daemon.page.operations.comparisons import in_page_words
from agentteam.reports.comparison import controls, reasons, sessions
from support.browser import click, link_of, rows, settled
from support.page_data import ingest, launch

DECLARED = {"Case": "c", "Changed variable": "rules", "Workspace": "abc", "Tools": "default"}
CHOSEN = {"Cache state": "cold", "Outcome": "success"}


def declare(page, texts, choices):
    for label, text in texts.items():
        page.get_by_label(label, exact=True).fill(text)
    for label, value in choices.items():
        page.get_by_label(label, exact=True).select_option(value)


def export(page, agent, path, texts):
    click(click(click(page, "link", "Runs"), "link", agent), "button", "Export…")
    declare(page, texts, CHOSEN)
    with page.expect_download() as download:
        page.get_by_role("button", name="Save the report").click()
    download.value.save_as(path)
    return path


def drop(page, side, *paths):
    files = page.evaluate_handle(
        """given => {
            const files = new DataTransfer();
            for (const [name, text] of given) files.items.add(new File([text], name));
            return files;
        }""",
        [(path.name, path.read_text()) for path in paths],
    )
    page.dispatch_event(f"#{side}", "drop", {"dataTransfer": files})


def input_delta(page):
    return page.locator('#measured [data-figure="delta"]').first


@pytest.mark.browser
@pytest.mark.slow
def test_x5_x6_x7_exports_compare_as_the_commands_do_the_older_run_first(host, visitor, tmp_path):
    visitor.tolerated.append("status of 400")
    older = launch("a", agent="before", minutes_ago=37)
    ingest(host, older, launch("b", agent="after", blocks={"rules": 100}))
    page = visitor.open(link_of(host))
    after = export(page, "after", tmp_path / "CANARY-after.json", DECLARED)
    click(page, "link", "Overview")
    before = export(page, "before", tmp_path / "before.json", {})  # the texts are remembered
    flags = [f"--{name.lower().replace(' ', '-')}={v}" for name, v in (DECLARED | CHOSEN).items()]
    host.cli("analyze", "--run=last", *flags, "--export", tmp_path / "cli.json")
    ours, commands = (json.loads(path.read_text()) for path in (after, tmp_path / "cli.json"))
    assert {**ours, "snapshotAt": ""} == {**commands, "snapshotAt": ""}

    click(click(page, "link", "Compare"), "button", "Exported files")
    wrong = tmp_path / "wrong.json"
    for content, cause in (
        (before.read_text()[:500], "its end is missing"),
        (" " * 2**22, "larger than 1 MiB"),
    ):
        wrong.write_text(content)
        page.get_by_label("Baseline").set_input_files(wrong)
        expect(page.get_by_role("alert")).to_contain_text(cause)
        expect(page.locator("#baseline")).to_contain_text("Drop an export here")

    drop(page, "baseline", after, before)
    expect(page.locator(".verdict")).to_have_text("Comparable")
    expect(page.locator("#baseline")).to_contain_text("before.json")
    expect(page.locator("#baseline")).to_contain_text(older[0]["at"][11:16])
    comparison = host.cli_json("compare", before, after)
    expect(page.locator(".headline")).to_have_text(comparison["headline"])
    measured = dict(rows(page, "#measured"))["Root input"]
    assert measured == {"baseline": 2800, "candidate": 2200, "delta": -600}
    [block] = comparison["ledger"]["blocks"][:1]
    assert dict(rows(page, "#ledger"))["rules"]["delta"] == block["materialized"]["delta"] < 0

    page.reload()
    expect(input_delta(page)).to_have_text("-600")
    assert "CANARY" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")
    page.get_by_role("button", name="Swap").click()
    expect(input_delta(page)).to_have_text("+600")
    expect(page.locator("#state")).to_contain_text("The baseline ran after the candidate")


@pytest.mark.browser
@pytest.mark.slow
def test_x5_runs_that_also_differ_elsewhere_are_not_comparable(host, visitor):
    visitor.tolerated.append("status of 400")
    ingest(
        host,
        launch("a", blocks={"instructions.project": 400, "mcp.db": 50}, minutes_ago=3),
        launch("b", blocks={"instructions.project": 100, "mcp.db": 90}, minutes_ago=2),
        launch("c", blocks={"instructions.project": 100, "mcp.db": 50}),
    )
    page = visitor.open(link_of(host), "view=compare&of=runs")
    page.locator("#picker .baseline").nth(2).click()
    settled(page).locator("#picker .candidate").nth(1).click()
    expect(page.locator("#state")).to_contain_text("as the changed variable")

    declare(page, {"Changed variable": "two words"}, {})
    click(page, "button", "Compare again")
    expect(page.get_by_role("alert")).to_contain_text("Changed variable must be one block id")
    declare(page, DECLARED | {"Changed variable": "CLAUDE.md"}, CHOSEN)
    click(page, "button", "Compare again")
    expect(page.locator(".verdict")).to_have_text("Not comparable")
    expect(page.locator("#state")).to_contain_text("mcp.db")
    expect(page.locator("#measured")).to_have_count(0)
    declare(page, {"Changed variable": "instructions.project"}, {})
    click(page, "button", "Compare again").locator("#picker .candidate").nth(0).click()
    expect(page.locator(".verdict")).to_have_text("Comparable")
    expect(input_delta(page)).to_have_text("-600")
    assert "instructions" not in page.url


def test_no_advice_names_a_flag_on_the_page():
    sentences = [
        node.value
        for module in (controls, reasons, sessions)
        for node in ast.walk(ast.parse(Path(module.__file__).read_text()))
        if isinstance(node, ast.Constant) and " --" in str(node.value)
    ]
    assert len(sentences) > 10
    assert [text for text in map(in_page_words, sentences) if "--" in text] == []
    assert (
        in_page_words("--case is declared on one side")
        == "The field “case” is declared on one side"
    )
    assert in_page_words("in `mcp.my--own-server`") == "in `mcp.my--own-server`"
