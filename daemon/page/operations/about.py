"""What a page needs once: the words and thresholds that it shares with the commands."""

from agentteam.core.version import VERSION
from agentteam.daemon.operations import Caller
from agentteam.daemon.operations.operation import Nothing
from agentteam.daemon.page.sample import is_sample
from agentteam.daemon.service import Service
from agentteam.reports.analysis.headline import LARGE_CALL, MANY_CALLS
from agentteam.reports.explain.misses import Cause
from agentteam.reports.explain.parts import GROUP_LABELS
from agentteam.reports.render import labels
from agentteam.reports.render.views.quality import STANDING_LIMITS
from agentteam.runtimes.registry import RUNTIMES

# The causes of cache misses, short enough to stand over a chart.
_BRIEF_CAUSES: dict[Cause, str] = {
    "never_cached": "no cache",
    "model_changed": "new model",
    "idle": "pause",
    "tools_changed": "new tools",
    "system_changed": "new prompt",
    "history_changed": "history",
    "unknown": "unknown",
}


def describe(service: Service, request: Nothing, caller: Caller) -> dict[str, object]:
    return {
        "release": VERSION,
        "sample": is_sample(service.folder),
        "manyCalls": MANY_CALLS,
        "largeCall": LARGE_CALL,
        "standingLimits": sorted(STANDING_LIMITS),
        "labels": {
            "groups": GROUP_LABELS,
            "briefCauses": _BRIEF_CAUSES,
            "runtimes": {name: spec.title for name, spec in RUNTIMES.items()},
            "reasons": labels.REASONS,
            "blockClasses": labels.BLOCK_CLASSES,
            "deltas": labels.DELTAS,
            "sessionDeltas": labels.SESSION_DELTAS,
            "rowChanges": labels.ROW_CHANGES,
        },
    }
