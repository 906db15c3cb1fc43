"""The command line by which a runtime calls our hook."""

import sys

MODULE = "agentteam.collector.launching.hook"


def arguments(role: str, state_folder: str) -> list[str]:
    """Return the command. `role` is a runtime's name, or one of a spec's `hook_roles`."""
    # -E and -P keep the project's PYTHONPATH and folder from supplying modules.
    return [sys.executable, "-EPm", MODULE, role, state_folder]


def shell_command(runtime: str, state_folder: str) -> str:
    """Return the command for a shell. It is silent and succeeds even if the product is gone."""
    import shlex

    return f"{shlex.join(arguments(runtime, state_folder))} 2>/dev/null || true"


def json_group(runtime: str, state_folder: str, **fields: str) -> dict[str, object]:
    """Return the hook as one entry of an event's list, in the JSON that several runtimes read."""
    hook = {"type": "command", "command": shell_command(runtime, state_folder)}
    return {"hooks": [{**fields, **hook}]}
