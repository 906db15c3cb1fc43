"""The command line by which a runtime calls our hook."""

import sys

MODULE = "agentteam.collector.launching.hook"
NOTIFY = "codex-notify"


def arguments(role: str, state_folder: str) -> list[str]:
    # -E and -P keep the project's PYTHONPATH and folder from supplying modules.
    return [sys.executable, "-EPm", MODULE, role, state_folder]


def shell_command(runtime: str, state_folder: str) -> str:
    """It stays silent and succeeds even after the product is uninstalled."""
    import shlex

    return f"{shlex.join(arguments(runtime, state_folder))} 2>/dev/null || true"
