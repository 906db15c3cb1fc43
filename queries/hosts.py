"""Reading each host's user and team, and when the host was last seen."""

from typing import NamedTuple

from agentteam.core.clock import END_OF_TIME
from agentteam.tsdb.schema import HOST

from .query import Query


class Host(NamedTuple):
    """What a host last told the TSDB server about itself. An empty name was not set."""

    seen_at: int
    user: str
    team: str


def read_hosts(query: Query) -> dict[str, Host]:
    """Return each host's latest user and team, which stand for all of its history.

    The embedded back end has none, and neither has a host that runs release 0.1.0.
    """
    hosts: dict[str, Host] = {}
    for (host, user, team), samples in query.read(HOST, 0, END_OF_TIME):
        # A host that was renamed leaves zeros under its former label.
        if seconds := max(seen for _, _, seen in samples):
            found = Host(seconds * 1000, user, team)
            hosts[host] = max(found, hosts.get(host, found))
    return hosts
