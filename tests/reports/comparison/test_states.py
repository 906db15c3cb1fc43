"""X5: every clause of the table of states."""

from dataclasses import replace

import pytest

from agentteam.core.errors import InputError
from agentteam.core.model.blocks import TASK_UNAVAILABLE, Block
from agentteam.reports.comparison.compare import compare
from agentteam.reports.comparison.fingerprints import (
    CONTROL_FACTS,
    Declarations,
    derive,
    scope_fingerprint,
)
from agentteam.runtimes.logs.context import Context, ContextState
from support.analyses import BLOCKS, KEY, OTHER_KEY, analysis, portable, second_launch

SHORTER = {**BLOCKS, "instructions.project": "x" * 40}
OTHER_SERVER = {**BLOCKS, "mcp.CANARY-server": "z" * 200}
WINDOW = {"kind": "window"}
NO_VARIABLE = {"changed_variable": None}
EXEC = "platform.agentteam.exec"


def evidence(**changes):
    return {"sample": changes}


def variable(name):
    return {"changed_variable": name}


def declared_build(name):
    return evidence(declared_build=KEY.fingerprint(name))


def file(name):
    return variable(name) | evidence(runtime="claude")


def recorded(workspace="files", without_imports="fewer files", tools="tools"):
    texts = workspace, without_imports, tools
    facts = {f: [KEY.fingerprint(text)] for f, text in zip(CONTROL_FACTS, texts, strict=True)}
    return evidence(runtime="claude", facts=facts)


BOTH = {**OTHER_SERVER, "instructions.project": "x" * 40}
MEASURED = {"cache_state": None, "first_read": 0}
UNDECLARED = dict.fromkeys(("case", "workspace", "tools")) | MEASURED | recorded()

# Each case: what both sides have, what the candidate alone has, and the reasons as field:code.
NOT_COMPARABLE = {
    "scope kind": ({}, WINDOW, "scope:differs"),
    "window": (WINDOW, {"window_ms": 3_600_000}, "scope:differs"),
    "number of Agents": (WINDOW, {"agents": 2}, "scope:differs"),
    "scope, under another key": ({}, {**WINDOW, "key": OTHER_KEY}, "scope:differs"),
    "runtime": ({}, evidence(runtime="codex"), "runtime:differs"),
    "model": ({}, evidence(models=["other"]), "runtime:differs"),
    "a second model": ({}, evidence(models=["CANARY-model", "other"]), "runtime:differs"),
    "version": ({}, evidence(versions=["2.0"]), "runtime:differs"),
    "case": ({}, {"case": "other"}, "case:differs"),
    "workspace": ({}, {"workspace": "other"}, "workspace:differs"),
    "tools": ({}, {"tools": "other"}, "tools:differs"),
    "task": ({}, {"tasks": ["other"]}, "taskPayload:differs"),
    "cache state": ({}, {"cache_state": "warm"}, "cacheState:differs"),
    "outcome": ({}, {"outcome": "failure"}, "outcome:differs"),
    "variable": ({}, variable("mcp"), "changedVariable:differs"),
    "hashed variable": (variable("mcp.a"), variable("mcp.b"), "changedVariable:differs"),
    "readable variable, under another key": (
        {}, {**variable("mcp"), "key": OTHER_KEY}, "changedVariable:differs"
    ),
    "builds, with no variable": (NO_VARIABLE, {"blocks": SHORTER}, "build:undeclared_change"),
    "builds, one variable": ({}, {"blocks": SHORTER, **NO_VARIABLE}, "build:undeclared_change"),
    "declared builds, with no variable": (
        NO_VARIABLE, declared_build("v2"), "build:undeclared_change"
    ),
    "another block, of the same size": ({}, {"blocks": OTHER_SERVER}, "build:other_block_differs"),
    "another block added": (
        {}, {"blocks": {**SHORTER, "hooks.output": "h"}}, "build:other_block_differs"
    ),
    "outside the prefix": (variable("mcp"), {"blocks": SHORTER}, "build:other_block_differs"),
    "half a segment is no prefix": (
        variable("mcp.CANARY"), {"blocks": OTHER_SERVER}, "build:other_block_differs"
    ),
    "a mistyped id": (
        variable("instructions.projcet"), {"blocks": SHORTER}, "build:other_block_differs"
    ),
    "text that names no block, and two blocks differ": (
        variable("compiler"), {"blocks": BOTH}, "changedVariable:names_no_block"
    ),
    "a file, and a server": (file("CLAUDE.md"), {"blocks": BOTH}, "build:other_block_differs"),
    "a file is no prefix": (
        file("CLAUDE.md"),
        {"blocks": {**SHORTER, "instructions.project.75accedb": "a rule"}},
        "build:other_block_differs",
    ),
    "X9 recorded workspace": (
        UNDECLARED, recorded(workspace="other", without_imports="other"), "workspace:differs"
    ),
    "X9 an imported file that is not under test": (
        {**UNDECLARED, **variable("CLAUDE.md")}, recorded(workspace="edited"), "workspace:differs"
    ),
    "X9 recorded tools": (UNDECLARED, recorded(tools="other"), "tools:differs"),
    "X9 another task, and no case": (UNDECLARED, {"tasks": ["other"]}, "taskPayload:differs"),
    "a mismatch comes before a doubt": ({"outcome": "unknown"}, {"case": "other"}, "case:differs"),
}  # fmt: skip

