"""X8: the shipped schemas are the models', and files of the first release stay readable.

Nothing in frozen/ may ever be edited. A later format gets new samples beside these.
"""

import json
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest

from agentteam.reports.comparison.compare import compare
from agentteam.reports.portable.importing import read_portable
from agentteam.reports.portable.schemas import json_schema
from support.analyses import edited, exported, portable, second_launch

FROZEN = Path(__file__).with_name("frozen")


def frozen(name):
    return (FROZEN / name).read_bytes()


def validate(name, content):
    jsonschema.validate(json.loads(content), json.loads(json_schema(name)))


@pytest.mark.parametrize("name", ["analysis", "comparison", "events"])
def test_the_shipped_schema_is_current(name, real_time_machine):
    shipped = files("agentteam.reports.portable.schemas").joinpath(f"{name}.json").read_text()
    update = f"agentteam token schema {name} > reports/portable/schemas/{name}.json"
    assert shipped == real_time_machine.cli("schema", name).stdout, f"Run: {update}"


def test_frozen_reports_compare_as_they_did():
    sides = [read_portable(frozen(name), name) for name in ("baseline.json", "candidate.json")]
    then, now = json.loads(frozen("comparison.json")), json.loads(compare(*sides).to_json())
    assert (now["state"], now["ledger"]) == ("comparable", then["ledger"])
    for key in ("deltas", "baseline", "candidate"):
        assert now[key].items() >= then[key].items()
    assert "costUsd" not in now["deltas"], "Q2"


def test_frozen_events_count_as_they_did(machine):
    machine.analyze()
    machine.call("events", frozen("events.jsonl"))
    summary = machine.analyze()["summary"]
    assert (summary["totalObservedInput"], summary["rootRuntimeInput"]) == (1270, 900)


def test_frozen_samples_fit_the_schemas():
    validate("analysis", frozen("baseline.json"))
    validate("comparison", frozen("comparison.json"))
    for line in frozen("events.jsonl").splitlines():
        validate("events", line)


@pytest.mark.parametrize("changes", [{}, {"case": "other"}, {"calls": None, "outcome": "unknown"}])
def test_new_files_fit_the_schemas(changes):
    validate("analysis", exported(**changes))
    validate("comparison", compare(portable(), second_launch(**changes)).to_json())


@pytest.mark.parametrize(
    ("path", "value"), [("summary.output", -1), ("agents", []), ("portable", False)]
)
def test_the_schema_is_strict_too(path, value):
    with pytest.raises(jsonschema.ValidationError):
        validate("analysis", edited(exported(), path, value))
