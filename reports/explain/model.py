"""What `explain` and `sessions` can be asked for, and their reports as `--json` prints them."""

from typing import Literal

from msgspec import Struct

from agentteam.core.model.observation import Origin
from agentteam.core.model.quality import Flag
from agentteam.reports.usage.model import RangeRequest, UsageTotals

from .misses import Cause
from .parts import Group


class _Request(RangeRequest, kw_only=True):
    """A range and filters. The default is the last seven days."""

    branch: str | None = None


class ExplainRequest(_Request, kw_only=True):
    session: str | None = None  # an id, a unique prefix of one, `last` or `current`
    run: str | None = None  # a ref, `last` or `current`


class SessionsRequest(_Request, kw_only=True):
    sort: Literal["cost", "time"] = "cost"
    search: str | None = None  # words that the title, project, branch or id must all hold


Request = ExplainRequest | SessionsRequest


class _Model(Struct, kw_only=True, rename="camel"):
    pass


class Carrier(_Model, kw_only=True):
    """A session's share of a part or of a finding."""

    session: str
    input: int
    cost_usd: float | None


class Part(_Model, kw_only=True):
    """One cause of spend. `input` counts its tokens once for each call that carried them."""

    id: str
    group: Group
    label: str
    input: int
    cost_usd: float | None  # None if none of its calls has a price
    limited: list[str] = []  # the keys that are lower bounds
    sessions: list[Carrier] = []  # the few that it cost most in


class GroupTotal(_Model, kw_only=True):
    """The sum of the parts in one group."""

    id: Group
    label: str
    input: int
    cost_usd: float | None
    limited: list[str] = []


class Misses(_Model, kw_only=True):
    """The cache misses of one cause. The cost is what they added to the cached price."""

    cause: Cause
    label: str
    count: int
    tokens: int
    cost_usd: float | None


FindingKind = Literal[
    "cache_expiry", "cache_lifetime", "cache_change", "cache_unused", "never_used", "instructions",
    "unlisted_start", "tool_results", "repeated_reads", "long_context", "subagent_model", "loop",
]  # fmt: skip


class Evidence(_Model, kw_only=True):
    """One measured fact behind a finding."""

    name: str  # the user's own text, such as a file or a command; may be empty
    detail: str  # such as "41.2k tokens, carried by 80 calls"
    cost_usd: float | None


class Finding(_Model, kw_only=True):
    """A measured cost, and one change that would lower it. Findings overlap: never sum them (E7).

    Text from the user's logs is only in `subject`, `names`, `copy`, `sessions` and the names of
    the evidence. The sentences are the product's own.
    """

    kind: FindingKind
    subject: str | None  # a part's id, where there is one
    runtime: str  # which the action is for
    title: str  # one sentence with no full stop, as a colon and `names` may follow
    names: list[str]  # the files, servers, skills or commands that it is about, dearest first
    cost_usd: float
    saving_usd: float | None  # the same calls priced again under the change that `assumes` states
    assumes: str
    action: str
    copy: str | None  # the command or setting of the action, to be pasted as it stands
    evidence: list[Evidence]
    session_count: int
    sessions: list[Carrier]  # the few that it cost most in


class Session(_Model, kw_only=True):
    """A session with its sub-agents. A row with no `id` holds usage that no log shows."""

    id: str | None
    title: str
    agent: str | None
    runtime: str | None
    branch: str | None
    models: list[str]
    started_at: str | None
    last_call_at: str | None
    calls: int | None
    input: int
    output: int
    cost_usd: float | None
    subagents: int = 0
    resume: str | None = None
    limited: list[str] = []
    approximate: list[str] = []


class Entry(_Model, kw_only=True):
    """Something that entered the context at a call."""

    part: str
    name: str
    tokens: int


class CallMiss(_Model, kw_only=True):
    """One call's cache miss. The cost is what it added to the cached price."""

    cause: Cause
    label: str
    tokens: int
    pause_seconds: int
    cost_usd: float | None


class Call(_Model, kw_only=True):
    """One call of a session or Run, with what its input held."""

    at: str
    subagent: str | None  # the id of its sub-agent; None for the session's own calls
    origin: Origin
    model: str | None
    input: int
    cache_read: int | None
    cache_write: int | None
    output: int
    cost_usd: float | None
    after_compaction: bool
    parts: dict[str, int]  # its input, by part
    entered: list[Entry]
    miss: CallMiss | None
    limited: list[str] = []  # lower bounds, because the log has no final numbers


class Addition(_Model, kw_only=True):
    """One item, such as a file that was read, and what carrying it cost."""

    part: str
    label: str
    name: str
    at: str
    subagent: str | None
    tokens: int
    calls: int
    cost_usd: float | None


class Subagent(_Model, kw_only=True):
    """The sums of one sub-agent's calls."""

    id: str
    type: str | None
    title: str
    models: list[str]
    calls: int
    input: int
    output: int
    cost_usd: float | None
    limited: list[str] = []


class Previous(_Model, kw_only=True):
    """The same length of time, one period earlier."""

    since: str
    until: str
    input: int | None
    cost_usd: float | None


class Explanation(_Model, kw_only=True, omit_defaults=True):
    """Where the money of a range, a session or a Run went. The parts sum to `totals`."""

    scope: Literal["range", "session", "run"]
    timezone: str
    since: str | None
    until: str | None
    totals: UsageTotals
    previous: Previous | None  # None for all history, or where history is too short
    groups: list[GroupTotal]
    parts: list[Part]
    misses: list[Misses]
    never_used: list[str]
    findings: list[Finding]  # those worth acting on, the most valuable first
    least_saving_usd: float | None  # that a finding needs; None if nothing has a price
    session_count: int
    sessions: list[Session]  # the dearest
    latest_call_at: str | None  # of any date, so that an empty range can point to it
    data_quality: list[Flag]
    # Only for one session or Run.
    calls: list[Call] | None = None
    additions: list[Addition] | None = None
    subagents: list[Subagent] | None = None


class SessionsReport(_Model, kw_only=True):
    """The sessions of a range, and their totals."""

    timezone: str
    since: str | None
    until: str | None
    sessions: list[Session]
    totals: UsageTotals
    latest_call_at: str | None
    data_quality: list[Flag]
