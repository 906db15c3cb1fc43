"""What pricing takes reaches the queries, for the totals and for each session."""

import pytest
from msgspec.structs import replace

from agentteam.core.clock import END_OF_TIME
from agentteam.core.model.observation import Observation
from agentteam.queries.detail import DetailQuery
from agentteam.queries.query import Query
from agentteam.queries.totals import read_totals
from support.logs import OpenCode, ms, opencode_tokens
from support.machine import NOON

CALL = Observation(1, 0, ms(7), "own", "app", 5, 0, "root", "invocation", 0, "m", 100, output=10)


def test_provider_region_searches_and_logged_cost_are_summed_by_series(machine):
    call = replace(CALL, provider="aws", region="eu")
    charged = replace(call, key=2, at=ms(9), web_searches=3, logged_nano_usd=40)

    def read(collector):
        with collector.transaction() as recorder:
            recorder.offer([charged, call])
        collector.catch_up()
        query = Query(collector.tsdb, collector.host, collector.epoch, 100)
        return read_totals(query, 0, END_OF_TIME, host=None), DetailQuery(query, NOON).spend(0)

    machine.analyze()
    totals, spend = machine.service.use(read)
    ((session_totals, first_call_at),) = spend.values()
    assert first_call_at == ms(7)
    for found in (totals, session_totals):
        plain, logged = sorted(found.usage, key=lambda series: series.cost)
        for series in (plain, logged):
            assert (series.provider, series.region, series.samples[0].input) == ("aws", "eu", 100)
        assert not any(any(charge[2:]) for charge in found.charges_of(plain).values())
        assert [charge[2:] for charge in found.charges_of(logged).values()] == [(3, 40)]


def test_a_logged_zero_does_not_make_a_call_free_beside_calls_with_a_logged_cost(machine):
    with OpenCode(machine.home) as store:
        store.session("s1")
        for number, cost in enumerate((0.5, 0)):
            store.call("s1", f"m{number}", number + 1, None, modelID="house")
            tokens = opencode_tokens(10 + number)
            store.part("s1", f"m{number}", type="step-finish", tokens=tokens, cost=cost)
    totals = machine.usage()["totals"]
    assert (totals["costUsd"], totals["limited"]) == (0.5, ["costUsd"])


def test_sessions_sum_to_usage_where_only_some_calls_have_a_logged_cost(machine):
    route = {"modelID": "kimi-k3", "providerID": "deepinfra"}  # its maker's price stands in
    with OpenCode(machine.home) as store:
        for name, cost, tokens in (("s1", 0.5, (9000, 0, 0, 1)), ("s2", 0, (10, 0, 0, 1000))):
            store.session(name)
            store.call(name, name, 1, None, **route)
            store.part(name, name, type="step-finish", tokens=opencode_tokens(*tokens), cost=cost)
    sessions = machine.call("sessions", {"all": True})["sessions"]
    assert [session["costUsd"] for session in sessions] == [0.5, pytest.approx(0.01503)]
    assert machine.usage()["totals"]["costUsd"] == pytest.approx(0.51503)
