"""Claude Code's log, and the ways in which counting it goes wrong."""

import json

import pytest

from support.logs import (
    SONNET,
    answer,
    claude_line,
    claude_path,
    claude_usage,
    cost_state,
    prompt,
    tool_result,
)
from support.machine import codes, lines

ONE = (130, 100, 20, 5)
TWO = (260, 200, 40, 10)
SIDE = ".claude/projects/-work-app/s1/subagents"


def by(machine, key):
    return {row[key]: row["input"] for row in machine.usage([key])["rows"]}


def test_u1_input_includes_the_cache_and_total_adds_nothing_again(machine):
    split = {"cache_creation": {"ephemeral_1h_input_tokens": 15, "ephemeral_5m_input_tokens": 5}}
    machine.write(claude_path(), [answer("a", 1, usage=split)])
    totals = machine.usage()["totals"]
    assert machine.totals() == ONE
    assert (totals["uncachedInput"], totals["total"]) == (30, 135)


def test_a_streamed_response_is_one_call_and_is_revised_as_it_grows(machine):
    machine.write(claude_path(), [answer("a", 1, (10, 100, 20, 1), stop=None)] * 2)
    assert machine.totals() == (130, 100, 20, 1)
    assert codes(machine.usage()) == {"partial_output"}
    machine.write(claude_path(), [answer("a", 2)], append=True)
    assert machine.totals() == ONE
    assert machine.usage()["totals"]["calls"] == 1
    assert not codes(machine.usage())


def test_u9_a_request_with_no_response_is_limited_and_never_estimated(machine):
    request = claude_line("api-request", 1, id="r1")
    machine.write(claude_path(), [request])
    assert machine.totals() == (None, None, None, None)
    assert codes(machine.usage()) == {"unfinished_call"}
    machine.write(claude_path(), [answer("a", 2, requestRef="r1")], append=True)
    assert machine.totals() == ONE
    assert not codes(machine.usage())


def test_a_refused_request_is_no_gap_and_hides_no_response(machine):
    error = claude_line("system", 2, subtype="api_error")
    first, second = claude_line("api-request", 1, id="r1"), claude_line("api-request", 3, id="r2")
    machine.write(claude_path(), [first, error, second, answer("a", 4, requestRef="r2"), error])
    assert machine.totals() == ONE
    assert not codes(machine.usage())


@pytest.mark.parametrize("request_id", [None, ""])
def test_without_request_ids_a_message_id_names_the_call(machine, request_id):
    call = answer("a", 1, id="chatcmpl-0123456789abcdef", requestId=request_id)
    other = answer("b", 5, id="chatcmpl-fedcba9876543210", requestId=request_id)
    machine.write(claude_path(), [call, call, tool_result(2), call, other])
    assert machine.totals() == TWO
    assert not codes(machine.usage())


def test_one_id_for_every_response_still_counts_each_and_copies_once(machine):
    def relayed(second, counts=(10, 100, 20, 5)):
        return answer("", second, counts, id="relay", requestId=None)

    log = [relayed(1), relayed(2), prompt(3), relayed(4), tool_result(5), relayed(6)]
    log.append(relayed(7, (1, 0, 0, 1)))
    machine.write(claude_path(), log)
    machine.write(claude_path("copy"), [{**line, "sessionId": "copy"} for line in log])
    assert machine.totals() == (391, 300, 60, 16)
    assert codes(machine.usage()) == {"reused_id"}


def test_one_id_under_different_request_ids_is_different_calls(machine):
    machine.write(claude_path(), [answer("a", 1, id="same")])
    machine.write(claude_path("s2"), [answer("b", 2, id="same", session="s2")])
    assert machine.totals() == TWO


@pytest.mark.parametrize("original_first", [True, False])
def test_u4_a_fork_counts_once_and_credits_the_original(machine, original_first):
    copy = answer("a", 1, session="fork", cwd="/work/other", requestSessionId="s1")
    files = [
        (claude_path(), [answer("a", 1)]),
        (claude_path("fork"), [copy, answer("b", 9, session="fork", cwd="/work/other")]),
    ]
    for path, records in files if original_first else files[::-1]:
        machine.write(path, records)
        machine.usage()
    assert by(machine, "agent") == {"app": 130, "other": 130}


def test_copies_count_once_when_their_original_is_gone(machine):
    for fork in ("f1", "f2"):
        machine.write(claude_path(fork), [answer("a", 1, session=fork, requestSessionId="s1")])
    assert machine.totals() == ONE


def test_a_side_question_replays_its_parent_under_another_request_id(machine):
    replay = answer("a", 1, requestId="req_other", isSidechain=True)
    machine.write(
        f"{SIDE}/agent-aside_question-1.jsonl", [replay, answer("b", 5, isSidechain=True)]
    )
    machine.usage()
    machine.write(claude_path(), [answer("a", 1)])
    assert by(machine, "origin") == {"root": 130, "subagent": 130}


