"""Odd records cost themselves, never a file; and a changed format is never a silent loss."""

import copy
import json

import pytest

from support import fuzzing, logs
from support.machine import NOON, Machine, codes


@pytest.mark.parametrize("target", fuzzing.TARGETS)
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_q2_r4_p1_mutated_records_break_nothing(machine, target, seed):
    fuzzing.try_case(machine, target, seed)


@pytest.mark.parametrize("odd", [5, 10**30, ["x"]])
def test_an_odd_tool_name_costs_no_later_usage(machine, odd):
    machine.analyze()
    use = [{"type": "tool_use", "id": "t1", "name": odd}]
    machine.write(logs.claude_path(), [logs.answer("a", 1, content=use)])
    machine.usage()
    machine.write(logs.claude_path(), [logs.answer("b", 2)], append=True)
    assert (machine.totals()[0], codes(machine.usage())) == (260, set())


def test_a_record_that_trips_the_decoder_costs_only_itself(machine):
    machine.analyze()
    deep = logs.prompt(1, [{"type": "text", "text": json.loads("[" * 700 + "]" * 700)}])
    machine.write(logs.claude_path(), [logs.answer("a", 0), deep, logs.answer("b", 2)])
    assert machine.totals()[0] == 260


@pytest.mark.parametrize(
    ("path", "start", "record"),
    [
        (logs.claude_path(), [], logs.answer("a", 1)),
        (logs.codex_path(), logs.codex_start(), logs.token_counts([(100, 50, 5)])[0]),
        (logs.codex_path(), logs.codex_start(), logs.usage_record("r", 1, (100, 50, 5))),
        (logs.kimi_path(), [], logs.kimi_record(1, (1, 2, 3, 4))),
    ],
)
def test_u3_any_renamed_key_gives_the_same_totals_or_a_flag(tmp_path, path, start, record):
    def outcome(name, record):
        machine = Machine(tmp_path / name, NOON)
        machine.write(path, [*start, record])
        report = machine.usage()
        machine.close()
        return report["totals"]["total"], {flag["code"] for flag in report["dataQuality"]}

    total, usual = outcome("as it is", record)
    for index in range(len(list(fuzzing.places(record)))):
        changed = copy.deepcopy(record)
        holder, key = list(fuzzing.places(changed))[index]
        if isinstance(holder, dict):
            holder["renamed"] = holder.pop(key)
            found, causes = outcome(str(index), changed)
            assert found == total or causes - usual - {"no_usage"}, key
