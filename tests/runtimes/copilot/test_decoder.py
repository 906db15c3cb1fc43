"""Copilot CLI's events, its database rows, and the totals of its older releases."""

import sqlite3
from contextlib import closing

import pytest

from agentteam.runtimes.copilot import database
from support import logs
from support.formats.copilot import (
    COUNTS,
    DATABASE,
    MODEL,
    add_rows,
    compaction,
    event,
    hook,
    older_turn,
    path,
    prompt,
    resume,
    row,
    shutdown,
    start,
    turn,
    usage,
)
from support.logs import ms, stored_calls
from support.machine import codes

MORE, MOST = (1000, 600, 100, 50), (5000, 3000, 200, 70)


def rows(machine, key):
    return {found[key]: found["input"] for found in machine.usage([key])["rows"]}


def figures(machine):
    input, _, _, output = machine.totals()
    return input, output, codes(machine.usage())


@pytest.mark.parametrize("rows_first", [True, False])
def test_u4_a_call_with_an_event_and_a_row_counts_once_as_the_event_has_it(machine, rows_first):
    side = event(
        "session.usage_record", 3.4, usage=usage(MOST, interactionType="conversation-background")
    )
    log = [start(), *turn(1), *turn(2, MORE, agent="a"), side, shutdown(9, COUNTS, MORE, MOST)]
    steps = [
        lambda: machine.write(path(), log),
        lambda: add_rows(machine.home, [row(1), row(2, MORE, agent_id="a"), row(3, MOST)]),
    ]
    for step in reversed(steps) if rows_first else steps:
        step()
        assert machine.totals()[0] == 6130
    assert rows(machine, "origin") == {"root": 130, "subagent": 1000, "background": 5000}
    assert rows(machine, "agent") == {"docs": 6130}


def test_u4_equal_calls_of_two_sessions_are_two_calls(machine):
    for session in ("s1", "s2"):
        machine.write(path(session), [start(session), *turn(1)])
        add_rows(machine.home, [row(1, session=session)])
    assert machine.totals()[0] == 260


@pytest.mark.parametrize("seen_before", [True, False])
def test_calls_that_a_rewind_cut_from_the_log_still_count(machine, seen_before):
    add_rows(machine.home, [row(1), row(2, MORE)])
    if seen_before:
        machine.write(path(), [start(), *turn(1), *turn(2, MORE)])
        machine.usage()
    add_rows(machine.home, [row(4, MOST)])
    rewound = event("session.info", 3, infoType="rewind")
    machine.write(path(), [start(), *turn(1), rewound, *turn(4, MOST), shutdown(5, COUNTS, MOST)])
    assert figures(machine) == (6130, 125, set())


def test_u4_a_fork_adds_only_its_own_calls(machine):
    copied = [*turn(1), *compaction(2, usage(MORE)), shutdown(3, COUNTS)]
    machine.write(path("fork"), [start("fork", 5), *copied, resume(6), *turn(7, MOST)])
    assert figures(machine) == (6130, 125, set())
    machine.write(path(), [start(), *copied])
    add_rows(machine.home, [row(1), row(2, MORE, initiator="compaction"), row(7, MOST, "fork")])
    sessions = [call.session for call in stored_calls(machine)]
    assert len(sessions) == 3 and sessions[0] == sessions[1] != sessions[2]


@pytest.mark.parametrize(
    ("used", "expected"),
    [
        (usage(MORE), (1130, 55, set())),
        ({"input": 1000, "cachedInput": 600, "output": 50}, (1130, 55, set())),
        (None, (130, 5, {"unlogged_compaction"})),
    ],
    ids=["today", "before 1.0.35", "with no usage"],
)
def test_a_compaction_counts_beside_a_total_that_leaves_it_out(machine, used, expected):
    log = [*older_turn(1, outputTokens=5), *compaction(2, used), shutdown(3, COUNTS)]
    machine.write(path(), [start(version="1.0.40"), *log])
    assert figures(machine) == expected


