"""Qwen Code's `usage_record.jsonl`, which proves calls that no log lists (U8)."""

import pytest

from support.formats.qwen import (
    EXITS,
    assistant,
    call,
    chained,
    copied,
    exit_record,
    path,
    prompt,
    system,
    tool_round,
    write,
)
from support.machine import codes

FIRST = [prompt("p", 1), *call("a", 2)]  # 1000 of input, 300 cached, 10 of output
SECOND = [prompt("q", 21), *call("b", 22)]
UNPROVED = {"unproved_remainder"}


def unlisted(machine):
    """The input of calls that only a record shows, and the flags."""
    report = machine.usage(("origin",))
    return sum(row["input"] for row in report["rows"] if row["origin"] == "unknown"), codes(report)


def test_a_total_that_equals_the_listed_calls_adds_nothing(machine):
    write(machine, FIRST + SECOND)
    machine.write(EXITS, [exit_record(0, 9, 1000, 300, 10), exit_record(20, 29, 2000, 600, 20)])
    assert (machine.totals(), codes(machine.usage())) == ((2000, 600, None, 20), set())


def test_each_launch_adds_its_own_side_calls_although_its_total_can_fall(machine):
    write(machine, FIRST + SECOND)
    machine.write(EXITS, [exit_record(0, 9, 6000, 300, 15), exit_record(20, 29, 2070, 600, 21)])
    assert (unlisted(machine), machine.totals()[3]) == ((5070, set()), 26)


def test_a_resume_leaves_out_what_was_rewound(machine):
    rewound = [
        prompt("x", 3),
        *call("y", 4, 7000),
        system("rewind", "r", 5, {}, parentUuid="a-said"),
    ]
    write(machine, FIRST + rewound + SECOND)
    machine.write(EXITS, [exit_record(0, 9, 8000, 600, 20), exit_record(20, 29, 2070, 600, 21)])
    assert unlisted(machine) == (70, set())


def test_a_fork_does_not_count_what_it_copied(machine):
    write(machine, FIRST)
    write(machine, copied(FIRST) + SECOND, "fork")
    machine.write(EXITS, [exit_record(20, 29, 2070, 600, 21, session="fork")])
    assert (unlisted(machine), machine.totals()[0]) == ((70, set()), 2070)


def test_a_record_rebuilt_from_a_forks_log_adds_nothing(machine):
    write(machine, FIRST)
    write(machine, copied(FIRST) + SECOND, "fork")
    machine.write(EXITS, [exit_record(1, 22, 2000, 600, 20, session="fork")])
    assert (unlisted(machine), machine.totals()[0]) == ((0, set()), 2000)


def test_a_cancelled_call_is_not_in_the_total(machine):
    write(machine, [*FIRST, assistant("cancelled", 3, 50, 0, 1)])
    machine.write(EXITS, [exit_record(0, 9, 1070, 300, 11)])
    assert unlisted(machine) == (70, {"partial_output"})


@pytest.mark.parametrize(
    ("left", "tools"),
    [
        ([prompt("o", 20.1), *call("c", 20.2)], 0),  # begun in this launch
        ([prompt("o", -9), *tool_round("c", -8)], 1),  # resumed, and left without a call
    ],
)
def test_a_session_that_was_left_by_resume_does_not_count_twice(machine, left, tools):
    write(machine, left, "left")
    write(machine, FIRST + SECOND)
    machine.write(EXITS, [exit_record(20, 29, 3000, 900, 30, tools=tools)])
    assert (unlisted(machine), machine.totals()[0]) == ((0, UNPROVED), 3000)


def test_a_new_session_that_came_back_from_another_does_not_count_that_one(machine):
    write(machine, [prompt("o", -9), *tool_round("c", -8)], "visited")
    write(machine, FIRST)
    machine.write(EXITS, [exit_record(0, 9, 3000, 900, 30, tools=1)])
    assert (unlisted(machine), machine.totals()[0]) == ((0, UNPROVED), 2000)


def test_a_branch_within_a_launch_does_not_count_twice(machine):
    write(machine, FIRST)
    write(machine, copied(FIRST) + SECOND, "branch")
    machine.write(EXITS, [exit_record(0, 29, 3000, 900, 30, session="branch")])
    assert (unlisted(machine), machine.totals()[0]) == ((0, UNPROVED), 2000)


def test_a_record_that_precedes_its_log_is_worked_out_again_as_lines_arrive(machine):
    machine.write(EXITS, [exit_record(20, 29, 2070, 600, 21)])
    assert unlisted(machine) == (0, UNPROVED)
    for line in chained(FIRST + SECOND):
        machine.write(path(), [line], append=True)
        assert (machine.totals()[0] or 0) <= 2070
    assert unlisted(machine) == (70, set())


def test_deleting_a_log_later_changes_nothing(machine):
    log = write(machine, FIRST)
    machine.write(EXITS, [exit_record(0, 9, 1070, 300, 11)])
    assert unlisted(machine) == (70, set())
    log.unlink()
    machine.now += 30 * 86_400_000
    machine.restart()
    machine.usage()
    machine.write(EXITS, "\n", append=True)
    assert (unlisted(machine), machine.totals()[0]) == ((70, set()), 1070)
