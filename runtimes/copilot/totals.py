"""Works out what one launch used, from the total in its `session.shutdown`.

Up to 1.0.60 that total covers one launch. From 1.0.70 it covers the whole session. A resumed
session does not say which release continued it, so that is inferred from the numbers.
"""

from typing import NamedTuple

from msgspec import Struct

from agentteam.runtimes.logs.sessions import NO_COUNTS, Counts, add_counts

from .records import Shutdown, Usage

CUMULATIVE_FROM = (1, 0, 70)


class Total(Struct, array_like=True):
    """The usage that one `session.shutdown` states."""

    requests: int = 0
    counts: dict[str, Counts] = {}  # by model

    @classmethod
    def of(cls, shutdown: Shutdown) -> "Total":
        models = shutdown.model_metrics
        requests = sum(total.requests.count for total in models.values() if total.requests)
        return cls(requests, {model: counts_of(total.usage) for model, total in models.items()})


class Launch(Struct, array_like=True):
    """What the log has shown since the last start, resume or shutdown."""

    began: int = 0
    calls: int = 0
    output: int = 0  # of its messages, where they have a count
    unlisted: int = 0  # calls with neither a record nor a row
    has_records: bool = False
    lists_calls: bool = False  # by records or by rows
    compactions: dict[str, Counts] = {}  # by model; no total includes these


class Share(NamedTuple):
    """A launch's part of a total."""

    counts: dict[str, Counts]
    is_certain: bool


def share_of(launch: Launch, total: Total, before: Total, *, known_cumulative: bool) -> Share:
    """Return a launch's usage. If the total fits both kinds, the smaller reading is taken."""
    step = dict(total.counts)
    for model, counts in before.counts.items():
        step[model] = add_counts(step.get(model, NO_COUNTS), counts, -1)
    if not before.counts or any(min(counts) < 0 for counts in step.values()):
        return Share(total.counts, True)
    if known_cumulative:
        return Share(step, True)
    requests = total.requests - before.requests
    if requests < launch.calls or sum(counts[3] for counts in step.values()) < launch.output:
        return Share(total.counts, True)
    return Share(step, requests == launch.calls)


def counts_of(usage: Usage) -> Counts:
    read, write = usage.cache_read_tokens or 0, usage.cache_write_tokens or 0
    return usage.input_tokens or 0, read, write, usage.output_tokens or 0, 0
