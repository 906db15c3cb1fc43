"""E1, E3: whatever the damage to a log, `explain` answers, and its parts sum to `usage`."""

import pytest

from support import logs
from support.fuzzing_timelines import TARGETS, try_case


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "seed"), [*((target, 3) for target in TARGETS), ("sessions", 4), ("sessions", 5)]
)
def test_e3_damaged_logs_are_explained_whole(machine, target, seed):
    try_case(machine, target, seed)


def test_codex_rollouts_that_lost_their_first_line_stay_sessions_of_their_own(machine):
    for thread, input in (("t1", 100), ("t2", 200)):
        machine.write(logs.codex_path(thread), [logs.usage_record(thread, 1, (input, 0, 1))])
    rows = machine.call("sessions", {})["sessions"]
    assert {row["id"]: row["input"] for row in rows} == {"t1": 100, "t2": 200}
    assert machine.call("explain", {"session": "t2"})["totals"]["input"] == 200


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed",
    [35, 270, 301],
    ids=["a list as a branch", "a list as a file's name", "two reports of one call's cache read"],
)
def test_damage_that_once_broke_an_explanation(machine, seed):
    try_case(machine, "sessions", seed, 20)
