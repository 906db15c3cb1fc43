"""docs/rules.md and docs/glossary.md stay true to the code that refers to them."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
FOLDERS = [
    "api",
    "cli",
    "collector",
    "config",
    "core",
    "daemon",
    "queries",
    "reports",
    "runtimes",
    "tsdb",
    "tests",
]


def cited_rules(source):
    """The rules in test names, and in the prose of comments and docstrings."""
    in_names = re.findall(r"def test((?:_[urcetqpx]\d+)+)_", source)
    prose = " ".join(re.findall(r'""".*?"""|# [^\n]*', source, re.DOTALL))
    in_prose = re.findall(r"(?<![\w-])[URCETQPX]\d{1,2}(?![\w-]|:\d)", prose)
    return {*in_prose, *"".join(in_names).upper().split("_")[1:]}


def test_every_rule_that_is_cited_is_stated():
    stated = set(re.findall(r"^\| (\w\d+) \|", (ROOT / "docs/rules.md").read_text(), re.MULTILINE))
    cited = {
        rule: path.relative_to(ROOT)
        for folder in FOLDERS
        for path in (ROOT / folder).rglob("*.py")
        for rule in cited_rules(path.read_text())
    }
    assert {"R4", "Q2", "X6"} <= cited.keys()
    assert not {rule: path for rule, path in cited.items() if rule not in stated}


def test_the_glossary_points_at_files_that_exist():
    paths = re.findall(r"`(\w+/[\w/.]*)`", (ROOT / "docs/glossary.md").read_text())
    assert paths and not [path for path in paths if not (ROOT / path).exists()]
