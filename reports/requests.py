"""What a report can be asked for."""

from msgspec import Struct, field

from agentteam.reports.comparison.fingerprints import Declarations

from .models import Grouping


class _Request(Struct, kw_only=True, rename="camel", forbid_unknown_fields=True):
    pass


class UsageRequest(_Request, kw_only=True):
    """`since` and `until` are dates (both included), times, or spans back from now such as 7d."""

    by: list[Grouping] = field(default_factory=lambda: ["day"])
    since: str | None = None
    until: str | None = None
    all: bool = False
    timezone: str = "UTC"
    agent: str | None = None
    runtime: str | None = None
    model: str | None = None
    host: str | None = None  # a host label, or `all`; this machine by default


class AnalyzeRequest(_Request, kw_only=True):
    window: str = "24h"
    agent: str | None = None
    run: str | None = None  # a ref, or `last`
    declarations: Declarations | None = None
