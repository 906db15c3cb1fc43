"""Rewrite the generated parts of the manual from the program: `python docs/generate.py`."""

import re
from importlib import import_module
from pathlib import Path

from agentteam.cli.app import load_command
from agentteam.cli.commands import COMMANDS
from agentteam.core.model.quality import GAPS
from agentteam.runtimes.adapters import ADAPTERS
from agentteam.runtimes.registry import RUNTIMES

DOCS = Path(__file__).parent
_PART = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(c.replace("|", r"\|") for c in row) + " |\n" for row in lines)


def commands():
    sections = []
    for name in COMMANDS:
        module = import_module(f"agentteam.cli.commands.{name}")
        shown = [parameter for parameter in load_command(name).params if parameter.expose_value]
        rows = [(f"`{_spelled(parameter)}`", _meaning(parameter)) for parameter in shown]
        example = f"```sh\n{module.EXAMPLE.strip()}\n```\n"
        options = f"\n{table(('Argument', 'Meaning'), rows)}" if rows else ""
        sections.append(f"## {name}\n\n{module.__doc__.strip()}\n\n{example}{options}")
    return "\n".join(sections)


def _spelled(parameter):
    flags = [flag for flag in (*parameter.opts, *parameter.secondary_opts) if flag.startswith("-")]
    return f"{', '.join(flags)} {parameter.metavar or ''}".strip()


def _meaning(parameter):
    return parameter.help + (f" (default: {parameter.default})" if parameter.default else "")


def capabilities():
    def said(flag):
        return "yes" if flag else "no"

    header = (
        *("Runtime", "Versions", "Record", "Input includes cache", "Cache read is a subset"),
        *("Counter", "Reset or replaced by", "Stable call id", "Blocks"),
    )
    rows = [
        (
            *(RUNTIMES[name].title, kind.versions, kind.record, said(kind.input_inclusive)),
            *(said(kind.cache_read_subset), f"{kind.counter}, per {kind.scope}"),
            *(kind.replaced_by, said(kind.stable_id), kind.blocks),
        )
        for name, adapter in ADAPTERS.items()
        for kind in adapter.capabilities
    ]
    tested = [
        (RUNTIMES[name].title, ", ".join(adapter.tested_versions), adapter.unlogged or "")
        for name, adapter in ADAPTERS.items()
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
