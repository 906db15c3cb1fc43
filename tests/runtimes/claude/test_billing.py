"""What Claude Code's log says about a call's price: its route, its model and its web searches."""

import pytest

from support.logs import SONNET, answer, claude_path, cost_state, stored_calls, tool_result

PROFILE = "arn:aws:bedrock:us-east-1:1:application-inference-profile/abc"


@pytest.mark.parametrize(
    ("requested", "geo", "route"),
    [
        (SONNET, "us", ("", "us")),
        (SONNET, "not_available", ("", "")),
        (f"us-gov.anthropic.{SONNET}-v1:0", "", ("bedrock", "us-gov")),
        (f"arn:aws:bedrock:x:1:inference-profile/apac.anthropic.{SONNET}", "", ("bedrock", "apac")),
        (f"global.anthropic.{SONNET}", "global", ("bedrock", "")),
        (PROFILE, None, ("bedrock", "")),
        ("claude-sonnet-4-5@20250929", None, ("vertex", "")),
        ("sonnet[1m]", None, ("", "")),
    ],
)
def test_listed_and_unlisted_calls_have_the_answering_model_and_the_route(
    machine, requested, geo, route
):
    call = answer("a", 1, requestedModel=requested, usage={"inference_geo": geo})
    machine.write(claude_path(), [call, cost_state((15, 150, 25, 9), model=requested)])
    found = {(c.input, c.model, c.provider, c.region) for c in stored_calls(machine)}
    assert found == {(130, SONNET, *route), (60, SONNET, *route)}


def test_a_model_that_only_a_sub_agent_used_is_matched_to_its_total(machine):
    haiku, total = "claude-haiku-4-5-20251001", cost_state((10, 100, 20, 5))
    total["modelUsage"] |= cost_state((15, 150, 25, 9), model="claude-haiku-4-5")["modelUsage"]
    machine.write(claude_path(), [answer("a", 3), total])
    machine.write(claude_path("s1/subagents/agent-1"), [answer("b", 2, model=haiku)])
    found = {(call.model, call.input) for call in stored_calls(machine)}
    assert found == {(SONNET, 130), (haiku, 130), (haiku, 60)}


def test_web_searches_count_once_from_usage_results_and_the_total(machine):
    def searches():
        return sum(call.web_searches for call in stored_calls(machine))

    direct = answer("a", 1, usage={"server_tool_use": {"web_search_requests": 1}})
    hits = {"tool_use_id": "srvtoolu_1", "content": []}
    result = {"query": "CANARY", "results": [hits, "text", hits], "durationSeconds": 2}
    other_tool = tool_result(2, toolUseResult={"query": "CANARY", "results": [hits]})
    log = [direct, direct, other_tool, tool_result(2, toolUseResult=result), answer("b", 3)]
    machine.write(claude_path(), log)
    assert searches() == 3
    total = cost_state((900, 200, 40, 50))
    total["modelUsage"][SONNET]["webSearchRequests"] = 5
    machine.write(claude_path(), [total], append=True)
    assert searches() == 5


@pytest.mark.parametrize(
    ("category", "output", "tier"),
    [("cyber", 0, "unbilled"), ("cyber", 5, "standard"), ("bio", 0, "standard")],
)
def test_a_refusal_before_any_output_is_free_in_most_categories(machine, category, output, tier):
    refusal = answer("a", 1, (10, 100, 20, output), stop="refusal")
    refusal["message"]["stop_details"] = {"category": category}
    machine.write(claude_path(), [refusal])
    assert [(call.input, call.tier) for call in stored_calls(machine)] == [(130, tier)]
