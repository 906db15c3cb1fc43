"""What `analyze` can be asked for."""

from msgspec import Struct

from agentteam.reports.comparison.fingerprints import Declarations


class AnalyzeRequest(Struct, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """A window of time back from now, or one Run."""

    window: str = "24h"
    agent: str | None = None
    run: str | None = None  # a ref, `last` or `current`
    launch: str | None = None  # the id of the launch that the caller runs inside, for `current`
    declarations: Declarations | None = None
