"""What a scheduled report holds, in each format."""

import csv
import io
import json
import re
from pathlib import Path

import pytest

from agentteam.core.clock import HOUR, iso
from agentteam.core.errors import InputError
from agentteam.daemon.schedules.runner import run_now
from agentteam.reports.portable.importing import read_portable
from support.machine import NOON
from support.timelines import Session

BLOCK = "=<img src=x>|`@all"


def report(machine, *settings, detail=True):
    """Each file's text, by its extension."""
    entry = ["name: r", "timezone: UTC", "formats: [json, markdown, csv, html]", *settings]
    machine.configure(f"schedules:\n  - {{{', '.join(entry)}}}\n")
    if detail:
        machine.analyze()
    early, late = ({"launch": "L", "at": iso(NOON - hours * HOUR)} for hours in (4, 1))
    call = {"type": "usage", "model": "CANARY-model", "output": 10, "exposed": True}
    machine.ingest(
        {"type": "launch", **early, "agent": "CANARY-agent", "runtime": "CANARY-runtime"},
        {"type": "context", **early, "block": BLOCK, "class": "controllable", "text": "x" * 400},
        {**call, **early, "invocation": "1", "input": 1000},
        {**call, **late, "invocation": "2", "input": 3000},
        {"type": "usage", "agent": "CANARY-other", "runtime": "codex", "input": 500, "output": 0},
    )
    [result] = run_now(machine.service, None, machine.env).results
    assert result.error is None
    return {Path(file).suffix[1:]: Path(file).read_text() for file in result.files}


def cells(text):
    return {
        (row["section"], row["item"], row["figure"]): (row["value"], row["quality"])
        for row in csv.DictReader(io.StringIO(text))
    }


def test_p3_every_format_is_portable_by_default(machine):
    files = report(machine)
    assert files.keys() == {"json", "md", "csv", "html"}
    assert "CANARY" not in "".join(files.values())
    assert read_portable(files["json"].encode(), "r").summary.total_observed_input == 4500
    assert "| Total observed input | 4,500 |" in files["md"]
    assert cells(files["csv"])["hour", "2026-12-20T11:00+00:00", "total"] == ("3010", "")


def test_names_appear_only_when_asked_for(machine):
    files = report(machine, "portable: false")
    assert all("CANARY-agent" in text and "CANARY-model" in text for text in files.values())
    assert json.loads(files["json"])["portable"] is False


def test_an_agent_narrows_every_section(machine):
    found = cells(report(machine, "agent: CANARY-other")["csv"])
    assert [value for key, (value, _) in found.items() if key[::2] == ("hour", "input")] == ["500"]
    assert found["summary", "Total observed input", "value"][0] == "500"


def test_q2_a_missing_figure_is_never_zero(machine):
    files = report(machine, detail=False)
    found = cells(files["csv"])
    assert found["summary", "Root input of Runs", "value"] == ("", "missing")
    assert found["hour", "2026-12-20T11:00+00:00", "costUsd"] == ("", "missing")
    assert found["dataQuality", "detail_off", "rootRuntimeInput"][1] == "disabled"
    assert "| Root input of Runs | n/a |" in files["md"]


def test_a_declared_id_stays_text(machine):
    files = report(machine)
    assert cells(files["csv"])["ledger", f"'{BLOCK}", "exposure"] == ("158", "")
    assert "<img" not in files["html"] + files["md"]
    assert "&lt;img src=x&gt;" in files["html"]


def test_the_page_is_self_contained_and_its_timeline_keeps_idle_hours(machine):
    page = report(machine)["html"]
    assert not re.search(r"<script|<link|href=|url\(|https?:", page)
    bars = re.findall(r'<rect x="([\d.]+)%" width="16.0%" y="[\d.]+" height="([\d.]+)"', page)
    assert [(float(x), round(float(height))) for x, height in bars] == [
        (2, 60),
        (62, 180),
        (82, 30),
    ]


def test_by_chooses_the_usage_tables(machine):
    found = cells(report(machine, "portable: false", "by: [month, runtime]")["csv"])
    assert found["month", "2026-12", "input"][0] == "4500"
    assert found["runtime", "codex", "input"][0] == "500"
    assert not {"hour", "agent", "model"} & {section for section, _, _ in found}


def logged_session(machine, servers=1):
    session = Session().prompt()
    for number in range(servers):
        session.answer(f"mcp__db{number}__query", {}, 90_000 // servers)
    session.answer().pause(900).answer(miss=True).write(machine)


@pytest.mark.parametrize("detail", [True, False])
def test_a_local_report_has_the_windows_explanation_and_sessions(machine, detail):
    logged_session(machine)
    files = report(machine, "portable: false", detail=detail)
    asked = machine.call("explain", {"since": "24h"})
    kept = json.loads(files["json"])["explanation"]
    assert [kept[key] for key in ("totals", "groups")] == [asked["totals"], asked["groups"]]
    assert asked["findings"] and all(f["action"] in files["json"] for f in kept["findings"])
    found = cells(files["csv"])
    assert found["parts", "tool.mcp__db0__query", "input"][0] == "180000"
    assert found["misses", "a pause let the cache expire", "count"][0] == "1"
    assert found["sessions", f"{asked['sessions'][0]['startedAt']} app claude", "calls"][0] == "3"
    assert all("What to change" in files[kind] for kind in ("md", "html"))


def test_a_portable_explanation_has_the_ledgers_hashes_and_no_sentence(machine):
    logged_session(machine)
    files = report(machine)
    whole, asked = json.loads(files["json"]), machine.call("explain", {"since": "24h"})
    kept, [tool] = whole["explanation"], whole["ledger"]["toolOutput"]
    assert {f"tool.{tool['tool']}", "miss.idle", "events"} < {part["id"] for part in kept["parts"]}
    assert [f["savingUsd"] for f in kept["findings"]] == [f["savingUsd"] for f in asked["findings"]]
    everything = "".join(files.values())
    for text in ("db0", '"label"', '"sessions": [', asked["findings"][0]["action"]):
        assert text not in everything


def test_a_portable_explanations_parts_sum_to_its_total_past_their_limit(machine):
    logged_session(machine, servers=250)
    kept = json.loads(report(machine)["json"])["explanation"]
    assert (len(kept["parts"]), kept["parts"][-1]["id"]) == (200, "other")
    assert sum(part["input"] for part in kept["parts"]) == kept["input"]
    assert sum(part["costUsd"] or 0 for part in kept["parts"]) == pytest.approx(kept["costUsd"])


@pytest.mark.parametrize("grouping", ["session", "branch", "ticket", "subagent"])
def test_e8_a_schedule_refuses_a_grouping_that_comes_from_the_logs(machine, grouping):
    with pytest.raises(InputError, match="by"):
        report(machine, "portable: false", f"by: [{grouping}]")
