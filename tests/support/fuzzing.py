"""Valid records, mutated field by field, and sent through the whole pipeline."""

import copy
import json
import random

from agentteam.core.clock import BUCKET, iso
from agentteam.core.errors import InputError
from support import formats, logs
from support.logs import answer, attachment, claude_line, codex_line, event, kimi_event, used
from support.machine import lines

_FORMATS = formats.having("fuzz_files")
TARGETS = ("claude", "codex", "kimi", "opencode", *_FORMATS, "events")
_ODD = [
    *(None, True, False, 0, -1, 1.5, 1e300, 10**11, 2**63, -(2**63) - 1, 10**30, float("nan")),
    *("", " ", "7", "\0", "\ud83d", '=1,"\n\x1b[2J数', "x" * 3000, "/", "../..", "mcp__"),
    *("0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", logs.ms(-9e5), logs.ms(9e5)),
    *([], [None], [[]], [{}], ["a"], {}, {"type": 1}, {"text": {"text": 1}}),
    json.loads("[" * 400 + "]" * 400),
]


def claude_records(name):
    ids = {"session": name, "promptId": f"{name}-turn", "uuid": name, "parentUuid": name}
    shape = {"system": "CANARY-system", "tools": [{"name": "mcp__db__run"}]}
    rules = [{"path": "/work/app/CLAUDE.md", "type": "Project", "content": "CANARY-rules"}]
    use = [{"type": "tool_use", "id": "t1", "name": "Bash", "input": {}}]
    advice = {"type": "advisor_message", "model": "m", **logs.claude_usage(1, 2, 3, 4)}
    more = {
        "iterations": [logs.claude_usage(10, 100, 20, 5), advice],
        "cache_creation": {"ephemeral_1h_input_tokens": 5},
        "speed": "fast",
    }
    return [
        answer(f"{name}-copy", -5, requestSessionId=f"{name}-parent", **ids),
        logs.prompt(0, **ids),
        attachment(0, "instructions", files=rules),
        attachment(0, "skill_listing", content="- tidy: CANARY-skill"),
        claude_line("api-request-shape", 0, shapeHash="h", shape=shape, **ids),
        claude_line("api-request", 1, id=name, shapeHash="h", **ids),
        answer(name, 1, (10, 100, 20, 1), stop=None, requestRef=name, **ids),
        answer(name, 2, content=use, requestRef=name, **ids),
        logs.tool_result(3, **ids),
        claude_line("system", 4, subtype="compact_boundary", **ids),
        answer(f"{name}-b", 5, usage=more, requestId=None, **ids),
        logs.cost_state((90, 900, 90, 90), start=-9, session=name),
    ]


def codex_records(name):
    fork = {"forked_from_id": f"{name}-parent", "subagent_history_start_ordinal": 2}
    base = {"thread_id": f"{name}-parent", "end_ordinal_exclusive": 3}
    content = [{"type": "input_text", "text": "CANARY-task"}]
    return [
        *logs.codex_start(name, source={"other": {}}, history_base=base, **fork),
        codex_line("event_msg", 0, type="task_started", turn_id=f"{name}-turn"),
        codex_line("event_msg", 0, type="applied", thread_settings={"service_tier": "fast"}),
        codex_line("response_item", 0, type="message", role="user", content=content),
        *logs.token_counts([(100, 50, 5), (200, 100, 5), (300, 0, 5)]),
        codex_line("response_item", 4, type="function_call", call_id="c", name="shell"),
        codex_line("response_item", 4, type="function_call_output", call_id="c", output="CANARY-"),
        logs.usage_record(name, 5, (400, 100, 9), thread_id=name, model="gpt-5.3-codex"),
        codex_line("compacted", 6, compaction_response_id=name, replacement_history=[]),
    ]


