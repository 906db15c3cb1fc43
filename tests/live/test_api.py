"""The Python API with a real runtime, by way of the example."""

import sys
from pathlib import Path

from support.live import expect_runs
from support.runtimes import only

EXAMPLE = Path(__file__).parents[2] / "examples" / "orchestrator.py"


@only("claude")
def test_a_spawned_runtime_has_its_logs_usage_and_the_declared_blocks_alone(box, runtime):
    box.set_up(runtime)
    job = box.provider.job(runtime.shell())
    printed = box.call(sys.executable, EXAMPLE, "claude").stdout

    report = expect_runs(box, job)
    assert report["runs"][0]["agent"] == "example-reviewer"
    ledger = {block["id"]: block["calls"] for block in report["ledger"]["blocks"]}
    assert ledger == {"platform.review.rules": 2, "task": 2}
    assert str(report["runs"][0]["input"]) in printed
