"""A controlled comparison of real launches (T1 to T3, X2 to X7)."""

import json

from support.live import expect_runs, served
from support.runtimes import only

DECLARED = [
    *("--case", "review", "--changed-variable", "instructions.project"),
    *("--workspace", "abc123", "--tools", "default"),
    *("--cache-state", "cold", "--outcome", "success"),
]
RULE = "Keep every module small and its names plain.".ljust(79) + "\n"


@only("claude")
def test_a_shorter_instruction_file_compares_across_a_daemon_restart(box, runtime):
    def sample(name, rules, prompt):
        box.write("project/CLAUDE.md", RULE * rules + "That is all.")
        job = box.provider.job(runtime.shell())
        box.run(runtime.headless(prompt))  # it names no job, so the provider takes the latest
        expect_runs(box, *box.provider.jobs)
        box.token("analyze", "--run", "last", *DECLARED, "--export", f"../{name}.json")
        return job

    def compared_with(name):
        return json.loads(box.token("compare", "../long.json", f"../{name}.json", "--json").stdout)

    long = sample("long", 110, "Review the notes")
    box.token("daemon", "stop")
    short = sample("short", 10, "Review the notes")

    comparison = compared_with("short")
    assert (comparison["state"], comparison["reasons"]) == ("comparable", [])
    deltas = comparison["deltas"]
    assert deltas["input"]["delta"] == served(short)[0] - served(long)[0]
    assert deltas["invocations"]["delta"] == 0
    changed = {
        row["id"]: (row["materialized"]["delta"], row["exposure"]["delta"])
        for row in comparison["ledger"]["blocks"]
        if row["exposure"]["delta"]
    }
    assert changed == {"instructions.project": (-2000, -4000)}

    sample("other", 10, "Review the tests")
    assert compared_with("other")["state"] == "not_comparable"

    box.write("project/notes.txt", "Some notes.\n")
    sample("attached", 10, "Review @notes.txt")
    assert compared_with("attached")["state"] == "descriptive"
