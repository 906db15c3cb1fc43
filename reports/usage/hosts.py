"""Gives each host's user and team, for those groupings, and when the host was last seen."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from agentteam.core.clock import iso
from agentteam.core.model.quality import Flag
from agentteam.queries.hosts import Host, read_hosts
from agentteam.queries.query import Query
from agentteam.queries.totals import Totals
from agentteam.reports.flags import CollectorStatus
from agentteam.reports.usage.groups import Part
from agentteam.reports.usage.model import HostSummary

NOT_SET = "(not set)"
UNKNOWN_HOST = Flag(
    "no_data",
    "host",
    "A host that was asked for has sent nothing to this TSDB.",
    "unknown_host",
    "Check its label against `agentteam token usage --host all --by host`.",
)
_UNKNOWN = Host(0, "", "")


def known_hosts(
    query: Query, parts: Sequence[Part], status: CollectorStatus, names: Sequence[str] | None
) -> dict[str, Host]:
    """The hosts that a report covers: those in `names`, or with None every host."""
    hosts = {} if names == [query.host] else read_hosts(query)
    hosts[query.host] = Host(status.now, status.user, status.team)
    silent: dict[str, int] = defaultdict(int)  # an older release sends nothing but its usage
    for part in parts:
        for series in part.totals.usage:
            if series.host not in hosts:
                latest = max(series.samples)
                silent[series.host] = max(silent[series.host], latest.at + latest.last)
    hosts |= {name: Host(seen_at, "", "") for name, seen_at in silent.items()}
    return {name: host for name, host in hosts.items() if names is None or name in names}


def by_owner(parts: Sequence[Part], hosts: Mapping[str, Host]) -> Iterator[Part]:
    """Split parts by host, and label each piece with its host's `user` and `team`."""
    for labels, totals in parts:
        names = {series.host for series in totals.usage} | {gap.host for gap in totals.gaps}
        pieces = {name: Totals([], [], totals.charges) for name in sorted(names)}
        for series in totals.usage:
            pieces[series.host].usage.append(series)
        for gap in totals.gaps:
            pieces[gap.host].gaps.append(gap)
        for name, piece in pieces.items():
            host = hosts.get(name, _UNKNOWN)
            yield Part(
                {**labels, "user": host.user or NOT_SET, "team": host.team or NOT_SET}, piece
            )


def summaries_of(hosts: Mapping[str, Host]) -> list[HostSummary]:
    return [
        HostSummary(name, host.user or None, host.team or None, iso(host.seen_at))
        for name, host in sorted(hosts.items())
    ]
