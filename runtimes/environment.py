"""What a caller's environment says: whether an agent is calling, and where the logs are."""

import os

from .registry import RUNTIMES

UNDER_RUN = "AGENTTEAM_LAUNCH"
AGENT_MARKERS = (*(name for spec in RUNTIMES.values() for name in spec.agent_markers), UNDER_RUN)
SESSION_VARIABLES = tuple(filter(None, (spec.session_variable for spec in RUNTIMES.values())))
LOG_VARIABLES = (
    "HOME",
    *dict.fromkeys(
        name
        for spec in RUNTIMES.values()
        for name in (spec.home_variable, *spec.other_log_variables)
        if name
    ),
)
_RELATIVE = {name for spec in RUNTIMES.values() for name in spec.relative_variables}


def is_agent() -> bool:
    """Return whether an agent runs this command. It guards against accidents, not attacks."""
    return any(os.environ.get(marker) for marker in AGENT_MARKERS)


def log_environment() -> dict[str, str]:
    """Return the variables that say where this caller's runtimes keep their logs.

    Paths are made absolute, because the daemon has another working folder.
    """
    found = {name: value for name in LOG_VARIABLES if (value := os.environ.get(name))}
    found.setdefault("HOME", os.path.expanduser("~"))
    return {
        name: value if name in _RELATIVE else os.path.abspath(os.path.expanduser(value))
        for name, value in found.items()
    }
