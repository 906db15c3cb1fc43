"""The manual agrees with the program."""

import re
import runpy
import shlex
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from agentteam.cli.app import load_command
from agentteam.cli.commands import COMMANDS, DEFAULT_COMMAND
from agentteam.cli.console import Console
from agentteam.cli.terminal import this_terminal
from agentteam.config.settings import Settings, load_settings
from agentteam.core.clock import HOUR, iso, now
from support import logs
from support.limits import redraw
from support.machine import COMMAND, Machine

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


@each_page
def test_the_settings_in_the_manual_load(page, tmp_path):
    for block in blocks(page, "yaml"):
        (tmp_path / "tsdb.yaml").write_text(block)
        assert load_settings(str(tmp_path / "tsdb.yaml")) != Settings()


def examples(page):
    """A page's Python blocks, and those of its commands that end alone and start no runtime."""
    scripts = "".join(blocks(page, "sh"))
    commands = re.findall(r"^agentteam token (?!run|demo|ui|.*--watch)([^&\n]*)", scripts, re.M)
    found = [["sh", "-c", f"{shlex.join(COMMAND)} {command}"] for command in commands]
    return found + [[sys.executable, "-P", "-c", block] for block in blocks(page, "python")]


def furnish(machine):
    """Give a machine the sessions, Runs, settings and files that the examples name."""
    for session in ("0276a600", "3f2a"):
        about = {"session": session, "cwd": "/work/shop", "timestamp": iso(now() - HOUR)}
        records = [logs.prompt(0, "Fix the login bug", **about), logs.answer(session, 1, **about)]
        machine.write(logs.claude_path(session, "shop"), records)
    machine.configure("host: ana-laptop\n" + blocks(ROOT / "docs" / "schedules.md", "yaml")[0])
    machine.write("events.jsonl", blocks(ROOT / "docs" / "orchestrators.md", "jsonl")[0])
    machine.write("input.json", [redraw()])
    machine.write("other-claude/projects/app/s1.jsonl", [logs.answer("other", 1)])
    machine.env["CLAUDE_CONFIG_DIR"] = str(machine.home / "other-claude")
    machine.analyze()
    del machine.env["CLAUDE_CONFIG_DIR"]
    for name in ("A", "B"):
        start = {"type": "launch", "launch": name, "agent": "home", "runtime": "sdk"}
        machine.ingest(start, {"type": "usage", "launch": name, "input": 900, "output": 1})
    machine.restart()


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    with closing(Machine(tmp_path)) as machine:
        furnish(machine)
        if page.name == "commands.md":  # which compares this file, and exports only the other
            machine.cli("analyze", "--run", "last", "--export", "after.json")
        for command in examples(page):
            done = subprocess.run(
                command, env=machine.env, cwd=machine.home, input="", capture_output=True, text=True
            )
            printed = done.stdout + done.stderr
            assert done.returncode == 0, f"{command[-1]}: {printed}"
            assert not re.search("No usage (matches|was)", printed), command[-1]