def test_nested_sub_agents_count_once_and_apart(machine):
    child = answer("child", 2, isSidechain=True)
    machine.write(f"{SIDE}/workflows/w/agent-1.jsonl", [child])
    machine.write(f"{SIDE}/workflows/w/journal.jsonl", [{"event": "started"}])
    progress = claude_line("progress", 3, data={"message": child})
    result = tool_result(4, toolUseResult={"usage": child["message"]["usage"]})
    machine.write(claude_path(), [answer("a", 1), progress, result])
    assert by(machine, "origin") == {"root": 130, "subagent": 130}
    assert not codes(machine.usage())


def test_an_advisor_is_a_call_of_its_own_model(machine):
    iterations = [
        {**claude_usage(4, 40, 10, 2), "type": "message"},
        {**claude_usage(500, 0, 0, 50), "type": "advisor_message", "model": "claude-opus-5"},
        {**claude_usage(6, 60, 10, 3), "type": "message"},
    ]
    early = answer("a", 1, (4, 40, 10, 1), stop=None)
    machine.write(claude_path(), [early, *[answer("a", 2, usage={"iterations": iterations})] * 2])
    assert by(machine, "model") == {SONNET: 130, "claude-opus-5": 500}
    assert machine.usage()["totals"]["calls"] == 3
    assert not codes(machine.usage())


def test_a_synthetic_line_is_no_call(machine):
    machine.write(
        claude_path(), [answer("a", 1), answer("x", 2, (0, 0, 0, 0), model="<synthetic>")]
    )
    assert by(machine, "model") == {SONNET: 130}


def test_odd_unicode_keeps_its_line(machine):
    content = [{"type": "text", "text": "cut \ud83d here\u2028and here"}]
    line = json.dumps(answer("a", 1, content=content)).replace("\\u2028", "\u2028")
    machine.write(claude_path(), line + "\n" + lines([prompt(2, "\udcb2"), answer("b", 3)]))
    assert machine.analyze()["summary"]["totalObservedInput"] == 260
    assert not codes(machine.usage())


def test_u3_a_conflicting_duplicate_is_limited(machine):
    machine.write(claude_path(), [answer("a", 1)])
    machine.write(claude_path("s2"), [answer("a", 1, (50, 100, 20, 5))])
    assert machine.totals() == (170, 100, 20, 5)
    assert codes(machine.usage()) == {"conflicting_duplicate"}


@pytest.mark.parametrize(
    "change",
    [
        lambda line: line["message"].update(tokens=line["message"].pop("usage")),
        lambda line: line["message"]["usage"].pop("input_tokens"),
        lambda line: line["message"]["usage"].update(output_tokens=-1),
        lambda line: line["message"]["usage"].update(input_tokens={"text": 10}),
        lambda line: line.update(type="response"),
    ],
)
def test_u3_a_changed_format_is_limited_and_never_a_silent_zero(machine, change):
    changed = answer("b", 2)
    change(changed)
    machine.write(claude_path(), [answer("a", 1), changed])
    assert machine.totals() == ONE
    assert codes(machine.usage()) == {"unknown_format"}
    assert "s1.jsonl" in machine.call("doctor", {})["skipped"][0]["path"]


def test_u3_an_untested_major_is_limited_and_a_minor_is_only_named(machine):
    machine.write(claude_path(), [answer("a", 1, version="2.9.0")])
    assert not codes(machine.usage())
    assert machine.call("doctor", {})["sources"][0]["untestedVersions"] == ["2.9.0"]
    machine.write(claude_path(), [answer("b", 2, version="3.0.0")], append=True)
    assert machine.totals() == TWO
    assert codes(machine.usage()) == {"unknown_format"}


def test_q2_a_response_with_no_usage_is_limited_unless_a_copy_has_it(machine):
    refusal = answer("error", 0, (0, 0, 0, 0), isApiErrorMessage=True)
    machine.write(claude_path(), [refusal, answer("a", 1, (0, 0, 0, 0))])
    assert codes(machine.usage()) == {"unfinished_call"}
    machine.write(claude_path("s2"), [answer("a", 1)])
    assert (machine.totals(), codes(machine.usage())) == (ONE, set())


@pytest.mark.parametrize("side_first", [True, False])
def test_u4_a_side_question_behind_a_gateway_replays_its_parent(machine, side_first):
    same = {"id": "chatcmpl-0123456789abcdefghij", "requestId": None}
    replay = answer("a", 9, isSidechain=True, **same)
    files = [(claude_path(), answer("a", 1, **same)), (f"{SIDE}/agent-aside_1.jsonl", replay)]
    for path, record in files[::-1] if side_first else files:
        machine.write(path, [record])
        machine.usage()
    assert by(machine, "origin") == {"root": 130}