def test_a_call_has_its_provider_and_the_cost_of_its_credits(machine):
    billed = turn(1, copilotUsage={"totalNanoAiu": 25e9}, isByok=False)
    machine.write(path(), [start(), *billed, *turn(2, MORE, isByok=True, modelProvider="ollama")])
    add_rows(machine.home, [row(3, MOST, total_nano_aiu=10**9)])
    found = [(call.provider, call.logged_nano_usd) for call in stored_calls(machine)]
    assert found == [("github-copilot", 250_000_000), ("ollama", None), ("github-copilot", 10**7)]


@pytest.mark.parametrize(
    ("ending", "flags"),
    [
        ([], {"unfinished_call"}),
        ([event("abort", 3), shutdown(4, COUNTS)], {"unfinished_call"}),
        ([resume(3), *turn(4, MORE)], {"unfinished_call"}),
        ([event("session.error", 3, statusCode=429), shutdown(4, COUNTS)], set()),
        (turn(2, MORE)[1:], set()),
    ],
    ids=["killed", "cancelled", "killed and resumed", "rejected", "answered"],
)
@pytest.mark.parametrize("reading", ["at once", "as it grows", "again from the start"])
def test_u9_a_call_that_began_is_flagged_until_it_is_answered(machine, ending, flags, reading):
    machine.write(path(), [start(), *turn(1), turn(2)[0]])
    if reading != "at once":
        assert codes(machine.usage()) == {"unfinished_call"}
    machine.write(path(), ending, append=True)
    if reading == "again from the start":
        machine.analyze()
    assert codes(machine.usage()) == flags


def test_q2_a_call_whose_provider_gave_no_input_has_no_cache_figures(machine):
    machine.write(path(), [start(), *turn(1, (0, 0, 0, 9))])
    assert machine.totals()[1:] == (None, None, 9)
    assert "unfinished_call" in codes(machine.usage())


def launches(version, *totals):
    """One launch for each total, with one call whose output is that of the total's last."""
    log = [start(version=version)]
    for n, calls in enumerate(totals, 1):
        log += [*older_turn(10 * n, outputTokens=calls[-1][3]), shutdown(10 * n + 1, *calls)]
        log.append(resume(10 * n + 5))
    return log


@pytest.mark.parametrize(
    "log",
    [
        launches("1.0.40", [COUNTS], [MORE], [MOST]),
        launches("1.0.40", [MOST], [MORE], [COUNTS]),
        launches("1.0.70", [COUNTS], [COUNTS, MORE], [COUNTS, MORE, MOST]),
        launches("1.0.40", [COUNTS], [MORE], [MORE, MOST]),
    ],
    ids=["for each launch", "falling", "cumulative", "upgraded on the way"],
)
def test_u3_totals_are_read_as_the_kind_that_they_are(machine, log):
    machine.write(path(), log)
    assert figures(machine) == (6130, 125, set())
    assert rows(machine, "model") == {MODEL: 6130}


def test_u3_a_total_that_fits_both_kinds_counts_as_the_smaller_and_is_flagged(machine):
    machine.write(path(), launches("1.0.40", [COUNTS], [COUNTS, MORE, MOST]))
    assert figures(machine) == (6130, 125, {"ambiguous_counter"})


def test_u8_a_launch_proves_only_its_output_until_it_writes_its_total(machine):
    machine.write(path(), [start(version="1.0.40"), *older_turn(1, outputTokens=5)])
    assert figures(machine) == (0, 5, {"unfinished_call"})
    machine.write(path(), [*older_turn(2, outputTokens=50), shutdown(3, COUNTS, MORE)], append=True)
    assert figures(machine) == (1130, 55, set())
    killed = [resume(4), *older_turn(5, outputTokens=7)]
    after = [resume(6), *older_turn(7, outputTokens=70), shutdown(8, MOST)]
    machine.write(path(), [*killed, *after], append=True)
    assert figures(machine) == (6130, 132, {"unfinished_call", "unreported_cache_read"})