def kimi_records(name):
    task = {"origin": {"kind": "user"}, "content": [{"type": "text", "text": "CANARY-task"}]}
    older = {"token_usage": {"input_other": 5, "output": 1}, "message_id": name}
    return [
        {"type": "metadata", "protocol_version": "1.5"},
        {"type": "profile.bind", "systemPrompt": "<!-- From: /a/AGENTS.md -->\nCANARY-rules"},
        {"type": "llm.tools_snapshot", "tools": [{"name": "mcp__db__run"}]},
        {"type": "turn.prompt", "turnId": 0},
        {"type": "context.append_message", "message": task},
        *logs.kimi_step(name, 1),
        kimi_event("tool.call", 2, toolCallId="c", name="Bash"),
        kimi_event("tool.result", 2, toolCallId="c", result={"output": "CANARY-output"}),
        {"type": "full_compaction.begin", "time": logs.ms(3)},
        logs.kimi_record(4, (1, 2, 3, 4), "session"),
        {"timestamp": logs.ms(5) / 1000, "message": {"type": "StatusUpdate", "payload": older}},
    ]


def opencode_rows(name):
    """A table's name, and then a row of it."""
    tokens, at = logs.opencode_tokens(reasoning=2, total=137), logs.ms(1)
    times = {"created": at, "completed": at}
    reply = {"role": "assistant", "modelID": name, "time": times, "tokens": tokens, "finish": "a"}
    parts = [
        ("u", {"type": "text", "text": "CANARY-task"}),
        ("a", {"type": "step-start"}),
        ("a", {"type": "tool", "tool": "bash", "state": {"output": "CANARY-output"}}),
        ("a", {"type": "step-finish", "tokens": tokens}),
    ]
    return [
        ["session", name, None, "/work/cli", "1.19.5", logs.ms(0)],
        ["message", f"{name}-u", name, at, at, {"role": "user", "time": times}],
        ["message", f"{name}-a", name, at + 1, at, {**reply, "path": {"cwd": "/work/cli"}}],
        *(["part", f"{name}-{n}", f"{name}-{m}", name, p] for n, (m, p) in enumerate(parts)),
    ]


def event_records(name):
    counter = {"scope": "t", "generation": 1, "fromZero": True}
    carried = [{"block": "rules", "class": "controllable", "size": 9, "fresh": True}]
    return [
        logs.launch(name, version="1", model="m", build="b", cwd="/work/app"),
        event("context", name, block="rules", text="CANARY-rules", **{"class": "controllable"}),
        event("task", name, text="CANARY-task", attachments=0),
        event("tie", name, session=name, turn=f"{name}-turn", blocks=carried),
        used(900, 4, name, 2, invocation=name, exposed=True, cacheRead=600, model="m", id=1),
        used(900, 4, name, 3, counter=counter, origin="subagent", cacheWrite=9, tier="fast"),
        event("gauge", name, 4, used=940, size=200_000),
        event("exit", name, 5),
    ]


def places(value, depth=0):
    """Every container and key within a record."""
    if isinstance(value, dict | list) and depth < 8:
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key], depth + 1)


def mutated(records, rng):
    records = json.loads(json.dumps(records))
    for _ in range(rng.choice((1, 1, 2, 4))):
        record = rng.choice(records)
        holder, key = rng.choice(list(places(record)) or [(records, 0)])
        draw = rng.random()
        if draw < 0.1:
            records.insert(rng.randrange(len(records)), copy.copy(record))
        elif draw < 0.25 and isinstance(holder, dict):
            del holder[key]
        elif holder is not record or isinstance(holder, dict) or key:  # a row keeps its table
            holder[key] = json.loads(json.dumps(rng.choice(_ODD)))
    return records


def _bytes_of(records, rng):
    content = bytearray(lines(records).encode())
    if rng.random() < 0.1:
        start = rng.randrange(len(content))
        content[start : start + rng.randrange(3)] = rng.randbytes(rng.randrange(3))
    return bytes(content)


def _cell(value):
    fits = value is None or (isinstance(value, int | float) and abs(value) < 2**63)
    if fits or (isinstance(value, str) and value.isprintable()):
        return value
    return json.dumps(value)


