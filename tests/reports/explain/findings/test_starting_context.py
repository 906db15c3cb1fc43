"""Findings about what every call carries. Sums are in thousands of tokens, times $ a million."""

from random import Random

import pytest

from agentteam.core.model.timeline import Item
from support.findings import PRICES, Timeline, dollars, findings, prompt, system


def server(name, tokens):
    return Item(f"mcp.{name}", tokens, offers=f"mcp.{name}")


def skill(name, tokens):
    return Item("skills.listing", tokens, name, offers=f"skill.{name}")


def rules(tokens):
    return Item("instructions.project", tokens, "/work/app/CLAUDE.md")


def test_an_unused_server_costs_its_write_and_every_read():
    (found,) = findings(Timeline(system(10_000), server("jira", 4000)).calls(10))
    assert dollars(found) == (0.09, 0.09)  # 4 x (12.5 + 10 x 1)
    assert (found.subject, found.copy) == ("mcp.jira", "claude mcp remove jira")


def test_an_item_has_its_share_of_a_miss_only_where_the_miss_reached_it():
    timeline = Timeline(system(10_000), server("jira", 4000), system(6000))
    (found,) = findings(timeline.call(read=11_000).call(read=14_000), kind="never_used")
    assert dollars(found) == (0.0925, 0.0925)  # 4 x (12.5 + 2 x 1) + 3 x 11.5


def test_only_the_selected_calls_count():
    timeline = Timeline(system(10_000), server("jira", 4000)).calls(20)
    (found,) = findings(timeline, selected=slice(11, None))
    assert dollars(found) == (0.04, 0.04)  # 4 x 10 x 1


def test_a_server_that_another_session_used_is_no_finding():
    idle = Timeline(system(10_000), server("jira", 4000)).calls(10)
    assert findings(idle, Timeline(system(10_000), id="s2", used={"mcp.jira"})) == []


def test_small_skills_are_one_finding_together_and_none_alone():
    def carrying(count):
        return Timeline(system(10_000), *(skill(f"s{n}", 200) for n in range(count))).calls(10)

    (found,) = findings(carrying(10))
    assert dollars(found) == (0.045, 0.045)  # 10 x 0.2 x 22.5
    assert (found.subject, len(found.names)) == ("skills.listing", 10)
    assert findings(carrying(1)) == []


def test_an_unused_subagent_type_is_a_finding():
    listed = Item("agents.listing", 2000, "critic", offers="agent.critic")
    (found,) = findings(Timeline(system(10_000), listed).calls(10))
    assert (found.names, dollars(found)) == (["critic"], (0.045, 0.045))


def test_a_servers_name_stays_one_word_of_the_command():
    (found,) = findings(Timeline(system(10_000), server("a; b", 4000), runtime="codex").calls(10))
    assert found.copy == "codex mcp remove 'a; b'"


def test_half_of_a_large_instruction_file_saves_half_its_cost():
    one, two = (
        Timeline(system(10_000), rules(8000), id=id).calls(n) for id, n in (("a", 5), ("b", 10))
    )
    (found,) = findings(one, two)
    assert dollars(found) == (0.32, 0.16)  # 8 x (2 x 12.5 + 15 x 1)
    assert (found.subject, found.names) == ("instructions.project", ["app/CLAUDE.md"])
    assert "Each 1,000 tokens cost $0.04" in found.action
    assert [(s.session, s.cost_usd) for s in found.sessions] == [("b", 0.18), ("a", 0.14)]


def test_a_short_instruction_file_is_no_finding_however_often_it_is_carried():
    assert findings(Timeline(system(10_000), rules(1900)).calls(200)) == []


def unlisted(tokens, **about):
    timeline = Timeline(system(tokens), **about).calls(10)
    timeline.conversation.steps[0].entered.clear()
    return timeline


def test_a_large_unlisted_start_has_a_cost_and_no_saving():
    (found,) = findings(unlisted(40_000))
    assert (found.subject, dollars(found)) == ("start.unlisted", (0.9, None))  # 40 x 22.5


def test_an_unlisted_start_that_the_runtime_or_a_parent_could_explain_is_no_finding():
    assert findings(unlisted(28_000)) == []
    assert findings(unlisted(40_000, subagent_id="a"), kind="unlisted_start") == []


@pytest.mark.parametrize("seed", range(20))
def test_e7_a_servers_saving_is_the_bill_less_that_of_the_same_calls_without_it(seed):
    def play(*start):
        random, timeline = Random(seed), Timeline(system(10_000), *start, system(5000))
        for _ in range(40):
            read = random.choice([None] * 8 + [0, 10_000])  # a hit, or a miss before the server
            timeline.call(prompt(random.randrange(1, 900)), read=read)
        return timeline

    def bill(timeline):
        return sum(PRICES.cost_of_call(step.call).usd for step in timeline.conversation.steps)

    carrying = play(server("jira", 4000))
    (found,) = findings(carrying, kind="never_used")
    assert found.saving_usd == pytest.approx(bill(carrying) - bill(play()))
