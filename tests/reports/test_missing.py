"""Q2: every null figure has a `dataQuality` entry that names it."""

import pytest

from support.fuzzing import unexplained
from support.logs import answer, claude_line, claude_path, event, launch, used


def logged(*records):
    return lambda machine: machine.write(claude_path(), records)


def sent(*events):
    return lambda machine: machine.ingest(*events)


@pytest.mark.parametrize("switch", ["on", "keep"])
@pytest.mark.parametrize(
    "prepare",
    [
        logged(),
        logged(answer("a", 1)),
        logged(answer("a", 1, isSidechain=True)),
        logged(claude_line("api-request", 1, id="cut")),
        sent(launch()),
        sent(launch(), event("task", text="a task")),
        sent(launch(), used(900)),
        sent(launch(), used(0, cacheRead=0)),
        sent(launch(), used(900, origin="subagent")),
    ],
)
def test_q2_no_null_is_left_unexplained(machine, prepare, switch):
    machine.analyze(switch=switch)
    prepare(machine)
    assert not unexplained(machine.usage(["origin"]))
    assert not unexplained(machine.analyze(switch=switch))