def test_u4_a_total_adds_nothing_to_rows_whenever_they_come_and_go(machine):
    log = launches("1.0.70", [COUNTS], [COUNTS, MORE])
    machine.write(path(), log)
    assert figures(machine) == (1130, 55, set())
    add_rows(machine.home, [row(10), row(20, MORE)])
    assert [call.kind for call in stored_calls(machine)] == ["invocation"] * 2
    (machine.home / DATABASE).unlink()
    machine.write(path(), log)
    assert figures(machine) == (1130, 55, set())


def test_u4_output_that_was_read_before_its_row_counts_once_when_the_log_is_read_again(machine):
    log = [start(version="1.0.70"), *older_turn(1, outputTokens=5)]
    machine.write(path(), log)
    assert machine.totals()[3] == 5
    add_rows(machine.home, [row(1)])
    machine.write(path(), log)
    assert figures(machine) == (130, 5, set())


def test_a_damaged_database_costs_no_total_in_a_log(machine):
    machine.write(DATABASE, "no database " * 100)
    machine.write(path(), launches("1.0.70", [COUNTS]))
    assert machine.totals()[0] == 130


def test_u4_an_older_fork_does_not_count_the_totals_that_it_copied(machine):
    original = launches("1.0.70", [COUNTS])
    own = [resume(31), *older_turn(32), shutdown(33, COUNTS, MORE)]
    machine.write(path(), original)
    machine.write(path("fork"), [start("fork", 30, "1.0.70"), *original[1:], *own])
    assert figures(machine) == (1130, 55, set())


def test_rows_are_read_in_pieces_and_again_from_a_database_that_was_replaced(machine, monkeypatch):
    monkeypatch.setattr(database, "_ROWS_PER_JOB", 2)
    add_rows(machine.home, [row(n, duration_ms=n) for n in range(5)])
    assert machine.totals()[0] == 650
    (machine.home / DATABASE).unlink()
    add_rows(machine.home, [row(n, duration_ms=n) for n in range(10, 16)])
    assert machine.totals()[0] == 1430


def test_u3_a_row_or_a_table_of_another_shape_is_reported(machine):
    add_rows(machine.home, [row(1), row(2, input_tokens="many")])
    assert figures(machine) == (130, 5, {"unknown_format"})
    with closing(sqlite3.connect(machine.home / DATABASE)) as db:
        db.execute("ALTER TABLE assistant_usage_events RENAME input_tokens TO prompt_tokens")
    machine.usage()
    (problem,) = machine.service.use(lambda collector: collector.survey.problems)
    assert problem.code == "unsupported"


def run_input(machine, second):
    machine.analyze()
    tie = logs.event("tie", session="s1", turn=str(ms(second)))
    machine.ingest(logs.launch(runtime="copilot"), tie)
    return machine.analyze()["runs"][0]["input"]


def test_r2_a_run_has_the_calls_after_its_hook_and_none_of_the_next_launch(machine):
    machine.write(path(), [start(), hook(1), prompt(2), *turn(3), resume(4), *turn(5, MORE)])
    assert run_input(machine, 1) == 130


def test_r2_a_run_of_an_older_release_has_the_rows_of_its_messages(machine):
    add_rows(machine.home, [row(3), row(4, MOST), row(7, MORE)])  # the second was rewound
    log = [hook(1), prompt(2), *older_turn(3), *older_turn(7), shutdown(9, COUNTS, MORE)]
    machine.write(path(), [start(version="1.0.83"), *log])
    assert run_input(machine, 1) == 1130
    assert figures(machine) == (6130, 125, set())


def test_r2_a_run_has_none_of_the_calls_of_another_process_in_its_session(machine):
    ours = [hook(2), prompt(3, interaction="ours"), *turn(4, interaction="ours")]
    theirs = [prompt(5, interaction="theirs"), *turn(6, MORE, interaction="theirs")]
    machine.write(path(), [start(), resume(1, alreadyInUse=True), *ours, *theirs])
    assert run_input(machine, 2) == 130
