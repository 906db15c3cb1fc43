"""Claude Code's `cost-state` line: a session's running total, by the model that was asked for."""

from collections.abc import Mapping

from agentteam.runtimes.logs.sessions import NO_COUNTS, Snapshot, add_counts

from .billing import route_of
from .records import ModelUsage


def add_totals(
    snapshot: Snapshot, totals: Mapping[str, ModelUsage], served: Mapping[str, str]
) -> None:
    """Fill a snapshot, under the names that calls give their models.

    `served` maps a requested name, such as an alias or a Bedrock profile, to the model that
    answered.
    """
    for name, used in totals.items():
        requested = without_context_size(name)
        model = served.get(requested) or requested
        read, write = used.cache_read_input_tokens, used.cache_creation_input_tokens
        one_hour = used.cache_creation_ephemeral1h_input_tokens
        counts = used.input_tokens + read + write, read, write, used.output_tokens, one_hour
        snapshot.counts[model] = add_counts(snapshot.counts.get(model, NO_COUNTS), counts)
        if searches := used.web_search_requests:
            snapshot.web_searches[model] = snapshot.web_searches.get(model, 0) + searches
        if any(route := route_of(requested, None)):
            snapshot.routes[model] = route


def without_context_size(model: str) -> str:
    """Drop a suffix such as `[1m]`, which names a context size and not another model."""
    return model.partition("[")[0]
