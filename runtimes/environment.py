"""What a caller's environment says about it."""

import os

UNDER_RUN = "AGENTTEAM_LAUNCH"
AGENT_MARKERS = ("CLAUDECODE", "CODEX_THREAD_ID", "OPENCODE", "KIMI_CODE_SESSION_ID", UNDER_RUN)
LOG_VARIABLES = (
    "HOME",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "OPENCODE_DB",
    "KIMI_CODE_HOME",
    "KIMI_SHARE_DIR",
)


def is_agent() -> bool:
    """A guard against accidents, not a sandbox."""
    return any(os.environ.get(marker) for marker in AGENT_MARKERS)


def log_environment() -> dict[str, str]:
    """The variables that say where this caller's runtimes keep their logs."""
    found = {name: value for name in LOG_VARIABLES if (value := os.environ.get(name))}
    found.setdefault("HOME", os.path.expanduser("~"))
    # The daemon has another working folder. A relative OPENCODE_DB is under OpenCode's own.
    return {
        name: value if name == "OPENCODE_DB" else os.path.abspath(os.path.expanduser(value))
        for name, value in found.items()
    }
