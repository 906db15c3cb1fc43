"""X6 and X7: what a comparison shows."""

import json
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentteam.core.model.quality import Flag
from agentteam.reports.comparison.compare import compare
from agentteam.reports.portable.ids import Masker
from agentteam.reports.portable.model import Estimator
from support.analyses import BLOCKS, KEY, OTHER_KEY, portable, second_launch

SHORTER = {**BLOCKS, "instructions.project": "x" * 40}
SERVER = Masker(KEY).block("mcp.CANARY-server")


def compared(baseline, candidate):
    return json.loads(compare(baseline, candidate).to_json())


def rows(comparison):
    return {row["id"]: row for row in comparison["ledger"]["blocks"]}


def test_x7_the_deltas():
    found = compared(
        portable(), second_launch(root=1500, cache_read=900, side=4000, blocks=SHORTER, cost=0.1)
    )
    assert {name: (d["delta"], d["ratio"]) for name, d in found["deltas"].items()} == {
        "input": (-1500, 0.5),
        "uncachedInput": (-1400, 0.3),
        "cacheRead": (-100, 0.9),
        "invocations": (0, 1),
        "output": (0, 1),
        "costUsd": (0.05, 2),
        "totalCostUsd": (0.05, 2),
        "unattributedInput": (4000, None),  # no ratio over zero
        "totalObservedInput": (2500, 5500 / 3000),
        "controllableMaterialized": (-90, 0.4),
    }
    assert [name for name, d in found["deltas"].items() if d["estimate"]] == [
        "controllableMaterialized"
    ]
    changed = rows(found)["instructions.project"]
    assert (changed["materialized"]["delta"], changed["exposure"]["delta"]) == (-90, -270)
    assert found["ledger"]["state"] == "complete"
    assert "one run a side" in found["notes"][0]


def test_x7_a_delta_without_evidence_is_absent():
    found = compared(portable(), second_launch(cache_read=None, calls=None))
    assert not {"uncachedInput", "cacheRead", "invocations"} & found["deltas"].keys()
    assert "exposure" not in rows(found)["instructions.project"]


@pytest.mark.parametrize(
    ("field", "applies_to", "limited"),
    [
        ("cacheRead", None, {"cacheRead"}),
        ("cacheRead", "sessions", set()),
        ("totalObservedInput", None, {"totalObservedInput", "unattributedInput"}),
    ],
)
def test_q2_a_delta_of_a_lower_bound_is_limited(field, applies_to, limited):
    flag = Flag("limited", field, "Some calls lack it.", "partial", applies_to=applies_to)
    deltas = compared(portable(), second_launch(flags=[flag]))["deltas"]
    assert {name for name in deltas if deltas[name]["limited"]} == limited


def test_q2_a_block_that_a_partial_log_lacks_is_not_zero():
    flag = Flag("limited", "compiled", "Not every block is in the log.", "unknown_blocks")
    found = compared(portable(later={"hooks.output": "h" * 80}), second_launch(flags=[flag]))
    assert (found["ledger"]["state"], rows(found)["hooks.output"]["change"]) == (
        "limited",
        "unknown",
    )


def test_x7_rows_that_changed_outside_the_variable_are_marked():
    found = compared(portable(), second_launch(blocks=SHORTER, later={"hooks.output": "h" * 80}))
    assert {name: (row["change"], row["outsideVariable"]) for name, row in rows(found).items()} == {
        "instructions.project": ("size", False),
        "hooks.output": ("added", True),
        SERVER: ("none", False),
    }


def test_other_text_of_the_same_size_is_a_change():
    reworded = second_launch(blocks={**BLOCKS, "instructions.project": "z" * 400})
    assert rows(compared(portable(), reworded))["instructions.project"]["change"] == "content"


