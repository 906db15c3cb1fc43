"""`usage` over several hosts: whose they are, and when each was last seen."""

from contextlib import closing

import pytest

from agentteam.config.settings import Prices
from agentteam.core.clock import BUCKET, DAY, iso
from agentteam.queries.query import Query
from agentteam.reports.flags import CollectorStatus
from agentteam.reports.pricing.price_book import PriceBook
from agentteam.reports.render.markdown import as_markdown
from agentteam.reports.render.views.usage import usage_document
from agentteam.reports.usage.model import HostSummary, UsageRequest
from agentteam.reports.usage.report import usage_report
from agentteam.tsdb.embedded import Embedded
from agentteam.tsdb.port import Point
from agentteam.tsdb.schema import GAPS, HOST, USAGE
from support.machine import NOON

YESTERDAY = NOON - DAY


@pytest.fixture
def report(tmp_path):
    def used(host, input):
        series = "app", "claude", "claude-opus-5-5", "root", "standard", "0", "invocation", "both"
        return Point(USAGE, (host, *series, "", ""), (YESTERDAY, 1, input, 0, 0, 0, 0, 1, 5000))

    def seen(host, user, team):
        return Point(HOST, (host, user, team), (YESTERDAY, 1, (YESTERDAY + BUCKET) // 1000))

    def build(**request):
        status = CollectorStatus(NOON, [], {}, [], user="u1", team="web")
        query = Query(tsdb, "desk", "epoch", 1000)
        return usage_report(UsageRequest(**request), query, PriceBook(Prices()), status)

    with closing(Embedded(str(tmp_path))) as tsdb:
        tsdb.write([used("desk", 1), used("laptop", 10), used("ci", 100), used("old", 1000)])
        tsdb.write(
            [seen("desk", "former", ""), seen("laptop", "u1", "web"), seen("ci", "u2", "web")]
        )
        tsdb.write([Point(GAPS, ("ci", "app", "claude", "broken_line"), (YESTERDAY, 1, 1))])
        yield build


def test_a_users_hosts_add_up_and_a_gap_limits_its_own_user(report):
    rows = report(by=["team", "user"], host="all").rows
    assert [(row["team"], row["user"], row["input"], bool(row["limited"])) for row in rows] == [
        ("(not set)", "(not set)", 1000, False),
        ("web", "u1", 11, False),
        ("web", "u2", 100, True),
    ]


def test_named_hosts_add_up_and_say_when_they_were_last_seen(report):
    built = report(host="old,laptop")
    assert built.totals.input == 1010
    assert built.hosts == [
        HostSummary("laptop", "u1", "web", iso(YESTERDAY + BUCKET)),
        HostSummary("old", None, None, iso(YESTERDAY + 5000)),
    ]
    assert "last seen" in as_markdown(usage_document(built))
    assert "last seen" not in as_markdown(usage_document(report()))


def test_this_machine_alone_takes_its_user_from_the_settings(report):
    built = report(by=["user"])
    assert ([row["user"] for row in built.rows], built.hosts) == (["u1"], [])