DESCRIPTIVE = {
    "windows": (WINDOW, {}, "scope:not_run_scoped"),
    "Agents": ({"kind": "agent"}, {}, "scope:not_run_scoped"),
    "no model": ({}, evidence(models=["CANARY-model", ""]), "runtime:missing"),
    "no version": ({}, evidence(versions=[""]), "runtime:missing"),
    "X9 a case declared on one side": ({}, {"case": None}, "case:declared_on_one_side"),
    "X9 a workspace declared on one side": (
        recorded(), {"workspace": None}, "workspace:declared_on_one_side"
    ),
    "X9 one cold and one warm": (MEASURED, {"first_read": 900}, "cacheState:measured_difference"),
    "X9 a first call with no cache read": (MEASURED, {"first_read": None}, "cacheState:missing"),
    "X9 declared unknown": ({"cache_state": "unknown", "first_read": 0}, {}, "cacheState:missing"),
    "X9 declared against the measurement": (
        MEASURED, {"cache_state": "warm"}, "cacheState:missing"
    ),
    "text that names no block": (
        variable("compiler"), {"blocks": SHORTER}, "changedVariable:names_no_block"
    ),
    "no workspace": ({}, {"workspace": None}, "workspace:missing"),
    "no tools": ({}, {"tools": None}, "tools:missing"),
    "no variable on one side": ({}, NO_VARIABLE, "changedVariable:missing"),
    "no variable at all": (NO_VARIABLE, {}, "changedVariable:missing"),
    "no build": ({}, evidence(build=None), "build:missing"),
    "a block known by size alone": (
        {}, evidence(build=[Block(name, "controllable", 9) for name in BLOCKS]), "build:missing"
    ),
    "T3 no task": ({}, {"tasks": []}, "taskPayload:none"),
    "T3 unavailable": ({}, evidence(tasks=[TASK_UNAVAILABLE]), "taskPayload:unavailable"),
    "T3 valid and unavailable": (
        {}, evidence(tasks=[KEY.fingerprint("other"), TASK_UNAVAILABLE]), "taskPayload:unavailable"
    ),
    "T3 invalid": ({}, evidence(tasks=["a1b2"]), "taskPayload:invalid"),
    "T3 several": ({"tasks": ["one", "two"]}, {}, "taskPayload:several"),
    "cache unknown on one side": ({}, {"cache_state": "unknown"}, "cacheState:missing"),
    "cache unknown on both": ({"cache_state": "unknown"}, {}, "cacheState:missing"),
    "outcome unknown": ({}, {"outcome": "unknown"}, "outcome:missing"),
    "both failed": ({"outcome": "failure"}, {}, "outcome:failure"),
    "the same launch": ({}, evidence(launch="CANARY-launch"), "launch:same_launch"),
    "root input incomplete": ({}, evidence(root_complete=False), "rootRuntimeInput:incomplete"),
    "another key": (
        variable("mcp.a"), {"key": OTHER_KEY, "case": "other"}, "key:different_keys"
    ),
    "a task from before the key was replaced": (
        {}, evidence(tasks=[OTHER_KEY.fingerprint("other")]), "taskPayload:different_keys"
    ),
    "blocks from before the key was replaced": (
        {},
        evidence(build=[Block(i, "controllable", 9, OTHER_KEY.fingerprint(i)) for i in BLOCKS]),
        "build:different_keys",
    ),
}  # fmt: skip

