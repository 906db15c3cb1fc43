"""X5: every clause of the table of states."""

import pytest
from msgspec.structs import replace

from agentteam.core.errors import InputError
from agentteam.core.model.blocks import TASK_UNAVAILABLE, Block
from agentteam.reports.comparison.compare import compare
from agentteam.reports.comparison.fingerprints import Declarations, derive, scope_fingerprint
from support.analyses import BLOCKS, KEY, OTHER_KEY, portable, second_launch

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
    "a mismatch comes before a doubt": ({"outcome": "unknown"}, {"case": "other"}, "case:differs"),
}  # fmt: skip

DESCRIPTIVE = {
    "windows": (WINDOW, {}, "scope:not_run_scoped"),
    "Agents": ({"kind": "agent"}, {}, "scope:not_run_scoped"),
    "no model": ({}, evidence(models=["CANARY-model", ""]), "runtime:missing"),
    "no version": ({}, evidence(versions=[""]), "runtime:missing"),
    "no case": ({}, {"case": None}, "case:missing"),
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
    "a variable that is no block": (variable("compiler"), {"blocks": SHORTER}, None),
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


@pytest.mark.parametrize("text", ["", "a b", "mcp.a,mcp.b", "docs/plan.md", "../x", "a\nb", "#ab"])
def test_x4_the_variable_is_one_block_like_id(text):
    with pytest.raises(ValueError, match="one block id"):
        Declarations(changed_variable=text)
