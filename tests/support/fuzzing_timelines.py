"""Whole sessions, damaged, and what `explain` must still hold to whatever the damage."""

import json
import random

import msgspec
import pytest

from agentteam.cli.commands.demo.claude import claude_logs
from agentteam.cli.commands.demo.codex import codex_logs
from agentteam.cli.commands.demo.projects import PROJECTS
from agentteam.cli.commands.demo.sessions import Session, invent_calls
from agentteam.daemon.operations import Caller
from agentteam.reports.explain.model import ExplainRequest
from agentteam.reports.render.terminal import as_text
from agentteam.reports.render.views.explain import explain_document
from support import fuzzing, logs
from support.machine import lines

TARGETS = (*fuzzing.TARGETS, "sessions")
_COUNTS = (0, 1, 2047, 2049, 30_000, 199_999, 5_000_000)


def try_case(machine, target, seed, batch=10):
    """Do as `fuzzing.try_case` does, and then explain what the damage left."""
    if target == "sessions":
        _write_damaged_sessions(machine, random.Random(seed), batch // 4)
    else:
        fuzzing.try_case(machine, target, seed, batch)
    _check_explanations(machine)
    assert b"CANARY-" not in machine.stored_bytes()


def _write_damaged_sessions(machine, rng, count):
    """Each log is explained when half written too, since a kept timeline is extended."""
    machine.analyze()
    for number in range(count):
        for path, records in _invented_logs(machine, f"s{number}", rng):
            content = lines(fuzzing.mutated(_rearranged(records, rng), rng)).encode()
            cut = rng.randrange(len(content))
            machine.write(path, content[:cut])
            _explained(machine, all=True)
            machine.write(path, content[cut:], append=True)


def _invented_logs(machine, name, rng):
    """The paths and records of a short session with misses, sub-agents and often a compaction."""
    project = rng.choice(PROJECTS)
    project = project._replace(calls=8, large_file=("CANARY-file", rng.choice((9000, 120_000))))
    calls = invent_calls(rng, project, "CANARY-title", long=True)
    session = Session(project, name, name, "CANARY-branch", "CANARY-title", logs.ms(-9000), calls)
    logs_of = claude_logs if project.runtime == "claude" else codex_logs
    return list(logs_of(machine.home, session))


def _rearranged(records, rng):
    """Lose, repeat and reorder records, rewind, and give counts that are valid but do not fit."""
    for _ in range(rng.choice((0, 1, 3, 8))):
        one, other = rng.randrange(len(records)), rng.randrange(len(records))
        record, draw = records[one], rng.random()
        usage = record.get("message", record.get("payload", {})).get("usage")
        if usage:
            usage[rng.choice(list(usage))] = rng.choice(_COUNTS)
        elif draw < 0.3 and len(records) > 1:
            del records[one]
        elif draw < 0.5:
            records[one], records[other] = records[other], record
        elif draw < 0.7:
            records[other:other] = json.loads(json.dumps(records[one : one + 6]))
        else:
            record["parentUuid"] = records[other].get("uuid")
    return records


def _check_explanations(machine):
    """`explain` and `sessions` answer, and their parts sum to `usage`'s input and cost (E3)."""
    totals, sessions = machine.usage()["totals"], machine.call("sessions", {"all": True})
    _assert_sums(sessions["sessions"], totals)
    _assert_sums(machine.usage(["session", "branch", "subagent"])["rows"], totals)
    whole = _explained(machine, all=True)
    _assert_sums(whole["parts"], totals)
    _assert_sums(whole["groups"], totals)
    for session in sessions["sessions"]:
        if session["id"]:
            one = _explained(machine, session=session["id"])
            _assert_sums(one["parts"], one["totals"])
            _assert_sums(one["parts"], session)
            for call in one["calls"]:
                assert sum(call["parts"].values()) == call["input"], call


def _explained(machine, **request):
    report = machine.service.reports.explain(ExplainRequest(**request), Caller(False, machine.env))
    shown = as_text(explain_document(report), width=80, colour=False)
    assert shown.replace("\n", "").isprintable()
    assert all(part.input >= 0 and (part.cost_usd or 0) >= 0 for part in report.parts), report.parts
    return msgspec.to_builtins(report)


def _assert_sums(rows, totals):
    assert sum(row["input"] or 0 for row in rows) == (totals["input"] or 0), totals
    cost = sum(row["costUsd"] or 0 for row in rows)
    assert cost == pytest.approx(totals["costUsd"] or 0, rel=1e-9, abs=1e-6), totals
