"""Calls that have no complete line of their own: copies, refusals, placeholders, compactions."""

import pytest

from support.logs import (
    SONNET,
    answer,
    claude_line,
    claude_path,
    claude_usage,
    cost_state,
    prompt,
)
from support.machine import codes

SIDE = ".claude/projects/-work-app/s1/subagents"
FABLE = "claude-fable-5"


def by(machine, key, measure="input"):
    return {row[key]: row[measure] for row in machine.usage([key])["rows"]}


def progress(line, second=9, **fields):
    copy = {k: v for k, v in line.items() if k not in ("sessionId", "cwd", "version")}
    data = {"type": "agent_progress", "agentId": "a1", "message": copy}
    return claude_line("progress", second, data=data, **fields)


class TestProgressLines:
    def test_a_call_that_is_only_there_counts_once(self, machine):
        first, nested = progress(answer("x", 2)), progress(progress(answer("y", 3)))
        others = [progress(prompt(4)), claude_line("progress", 5, data={"message": "50%"})]
        log = [answer("a", 1), first, first, nested, *others]
        machine.write(claude_path(), log)
        machine.write(claude_path("fork"), [{**line, "sessionId": "fork"} for line in log])
        assert by(machine, "origin") == {"root": 130, "subagent": 260}
        assert not codes(machine.usage())

    @pytest.mark.parametrize("copy_first", [True, False])
    @pytest.mark.parametrize(
        "ids", [{}, {"requestId": None, "id": "chatcmpl-" + "0" * 20}, {"requestId": None}]
    )
    def test_a_calls_own_line_wins_over_a_stale_copy(self, machine, copy_first, ids):
        early = answer("x", 2, (10, 100, 20, 1), stop=None, **ids)
        files = [
            (claude_path(), [progress(early)]),
            (f"{SIDE}/agent-a1.jsonl", [early, answer("x", 3, **ids)]),
        ]
        for path, log in files if copy_first else files[::-1]:
            machine.write(path, log)
            machine.usage()
        assert (machine.totals(), codes(machine.usage())) == ((130, 100, 20, 5), set())

    def test_a_copy_without_its_request_ref_does_not_count_twice(self, machine):
        request = claude_line("api-request", 1, id="r1")
        machine.write(claude_path(), [request, answer("a", 1, requestRef="r1")])
        machine.write(claude_path(), [progress(answer("x", 2))], append=True)
        machine.write(f"{SIDE}/agent-a1.jsonl", [answer("x", 2, requestRef="r2")])
        assert by(machine, "origin") == {"root": 130, "subagent": 130}


class TestFallbacks:
    def response(self, refused_output, **fields):
        iterations = [
            {**claude_usage(500, 0, 0, refused_output), "type": "message", "model": FABLE},
            {**claude_usage(10, 100, 20, 5), "type": "fallback_message", "model": SONNET},
        ]
        return answer("a", 2, usage={"iterations": iterations}, **fields)

    @pytest.mark.parametrize("named", [SONNET, FABLE])
    def test_an_attempt_refused_partway_counts_under_its_own_model(self, machine, named):
        machine.write(claude_path(), [self.response(60, model=named)] * 2)
        assert by(machine, "model") == {SONNET: 130, FABLE: 500}
        assert (machine.usage()["totals"]["calls"], codes(machine.usage())) == (2, set())

    def test_a_stream_that_began_on_the_refusing_model_is_revised(self, machine):
        machine.write(claude_path(), [answer("a", 1, (500, 0, 0, 1), model=FABLE, stop=None)])
        machine.usage()
        machine.write(claude_path(), [self.response(60)], append=True)
        assert by(machine, "model") == {SONNET: 130, FABLE: 500}

    @pytest.mark.parametrize(("category", "input"), [("bio", 630), ("cyber", 130), (None, 130)])
    def test_an_attempt_refused_at_once_counts_only_if_billed(self, machine, category, input):
        block = {"type": "fallback", "from": {"model": FABLE}, "trigger": {"category": category}}
        machine.write(claude_path(), [self.response(0), self.response(0, content=[block])])
        assert machine.totals()[0] == input

    def test_a_fallback_with_no_attempt_before_it_is_one_call(self, machine):
        line = self.response(0)
        del line["message"]["usage"]["iterations"][0]
        machine.write(claude_path(), [line])
        assert by(machine, "model", "calls") == {SONNET: 1}


@pytest.mark.parametrize(
    ("version", "code"), [("2.1.52", "placeholder_output"), ("2.1.53", "partial_output")]
)
def test_u10_no_stop_reason_flags_output_and_cost_but_not_input(machine, version, code):
    machine.write(claude_path(), [answer("a", 1, stop=None, version=version)])
    flags = [flag for flag in machine.usage()["dataQuality"] if flag["state"] == "limited"]
    assert codes(machine.usage()) == {code}
    assert {"output", "costUsd"} <= {flag["field"] for flag in flags}
    assert not {"input", "cacheRead", "cacheWrite"} & {flag["field"] for flag in flags}
    assert not any("running" in flag.get("advice", "") for flag in flags)


class TestCompactionsWithoutCostState:
    BOUNDARY = claude_line("system", 61, subtype="compact_boundary", uuid="u")
    SUMMARY = prompt(125, isCompactSummary=True)

    @pytest.mark.parametrize("log", [claude_path(), f"{SIDE}/agent-a1.jsonl"])
    @pytest.mark.parametrize("marks", [[BOUNDARY, SUMMARY], [SUMMARY]])
    def test_each_is_flagged_once(self, machine, log, marks):
        machine.write(log, [answer("a", 1), *marks])
        flags = machine.usage()["dataQuality"]
        assert {flag["count"] for flag in flags if flag["code"] == "unlogged_compaction"} == {1}

    @pytest.mark.parametrize("own_log_first", [True, False])
    def test_one_that_has_a_log_of_its_own_is_not_flagged(self, machine, own_log_first):
        files = [
            (f"{SIDE}/agent-acompact-1.jsonl", [answer("c", 59)]),
            (claude_path(), [answer("a", 1), self.BOUNDARY, self.SUMMARY]),
        ]
        for path, log in files if own_log_first else files[::-1]:
            machine.write(path, log)
            machine.usage()
        assert by(machine, "origin") == {"root": 130, "compaction": 130}
        assert not codes(machine.usage())

    def test_a_later_total_covers_it(self, machine):
        machine.write(claude_path(), [answer("a", 1), self.BOUNDARY, cost_state((15, 150, 25, 9))])
        assert not codes(machine.usage())
