"""The manual agrees with the program."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from agentteam.cli.app import load_command
from agentteam.cli.commands import COMMANDS, DEFAULT_COMMAND
from agentteam.cli.console import Console
from agentteam.cli.terminal import this_terminal
from agentteam.config.settings import load_settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@each_page
def test_generated_parts_are_current(page):
    current = runpy.run_path(str(ROOT / "docs" / "generate.py"))["current"]
    assert current(page) == page.read_text(), "run python docs/generate.py"


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def test_the_readme_lists_every_page():
    assert not [
        page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()
    ]


def test_every_command_in_the_manual_parses():
    scripts = "\n".join(block for page in PAGES for block in blocks(page, "sh")).replace("\\\n", "")
    commands = re.findall(r"^(?:uv run )?agentteam token\b([^|><\n]*)", scripts, re.MULTILINE)
    assert len(commands) > len(COMMANDS)
    for command in commands:
        words = shlex.split(command, comments=True)
        name = words.pop(0) if words and not words[0].startswith("-") else DEFAULT_COMMAND
        load_command(name).make_context(name, words, obj=Console(this_terminal()))


def test_the_settings_in_the_configuration_page_load(tmp_path):
    (tmp_path / "tsdb.yaml").write_text("".join(blocks(ROOT / "docs" / "configuration.md", "yaml")))
    settings = load_settings(str(tmp_path / "tsdb.yaml"))
    assert settings.sources and settings.prices.overrides
