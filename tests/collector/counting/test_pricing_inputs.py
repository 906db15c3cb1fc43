"""What pricing takes reaches the queries, for the totals and for each session."""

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
        with collector.entry() as recorder:
            recorder.offer([charged, call])
        collector.catch_up()
        query = Query(collector.tsdb, collector.host, collector.epoch, 100)
        return read_totals(query, 0, END_OF_TIME, host=None), DetailQuery(query, NOON).spend(0)

    machine.analyze()
    totals, spend = machine.service.use(read)
    ((session_totals, first_call_at),) = spend.values()
    assert first_call_at == ms(7)
    for found in (totals, session_totals):
        (series,) = found.usage
        (charge,) = found.charges_of(series).values()
        assert (series.provider, series.region, series.samples[0].input) == ("aws", "eu", 200)
        assert (charge.web_searches, charge.logged_nano_usd, charge.logged_tokens) == (3, 40, 110)


def test_a_logged_zero_does_not_make_a_call_free_beside_calls_with_a_logged_cost(machine):
    with OpenCode(machine.home) as store:
        store.session("s1")
        for number, cost in enumerate((0.5, 0)):
            store.call("s1", f"m{number}", number + 1, None, modelID="house")
            tokens = opencode_tokens(10 + number)
            store.part("s1", f"m{number}", type="step-finish", tokens=tokens, cost=cost)
    totals = machine.usage()["totals"]
    assert (totals["costUsd"], totals["limited"]) == (0.5, ["costUsd"])