COMPARABLE = {
    "the same build": ({}, {}, None),
    "the declared block differs": ({}, {"blocks": SHORTER}, None),
    "both warm": ({"cache_state": "warm"}, {"blocks": SHORTER}, None),
    "still active": ({}, {"active": True}, None),
    "a hashed variable": (variable("mcp.CANARY-server"), {"blocks": OTHER_SERVER}, None),
    "a prefix": (variable("mcp"), {"blocks": {**OTHER_SERVER, "mcp.new": "n"}}, None),
    "a prefix with a star": (variable("mcp.*"), {"blocks": OTHER_SERVER}, None),
    "a prefix inside a hashed name": (
        variable("mcp.acme"), {"blocks": {**BLOCKS, "mcp.acme.docs": "n"}}, None
    ),
    "a declared block that one side lacks": (
        {**variable(EXEC), "declared_ids": [EXEC]}, {"blocks": {**BLOCKS, EXEC: "e"}}, None
    ),
    "a variable that is no block, and no block differs": (variable("effort"), {}, None),
    "an orchestrator's new build": (
        {**variable("compiler"), **declared_build("v1"), "declared_ids": BLOCKS},
        {**declared_build("v2"), "blocks": BOTH},
        None,
    ),
    "a file": (file("CLAUDE.md"), {"blocks": SHORTER}, None),
    "X9 nothing but the variable and the outcome": (UNDECLARED, {"blocks": SHORTER}, None),
    "X9 both measured warm": ({**MEASURED, "first_read": 500}, {"first_read": 900}, None),
    "X9 declared as both measured": (MEASURED, {"cache_state": "cold"}, None),
    "X9 an imported file under test": (
        {**UNDECLARED, **variable("docs/style.md")}, recorded(workspace="edited"), None
    ),
    "X9 an import that was removed": (UNDECLARED, recorded(without_imports="larger"), None),
    "declared builds": ({}, declared_build("v2"), None),
    "X2 a block that the model loaded later": ({}, {"later": {"skill.pdf": "s" * 80}}, None),
    "one task sent twice": ({}, {"tasks": ["CANARY prompt"] * 2}, None),
    "spaces around a declaration": ({}, {"workspace": " CANARY revision\r\n"}, None),
}  # fmt: skip

TABLE = {"not_comparable": NOT_COMPARABLE, "descriptive": DESCRIPTIVE, "comparable": COMPARABLE}


@pytest.mark.parametrize(
    ("state", "name"), [(state, name) for state, cases in TABLE.items() for name in cases]
)
def test_x5(state, name):
    shared, changes, reason = TABLE[state][name]
    sides = portable(**shared), second_launch(**shared | changes)
    for comparison in (compare(*sides), compare(*reversed(sides))):
        assert comparison.state == state
        assert [f"{r.field}:{r.code}" for r in comparison.reasons] == ([reason] if reason else [])
        assert all(r.reason and r.advice for r in comparison.reasons)


@pytest.mark.parametrize(
    "control",
    [
        {"case": KEY.fingerprint("case")},
        {"workspace": KEY.fingerprint("workspace")},
        {"tools": KEY.fingerprint("tools")},
        {"changed_variable": "mcp"},
        {"cache_state": "cold"},
        {"outcome": "success"},
    ],
)
def test_x5_controls_on_a_window(control):
    """The product writes no such file, but another program can."""
    window = portable(kind="window")
    comparison = compare(
        window, replace(window, comparability=replace(window.comparability, **control))
    )
    assert comparison.state == "not_comparable"
    assert [reason.code for reason in comparison.reasons] == ["declared_without_run"]


def test_a_reason_names_the_blocks_that_differ():
    [reason] = compare(portable(**NO_VARIABLE), second_launch(blocks=SHORTER)).reasons
    assert "`instructions.project`" in reason.reason
    assert "the baseline" in reason.reason
    assert "--changed-variable" in reason.advice


def test_x3_the_scope_fingerprint_holds_no_identity():
    ours, theirs = portable(kind="window"), portable(kind="window", key=OTHER_KEY, root=5000)
    assert ours.comparability.scope == theirs.comparability.scope
    assert scope_fingerprint("run", 1, 1) == scope_fingerprint("run", 2, 1)


@pytest.mark.parametrize("kind", ["window", "agent"])
def test_x4_only_a_run_takes_declarations(kind):
    with pytest.raises(InputError, match="--run"):
        derive(KEY, kind, 1000, 1, None, Declarations(outcome="success"))


@pytest.mark.parametrize("text", ["", "a b", "mcp.a,mcp.b", "a.md,b.md", "../x", "a\nb", "#ab"])
def test_x4_the_variable_is_one_block_like_id(text):
    with pytest.raises(ValueError, match="one block id"):
        Declarations(changed_variable=text)


@pytest.mark.parametrize(
    ("name", "block"),
    [
        ("./CLAUDE.md", "instructions.project"),
        (".claude/CLAUDE.md", "instructions.project"),
        ("~/.claude/CLAUDE.md", "instructions.user"),
        ("CLAUDE.local.md", "instructions.local"),
        (".mcp.json", "mcp"),
        (".claude/skills/pdf/SKILL.md", "skills.listing"),
        ("skill.notes.md", "skill.notes.md"),
        ("src/main.py", "src/main.py"),
    ],
)
def test_a_file_means_its_block(name, block):
    assert analysis(**file(name)).comparability.changed_variable == block


def test_any_other_instruction_file_has_the_id_that_its_log_gives_it():
    context = Context(ContextState(), KEY)
    context.note_project_folder("/shop")
    for name in (".claude/rules/tests.md", "api/CLAUDE.md"):
        variable = analysis(**file(name)).comparability.changed_variable
        assert variable == context.instruction_id(f"/shop/{name}")


def test_a_declared_block_keeps_an_id_that_looks_like_a_file():
    report = analysis(**file("rules.md"), blocks={"rules.md": "r"}, declared_ids=["rules.md"])
    assert report.comparability.changed_variable == "rules.md"
