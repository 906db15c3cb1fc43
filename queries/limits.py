"""Reading the history of subscription limits."""

from agentteam.core.clock import END_OF_TIME
from agentteam.core.model.limit_reading import LimitReading
from agentteam.tsdb.schema import LIMIT, PARTS_PER_PERCENT

from .query import Query


def read_limits(query: Query, start: int) -> list[list[LimitReading]]:
    """Return the readings of each window of this host's subscriptions, oldest first."""
    windows = [
        [
            LimitReading(
                at + seen - 1, runtime, name, int(minutes), used / PARTS_PER_PERCENT, resets * 1000
            )
            for at, _, seen, used, resets in sorted(samples)
            if seen  # a host that was renamed leaves zeros under its former label
        ]
        for (_, runtime, name, minutes), samples in query.read(
            LIMIT, start, END_OF_TIME, host=query.host
        )
    ]
    return [readings for readings in windows if readings]
