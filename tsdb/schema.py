"""The series. Every point is a running value for one step of time, under a revision number.

Points are immutable and the highest revision wins, so a retry or a correction is exact on
every back end. Users have stored these names, so none may change. A new label goes last, and is
empty in older points. A new field needs a new measurement, since a server's older points lack it.
On a server, every series also has the label `writer` (collector/delivery/writer.py).
"""

from typing import Literal, NamedTuple

from agentteam.core.clock import BUCKET, DAY, MINUTE
from agentteam.core.model.bands import BANDS as BANDS

Family = Literal["totals", "detail"]
RETENTION_LABEL: dict[Family, str] = {"totals": "long", "detail": "7d"}

OVERFLOW_LABEL = "(overflow)"


class Measurement(NamedTuple):
    """One kind of series: its stored name, its labels and its fields."""

    name: str
    family: Family
    labels: tuple[str, ...]  # a label's value may be empty
    fields: tuple[str, ...]  # whole numbers, from 0 to under 10**12
    step: int = BUCKET  # a point's time is a multiple of this, and its revision is below it
    ends_in_maximum: bool = False  # its last field is the highest value seen, not a sum
    # Whether two writers' points add up. If not, the point with the larger first field wins.
    additive: bool = True

    def padded(self, labels: tuple[str, ...]) -> tuple[str, ...]:
        """Stored labels, with an empty value for each label that was added since."""
        return labels + ("",) * (len(self.labels) - len(labels))

    def label(self, labels: tuple[str, ...], name: str) -> str:
        """The value of one label."""
        return labels[self.labels.index(name)]

    def position(self, field: str) -> int:
        """Where a field is in a sample, which starts with its time and revision."""
        return 2 + self.fields.index(field)


class UsageLabels(NamedTuple):
    """The dimensions of the long-lived totals. USAGE, CHARGES and COST all have them."""

    host: str
    agent: str
    runtime: str
    model: str
    origin: str
    tier: str
    band: str  # one of `bands.BANDS`
    kind: str
    cache: str  # which cache figures were reported: both, read, write or none
    provider: str = ""  # as logged
    region: str = ""  # what sets a surcharge
    cost: str = ""  # `logged` if the runtime stored these calls' costs, which CHARGES then sums


class UsageSample(NamedTuple):
    """The tokens of one series in one bucket."""

    at: int
    revision: int
    input: int
    cache_read: int
    cache_write: int
    cache_write_1h: int
    output: int
    observations: int
    last: int  # the latest observation's offset in the bucket, in ms


class ChargeSample(NamedTuple):
    """What else bears on the cost of the USAGE point that has the same labels and time."""

    at: int
    revision: int
    web_searches: int
    logged_nano_usd: int  # the cost that the runtime itself stored


USAGE = Measurement(
    "agentteam_usage", "totals", UsageLabels._fields, UsageSample._fields[2:], ends_in_maximum=True
)
# Few points have charges, and a server's older USAGE points must stay whole without them.
CHARGES = Measurement("agentteam_charges", "totals", USAGE.labels, ChargeSample._fields[2:])
GAPS = Measurement("agentteam_gaps", "totals", ("host", "agent", "runtime", "code"), ("count",))
# Only for servers. COST prices each USAGE point for dashboards; reports use today's prices.
COST = Measurement("agentteam_cost", "totals", USAGE.labels, ("nano_usd", "unpriced_tokens"))
# Says which local state wrote a host's totals. `place` is a hash of its machine and folder.
WRITER = Measurement(
    "agentteam_writer", "totals", ("host", "epoch", "place"), ("present",), additive=False
)
# Says which calls a writer counts, so that another writer with the same logs leaves them out.
# collector/delivery/claims.py explains the fields. `slot` is the claim's ordinal in its bucket.
CLAIM = Measurement(
    "agentteam_claim",
    "totals",
    ("host", "slot"),
    ("first", "last", "calls", "first_mark", "last_mark", "marks"),
    additive=False,
)
# A host's user and team. `seen` is when it last reached the server, in seconds since 1970.
HOST = Measurement(
    "agentteam_host", "totals", ("host", "user", "team"), ("seen",), DAY, additive=False
)
# The latest reading of a subscription limit in each bucket. `seen` is the reading's offset in the
# bucket in ms, plus one. `window` is in minutes, and `resets` in seconds since 1970, or 0.
LIMIT = Measurement(
    "agentteam_limit",
    "totals",
    ("host", "runtime", "limit", "window"),
    ("seen", "used_ppm", "resets"),
    additive=False,
)
PARTS_PER_PERCENT = 10_000
# Only for servers: where a budget stood. `seen` is as in LIMIT; `ends` is in seconds since 1970.
BUDGET = Measurement(
    "agentteam_budget",
    "totals",
    ("host", "budget", "period"),
    ("seen", "cents", "spent_cents", "projected_cents", "ends"),
    additive=False,
)
# The cache misses among a USAGE point's calls. `cause` is idle, model_changed or other. `tokens`
# should have been read from the cache; the last two fields are those of them that were written.
MISS = Measurement(
    "agentteam_miss",
    "totals",
    ("host", "cause", *USAGE.labels[1:]),
    ("count", "tokens", "cache_write", "cache_write_1h"),
)
# Only for servers: what a MISS point's tokens cost beyond the price of reading them.
MISS_COST = Measurement("agentteam_miss_cost", "totals", MISS.labels, ("nano_usd",))

# `epoch` names the local state that made the ids. After that state is lost, logs are read again
# under new ids, and the earlier detail must not count beside them.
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
# What pricing takes, for each Run and session. `lead` is the ms from the bucket's first observation
# to the bucket's end.
SPEND = Measurement(
    "agentteam_spend",
    "detail",
    (*_OWNER, *USAGE.labels[USAGE.labels.index("model") :]),
    (*USAGE.fields[:-1], *CHARGES.fields, "lead"),
    ends_in_maximum=True,
)
# `uses` counts the calls to an MCP server, or the times that a `listed` skill was listed.
# Sizes under different values of `estimator` must not be added. Empty is UTF-8 bytes / 4.
BLOCK = Measurement(
    "agentteam_block",
    "detail",
    (*_OWNER, "block", "class", "declared", "estimator"),
    ("materialized", "exposure", "calls", "uses"),
)
# `fact` is gap (`<origin> <code>`), task (a fingerprint), untied (a root call in the Run's session
# that it does not claim), or build or declared_build (`<block id> <fingerprint>`; empty says that
# the build is known), or one of a launch's controls, such as workspace (a fingerprint).
FACT = Measurement("agentteam_fact", "detail", (*_OWNER, "fact", "value"), ("count",))
# Written again in each bucket in which the launch changes or works, so it outlives its start.
LAUNCH = Measurement(
    "agentteam_launch",
    "detail",
    ("host", "epoch", "agent", "runtime", "run", "version", "model", "build"),
    ("started_s", "started_ms", "order", "partial", "gauged", "gauge_used", "gauge_size"),
)

FAMILIES: dict[Family, tuple[Measurement, ...]] = {
    "totals": (USAGE, CHARGES, GAPS, COST, MISS, MISS_COST, CLAIM, WRITER, HOST, LIMIT, BUDGET),
    "detail": (ACTIVITY, CALL, SPEND, BLOCK, FACT, LAUNCH),
}
CALL_SUMS = (USAGE, CHARGES, GAPS, MISS)  # the totals that are sums over calls
GAUGES = (LIMIT, BUDGET)  # past readings, which a lost state cannot work out again
MEASUREMENTS = {kind.name: kind for family in FAMILIES.values() for kind in family}
