"""A reading of a subscription limit, as its provider reported it."""

from msgspec import Struct

from agentteam.core.clock import DAY

# Older readings are not imported or shown. This covers the current weekly window and the last.
RECENT_READINGS = 14 * DAY


class LimitReading(Struct, frozen=True, array_like=True, gc=False):
    """How much of one window of a subscription was used at one time."""

    at: int
    runtime: str
    name: str  # the provider's, for a limit beside the plan's main one; otherwise empty
    window_minutes: int
    used_percent: float
    resets_at: int  # 0 if the provider did not say
