"""Rewrite the generated parts of the manual from the program: `python docs/generate.py`."""

import argparse
import re
from importlib import import_module
from pathlib import Path

from agentteam.cli.main import COMMANDS
from agentteam.core.model.quality import GAPS
from agentteam.runtimes.adapters import ADAPTERS

DOCS = Path(__file__).parent
_PART = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(c.replace("|", r"\|") for c in row) + " |\n" for row in lines)


def commands():
    sections = []
    for name in COMMANDS:
        module, parser = import_module(f"agentteam.cli.commands.{name}"), argparse.ArgumentParser()
        module.add_arguments(parser)
        shown = [action for action in parser._actions[1:] if action.help != argparse.SUPPRESS]
        rows = [(f"`{_spelled(action)}`", action.help or "") for action in shown]
        example = f"```sh\n{module.EXAMPLE.strip()}\n```\n"
        options = f"\n{table(('Argument', 'Meaning'), rows)}" if rows else ""
        sections.append(f"## {name}\n\n{module.__doc__.strip()}\n\n{example}{options}")
    return "\n".join(sections)


def _spelled(action):
    value = "|".join(action.choices) if action.choices else action.metavar or action.dest.upper()
    return " ".join([*action.option_strings[:1], *([] if action.nargs == 0 else [value])])


def capabilities():
    def said(flag):
        return "yes" if flag else "no"

    header = (
        *("Runtime", "Versions", "Record", "Input includes cache", "Cache read is a subset"),
        *("Counter", "Reset or replaced by", "Stable call id", "Blocks"),
    )
    rows = [
        (
            *(adapter.title, each.versions, each.record, said(each.input_inclusive)),
            *(said(each.cache_read_subset), f"{each.counter}, per {each.scope}"),
            *(each.replaced_by, said(each.stable_id), each.blocks),
        )
        for adapter in ADAPTERS.values()
        for each in adapter.capabilities
    ]
    tested = [
        (adapter.title, ", ".join(adapter.tested_versions), adapter.unlogged or "")
        for adapter in ADAPTERS.values()
    ]
    return f"{table(header, rows)}\n{table(('Runtime', 'Tested with', 'Never logs'), tested)}"


def gaps():
    rows = [(f"`{gap.code}`", gap.reason, gap.advice) for gap in GAPS.values()]
    return table(("Code", "Meaning", "What to do"), rows)


def current(page):
    parts = {part.__name__: part for part in (commands, capabilities, gaps)}
    return _PART.sub(lambda found: f"{found[1]}{parts[found[2]]()}{found[3]}", page.read_text())


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        if (text := current(page)) != page.read_text():
            page.write_text(text)
