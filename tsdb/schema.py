"""The series. Every point is a running value for one step of time, under a revision number.

Points are immutable and the highest revision wins, so a retry or a correction is exact on
every back end. Names, labels and fields are stored by users: add to them, never change them.
"""

from typing import Literal, NamedTuple

from agentteam.core.clock import BUCKET, MINUTE

Family = Literal["totals", "detail"]
RETENTION_LABEL: dict[Family, str] = {"totals": "long", "detail": "7d"}

# A call's band is the highest of these that its input exceeds. Every long-context price starts
# at one of them, so one rate fits all the calls of a series.
BANDS = (0, 32_000, 100_000, 128_000, 199_999, 200_000, 256_000, 272_000, 512_000, 524_288)
OVERFLOW_LABEL = "(overflow)"


class Measurement(NamedTuple):
    name: str
    family: Family
    labels: tuple[str, ...]  # a label's value may be empty
    fields: tuple[str, ...]  # whole numbers, from 0 to under 10**12
    step: int = BUCKET  # a point's time is a multiple of this, and its revision is below it


# `cache` says which cache figures were reported: both, read, write or none.
# `last` is the latest observation's offset in the bucket, in ms.
USAGE = Measurement(
    "agentteam_usage",
    "totals",
    ("host", "agent", "runtime", "model", "origin", "tier", "band", "kind", "cache"),
    ("input", "cache_read", "cache_write", "cache_write_1h", "output", "observations", "last"),
)
GAPS = Measurement("agentteam_gaps", "totals", ("host", "agent", "runtime", "code"), ("count",))
# Only for servers. COST prices each USAGE point for dashboards; reports use today's prices.
COST = Measurement("agentteam_cost", "totals", USAGE.labels, ("nano_usd", "unpriced_tokens"))
# Says which local state wrote a host's totals, so that it knows them under another URL.
WRITER = Measurement("agentteam_writer", "totals", ("host", "epoch"), ("present",))

# `epoch` names the local state that made the ids. After that state is lost, logs are read again
# under new ids, and the earlier evidence must not count beside them.
_OWNER = ("host", "epoch", "agent", "runtime", "run", "session")
_CALL_LABELS = (*_OWNER, "origin", "model", "version", "kind", "cache", "tie")
_CALL_FIELDS = ("input", "cache_read", "cache_write", "output", "observations", "exposed")

# `tie` is launch, none or ambiguous. `exposed` counts calls whose whole context is known.
ACTIVITY = Measurement("agentteam_activity", "detail", _CALL_LABELS, _CALL_FIELDS)
# One observation of a Run. `slot` is its ordinal in that Run and minute, `offset` its ms.
CALL = Measurement(
    "agentteam_call",
    "detail",
    (*_CALL_LABELS, "slot"),
    (*_CALL_FIELDS, "offset", "after_compaction"),
    MINUTE,
)
# `uses` counts the calls to an MCP server, or the times that a `listed` skill was listed.
BLOCK = Measurement(
    "agentteam_block",
    "detail",
    (*_OWNER, "block", "class", "declared"),
    ("materialized", "exposure", "calls", "uses"),
)
# `fact` is gap (`<origin> <code>`), task (a fingerprint), untied (a root call in the Run's session
# that it does not claim), or build or declared_build (`<block id> <fingerprint>`; empty says that
# the build is known).
FACT = Measurement("agentteam_fact", "detail", (*_OWNER, "fact", "value"), ("count",))
# Written again in each bucket in which the launch changes or works, so it outlives its start.
LAUNCH = Measurement(
    "agentteam_launch",
    "detail",
    ("host", "epoch", "agent", "runtime", "run", "version", "model", "build"),
    ("started_s", "started_ms", "order", "partial", "gauged", "gauge_used", "gauge_size"),
)

FAMILIES: dict[Family, tuple[Measurement, ...]] = {
    "totals": (USAGE, GAPS, COST, WRITER),
    "detail": (ACTIVITY, CALL, BLOCK, FACT, LAUNCH),
}
MEASUREMENTS = {each.name: each for family in FAMILIES.values() for each in family}