class TestU8Remainders:
    def test_unlisted_calls_count_and_are_no_invocation(self, machine):
        machine.write(claude_path(), [answer("a", 1), *[cost_state((15, 150, 25, 9))] * 2])
        report = machine.usage(["origin"])
        assert by(machine, "origin") == {"root": 130, "unknown": 60}
        assert (report["totals"]["calls"], report["totals"]["output"]) == (1, 9)
        assert not codes(report)
        assert "approximate_cost" in {flag["code"] for flag in report["dataQuality"]}

    def test_it_is_worked_out_again_as_lines_arrive(self, machine):
        machine.write(claude_path(), [answer("a", 1), cost_state((20, 200, 40, 10))])
        assert by(machine, "origin") == {"root": 130, "unknown": 130}
        machine.write(f"{SIDE}/agent-1.jsonl", [answer("child", 2, isSidechain=True)])
        assert by(machine, "origin") == {"root": 130, "subagent": 130}

    def test_calls_after_the_snapshot_are_not_covered(self, machine):
        resumed = [prompt(10, promptId="p2"), answer("b", 12)]
        machine.write(claude_path(), [answer("a", 1), cost_state((15, 150, 25, 9)), *resumed])
        machine.write(f"{SIDE}/agent-1.jsonl", [answer("child", 11, isSidechain=True)])
        assert by(machine, "origin") == {"root": 260, "subagent": 130, "unknown": 60}
        assert not codes(machine.usage())

    def test_a_killed_launch_precedes_the_generation(self, machine):
        log = [answer("killed", 1), answer("b", 11), cost_state((15, 150, 25, 9), start=10)]
        machine.write(claude_path(), log)
        assert by(machine, "origin") == {"root": 260, "unknown": 60}

    @pytest.mark.parametrize("hidden", [(5, 50, 5, 4), (50, 500, 50, 40)])
    def test_a_launch_killed_between_two_others_is_not_in_their_total(self, machine, hidden):
        def total(calls):
            return cost_state(
                [calls * a + b for a, b in zip((10, 100, 20, 5), hidden, strict=True)]
            )

        closing = [{"type": "text", "text": "No response requested."}]
        resume = answer("none", 20, (0, 0, 0, 0), model="<synthetic>", content=closing)
        log = [answer("a", 1), total(1), answer("killed", 10), resume, answer("b", 21), total(2)]
        machine.write(claude_path(), log)
        assert by(machine, "origin") == {"root": 390, "unknown": sum(hidden[:3])}
        assert codes(machine.usage()) == {"unproved_remainder"}

    @pytest.mark.parametrize("killed", [False, True])
    def test_u9_a_compaction_is_limited_until_a_snapshot_covers_it(self, machine, killed):
        request = claude_line("api-request", 1, id="r")
        boundary = claude_line("system", 3, subtype="compact_boundary", uuid="u")
        machine.write(claude_path(), [request, answer("a", 2, requestRef="r"), boundary])
        assert codes(machine.usage()) == {"unlogged_compaction"}
        closing = [{"type": "text", "text": "No response requested."}]
        resume = answer("none", 20, (0, 0, 0, 0), model="<synthetic>", content=closing)
        ending = [resume, answer("b", 21), cost_state((10, 100, 20, 5), start=19)]
        machine.write(
            claude_path(), ending if killed else [cost_state((15, 150, 25, 9))], append=True
        )
        assert codes(machine.usage()) == ({"unlogged_compaction"} if killed else set())

    def test_a_negative_one_adds_nothing_and_is_limited(self, machine):
        machine.write(claude_path(), [answer("a", 1), answer("b", 2), cost_state((15, 150, 25, 9))])
        assert machine.totals() == TWO
        assert codes(machine.usage()) == {"unproved_remainder"}

    @pytest.mark.parametrize("fork_first", [True, False])
    def test_a_fork_and_its_parent_share_what_came_before(self, machine, fork_first):
        parent = [answer("a", 1), cost_state((11, 100, 20, 6))]
        parent += [answer("c", 20), cost_state((25, 200, 40, 12))]
        fork = [answer("a", 1, session="f", requestSessionId="s1"), answer("b", 10, session="f")]
        fork.append(cost_state((23, 200, 40, 12), session="f"))
        files = [(claude_path(), parent), (claude_path("f"), fork)]
        for path, records in files[::-1] if fork_first else files:
            machine.write(path, records)
            machine.usage()
        assert by(machine, "origin") == {"root": 390, "unknown": 1 + 4 + 2}
        assert not codes(machine.usage())

    def test_a_fork_whose_parent_is_gone_still_proves_its_calls(self, machine):
        fork = [answer("a", 1, session="f", requestSessionId="s1"), answer("b", 10, session="f")]
        machine.write(claude_path("f"), [*fork, cost_state((23, 200, 40, 12), session="f")])
        assert by(machine, "origin") == {"root": 260, "unknown": 3}

    @pytest.mark.parametrize("name", [f"{SONNET}[1m]", "us.anthropic.claude-sonnet-4-5-v1:0"])
    def test_another_name_for_the_model_does_not_double_it(self, machine, name):
        machine.write(claude_path(), [answer("a", 1), cost_state((15, 150, 25, 9), model=name)])
        assert machine.totals() == (190, 150, 25, 9)
