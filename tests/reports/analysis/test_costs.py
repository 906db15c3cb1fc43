"""What `analyze` says that Runs, sessions and side usage cost."""

import random

import pytest

from agentteam.core.clock import iso
from agentteam.queries.detail import DetailQuery
from support.logs import SONNET, answer, claude_path, launch, ms, used

PRICES = "prices: {overrides: {m: {input: 2, output: 10}}}"


def call(input, output=0, model="m", **fields):
    return used(input, output, model=model, cacheRead=0, cacheWrite=0, **fields)


def test_a_runs_cost_is_its_root_calls_and_side_usage_has_its_own(machine):
    machine.configure(PRICES)
    machine.analyze()
    machine.ingest(launch(), call(1_000_000, 100_000), call(500_000, origin="subagent"))
    for report in (machine.analyze(), machine.analyze(run="last")):
        [run], summary = report["runs"], report["summary"]
        assert (run["costUsd"], run["sideUsage"][0]["costUsd"]) == (3, 1)
        assert (summary["costUsd"], summary["totalCostUsd"]) == (3, 4)
        assert not {"costUsd", "totalCostUsd"} & {*run["limited"], *summary["limited"]}
        assert "which cost $4.00" in report["headline"]


def test_q2_an_unpriced_model_makes_a_cost_missing_or_short_and_nothing_else(machine):
    machine.configure(PRICES)
    machine.analyze()
    machine.ingest(launch("L1"), call(1_000_000), launch("L2", 1), call(9, model="x", name="L2"))
    report = machine.analyze()
    assert [(run["costUsd"], run["limited"]) for run in report["runs"]] == [(None, []), (2, [])]
    assert report["summary"]["limited"] == ["costUsd", "totalCostUsd"]
    assert report["summary"]["approximate"] == []


def test_q2_calls_stored_without_their_prices_inputs_cost_no_zero(machine, monkeypatch):
    machine.write(claude_path(), [answer("a", 70)])
    monkeypatch.setattr(DetailQuery, "spend", lambda *_, **__: {})
    report = machine.analyze()
    [session] = report["sessions"]
    assert (session["costUsd"], session["startedAt"]) == (None, session["firstBucketAt"])
    assert "cost_not_kept" in {flag["code"] for flag in report["dataQuality"]}
    assert report["summary"]["totalCostUsd"] == machine.usage()["totals"]["costUsd"]


def test_sessions_add_up_to_the_cost_in_usage(machine):
    rng = random.Random(3)
    for session in ("s1", "s2", "s3"):
        calls = [
            answer(
                f"{session}-{n}",
                rng.randrange(7000),
                [rng.randrange(150_000) for _ in range(4)],
                session=session,
                model=rng.choice([SONNET, "claude-opus-4-6"]),
                isSidechain=n % 3 == 2,
            )
            for n in range(12)
        ]
        machine.write(claude_path(session), calls)
    report, cost = machine.analyze(), machine.usage()["totals"]["costUsd"]
    parts = [part for session in report["sessions"] for part in (session, *session["sideUsage"])]
    assert sum(part["costUsd"] for part in parts) == pytest.approx(cost)
    assert report["summary"]["totalCostUsd"] == pytest.approx(cost)


def test_a_session_starts_at_its_first_call_not_its_bucket(machine):
    machine.write(claude_path(), [answer("a", 437), answer("b", 500), answer("c", 2000)])
    [session] = machine.analyze()["sessions"]
    assert (session["startedAt"], session["firstBucketAt"]) == (iso(ms(437)), iso(ms(0)))