def test_x7_a_row_cut_from_a_truncated_ledger_is_not_zero():
    found = compared(portable(later={"hooks.output": "h" * 80}), second_launch(truncated=True))
    assert found["ledger"]["state"] == "limited"
    assert "materialized" not in rows(found)["hooks.output"]
    assert rows(found)[SERVER]["materialized"]["delta"] == 0


def test_x5_rows_hashed_under_different_keys_get_no_delta():
    found = compared(portable(), second_launch(key=OTHER_KEY, blocks=SHORTER))
    assert [name for name, row in rows(found).items() if "materialized" in row] == [
        "instructions.project"
    ]
    assert found["ledger"]["state"] == "limited"


def test_c5_estimates_of_different_estimators_get_no_delta():
    candidate = second_launch()
    candidate.ledger = replace(candidate.ledger, estimator=Estimator(name="o200k", version=1))
    found = compared(portable(), candidate)
    assert "controllableMaterialized" not in found["deltas"]
    assert (found["ledger"]["state"], found["ledger"]["blocks"]) == ("unsupported", [])


def test_x6_not_comparable_has_only_reasons():
    found = compared(portable(), second_launch(case="other"))
    assert not {"deltas", "ledger"} & found.keys()


def test_x6_descriptive_disclaims_cause_and_savings():
    found = compared(portable(kind="window"), portable(kind="window", root=2000))
    assert found["deltas"]["input"]["delta"] == -1000
    assert found["notes"] == ["These raw deltas are no evidence of a cause or of net savings."]


def mostly(usual, *others):
    return st.sampled_from([usual] * 8 + list(others))


SIDES = st.fixed_dictionaries(
    {
        "key": mostly(KEY, OTHER_KEY),
        "kind": mostly("run", "window"),
        "root": st.integers(1000, 10**12),
        "cache_read": st.none() | st.integers(0, 1000),
        "calls": st.none() | st.integers(1, 50),
        "side": st.integers(0, 10**6),
        "blocks": st.dictionaries(
            mostly("mcp.a", "mcp.b", "task"), st.text("xy", max_size=30), max_size=3
        ),
        "later": st.dictionaries(st.sampled_from(["skill.a", "own.b"]), st.text("x", max_size=30)),
        "declared_ids": st.sampled_from([(), ("own.b",)]),
        "truncated": mostly(False, True),
        "changed_variable": mostly("mcp", "own.b", None),
        "outcome": mostly("success", "failure", "unknown"),
        "tasks": mostly(["a"], ["b"], []),
    }
)


def every_delta(found):
    ledger = found.get("ledger", {"blocks": [], "toolOutput": []})
    return found.get("deltas", {}) | {
        (row["id"], row["class"], name): row[name]
        for row in ledger["blocks"] + ledger["toolOutput"]
        for name in ("materialized", "exposure")
        if name in row
    }


@settings(max_examples=200)
@given(SIDES, SIDES)
@pytest.mark.slow
def test_swapping_the_sides_keeps_the_state_and_negates_the_deltas(first, second):
    sides = portable(**first), second_launch(**second)
    forward, backward = compared(*sides), compared(*reversed(sides))
    assert forward["state"] == backward["state"]
    assert [r["code"] for r in forward["reasons"]] == [r["code"] for r in backward["reasons"]]
    assert {
        name: (d["baseline"], d["candidate"], d["delta"])
        for name, d in every_delta(forward).items()
    } == {
        name: (d["candidate"], d["baseline"], -d["delta"])
        for name, d in every_delta(backward).items()
    }


def test_x1_a_comparison_has_its_deltas_and_no_verdict_or_statistics():
    found = compared(portable(), second_launch(root=1500, cache_read=900, blocks=SHORTER))
    sides = {"baseline", "candidate"}
    facts = {"schema", "state", "reasons", "notes", "changedVariable", "deltas", "ledger"}
    assert set(found) == facts | sides | {"headline", "inputSplit"}
    assert not re.search(
        r"improv|regress|better|worse|significan", json.dumps(found), re.IGNORECASE
    )