def _deliver(machine, target, name, rng):
    if target == "events":
        body = _bytes_of(mutated(event_records(name), rng), rng)
        try:
            machine.call("events", body)
        except InputError as error:
            assert str(error).startswith("line "), error
    elif target == "opencode":
        with logs.OpenCode(machine.home) as store:
            for table, *row in mutated(opencode_rows(name), rng):
                marks = ",".join("?" * len(row))
                store.db.execute(f"REPLACE INTO {table} VALUES ({marks})", [*map(_cell, row)])
    elif module := _FORMATS.get(target):
        for path, records in module.fuzz_files(name).items():
            changed = mutated(records, rng)
            if path == getattr(module, "DATABASE", None):
                module.add_rows(
                    machine.home, [{k: _cell(v) for k, v in r.items()} for r in changed]
                )
            else:
                _write_in_two(machine, path, _bytes_of(changed, rng), rng)
    else:
        records = {"claude": claude_records, "codex": codex_records, "kimi": kimi_records}[target]
        path = getattr(logs, f"{target}_path")(name)
        _write_in_two(machine, path, _bytes_of(mutated(records(name), rng), rng), rng)


def _write_in_two(machine, path, content, rng):
    cut = rng.randrange(len(content))
    machine.write(path, content[:cut])
    machine.service.catch_up(machine.env)
    machine.write(path, content[cut:], append=True)


def _turn_of(target, name):
    if target in _FORMATS:
        return _FORMATS[target].FUZZ_TURN
    return {"kimi": "main/0", "opencode": f"{name}-a"}.get(target, f"{name}-turn")


def unexplained(report):
    """The null figures that no `dataQuality` entry names, by their own key or their group's."""

    def nulls(figures, run_ref=None):
        named = {flag["field"] for flag in report["dataQuality"] if flag.get("runRef") == run_ref}
        for key, value in figures.items():
            if key in named or key in ("gauge", "calls" if run_ref else "", "ledger", "folder"):
                continue
            if value is None:
                yield key
            elif isinstance(value, dict):
                yield from nulls(value, run_ref)

    if "summary" in report:
        parts = [report["summary"], *report["runs"], *report["sessions"]]
    else:
        parts = [report["totals"], *report["rows"]]
    return {key for part in parts for key in nulls(part, part.get("runRef"))}


def try_case(machine, target, seed, batch=10):
    """Raises AssertionError, or whatever the product raised, on a fault."""
    rng = random.Random(f"{target} {seed}")
    machine.analyze()
    for index in range(batch):
        name = f"s{seed}-{index}"
        if target != "events" and index % 2:
            tie = event("tie", name, session=name, turn=_turn_of(target, name))
            machine.ingest(logs.launch(name, runtime=target), tie)
        _deliver(machine, target, name, rng)
    usage, analysis = machine.usage(["agent", "model"]), machine.analyze(window="7d")
    machine.call("doctor", {})
    problems = machine.service.use(lambda collector: collector.survey.problems)
    assert not (lost := [found for found in problems if found.code != "torn_line"]), lost
    assert not (missing := unexplained(usage) | unexplained(analysis)), missing
    for row in usage["rows"]:
        assert 0 <= (row["cacheRead"] or 0) + (row["cacheWrite"] or 0) <= row["input"], row
    summary = analysis["summary"]
    parts = summary["rootRuntimeInput"], summary["unattributedUsage"]["input"]
    # `usage` reads other series than `analyze`, which defines its total as the sum of its parts.
    until = iso(machine.now + BUCKET)  # a call with no usable time may count at this very moment
    window = machine.usage(since=analysis["scope"]["since"], until=until)["totals"]
    assert sum(part or 0 for part in parts) == (window["input"] or 0), (summary, window)
    if analysis["runs"]:
        assert not (missing := unexplained(machine.analyze(run="last"))), missing
    explained = machine.call("explain", {"all": True})["parts"]
    assert sum(part["input"] or 0 for part in explained) == (usage["totals"]["input"] or 0), "E3"
    assert b"CANARY-" not in machine.stored_bytes() + json.dumps([usage, analysis]).encode()
    machine.restart()
    again = machine.usage(["agent", "model"])["rows"]
    assert [row["total"] for row in again] == [row["total"] for row in usage["rows"]]
