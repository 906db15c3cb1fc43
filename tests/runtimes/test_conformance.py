"""Every runtime's decoder does what its adapter declares (U2).

`<runtime>/samples.py` maps the `record` of each declared capability to a function. That function
writes a log with one such record for each (input, cache read, cache write, output) that it is
given, and puts the four numbers into the record's own fields, unchanged. A record with no
field for cache writes leaves that number out.
"""

import gc
import runpy
from pathlib import Path

import pytest

from agentteam.core.home.keys import Key
from agentteam.runtimes.adapters import ADAPTERS
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.jobs import Cursor, Job
from agentteam.runtimes.logs.walk import Walker
from agentteam.runtimes.registry import RUNTIMES
from support.machine import codes

# These make sense as two calls or as a growing total, and with the cache in the input or not.
RECORDS = [(1000, 300, 50, 10), (2500, 900, 120, 30)]

each_capability = pytest.mark.parametrize(
    ("runtime", "declared"),
    [
        pytest.param(runtime, declared, id=f"{runtime} {declared.record}")
        for runtime in RUNTIMES
        for declared in ADAPTERS[runtime].capabilities
    ],
)


def samples_of(runtime):
    return runpy.run_path(str(Path(__file__).parent / runtime / "samples.py"))["SAMPLES"]


def decode(machine, runtime, **options):
    adapter, ctx = ADAPTERS[runtime], DecodeContext(b"salt", Key(b"key"), machine.now)
    return [
        adapter.read(Job(runtime, path, signature, Cursor(), False, **options), ctx)
        for root in RUNTIMES[runtime].log_roots(machine.env)
        for path, signature in adapter.discover(root, Walker())
    ]


def measured(machine, runtime):
    """The totals that a user sees, and whether the calls have ids."""
    calls = [call for log in decode(machine, runtime) for call in log.observations]
    named = {call.key for call in calls if call.kind == "invocation"}
    return tuple(total or 0 for total in machine.totals()), len(named) == len(RECORDS)


def promised(declared):
    counted = RECORDS if declared.counter == "delta" else RECORDS[-1:]
    input, read, write, output = map(sum, zip(*counted, strict=True))
    input += 0 if declared.cache_read_subset else read
    input += 0 if declared.input_inclusive else write
    return (input, read, write if declared.has_cache_write else 0, output), declared.stable_id


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_u2_every_runtime_declares_its_records_and_has_a_sample_of_each(runtime):
    adapter = ADAPTERS[runtime]
    assert adapter.capabilities and adapter.tested_versions and adapter.revision >= 1
    assert {declared.record for declared in adapter.capabilities} == set(samples_of(runtime))


@each_capability
def test_u2_the_decoder_does_what_is_declared_and_not_the_reverse(machine, runtime, declared):
    samples_of(runtime)[declared.record](machine, RECORDS)
    found = measured(machine, runtime)
    assert found == promised(declared)
    assert not codes(machine.usage())
    reversals = {
        "input_inclusive": not declared.input_inclusive,
        "cache_read_subset": not declared.cache_read_subset,
        "has_cache_write": not declared.has_cache_write,
        "stable_id": not declared.stable_id,
        "counter": "cumulative" if declared.counter == "delta" else "delta",
    }
    for claim, reverse in reversals.items():
        assert found != promised(declared._replace(**{claim: reverse})), claim


@each_capability
def test_a_log_names_its_project_and_its_calls_carry_it(machine, runtime, declared):
    samples_of(runtime)[declared.record](machine, RECORDS)
    logs, starts = decode(machine, runtime), decode(machine, runtime, projects_only=True)
    (project,) = starts[0].projects
    assert all(log.projects == [project] for log in logs + starts)
    key = DecodeContext(b"salt", Key(b"key"), 0).project(project.folder)
    reports = [report for log in logs for report in (*log.observations, *log.snapshots)]
    assert {(report.agent, report.project) for report in reports} == {(project.name, key)}


@each_capability
@pytest.mark.slow
def test_reading_a_log_leaves_no_reference_cycle(machine, runtime, declared):
    """Logs are read with `gc` off, so a cycle would keep every log's timeline in memory."""
    samples_of(runtime)[declared.record](machine, RECORDS)
    machine.call("sessions", {"all": True})  # loading the modules leaves cycles of its own
    machine.restart()
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        decode(machine, runtime)
        assert machine.call("sessions", {"all": True})["sessions"]
        gc.collect()
        modules = {type(found).__module__ for found in gc.garbage}
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert not [module for module in modules if module.startswith("agentteam.runtimes")]
