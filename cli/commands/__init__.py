"""The table of commands. To add one, write the module of that name here, and add one line.

A module's docstring is its help. It has an `EXAMPLE`, and a function `command` whose parameters
typer turns into flags, and which may return an exit status. It imports slow modules inside that
function, so that help and completion stay quick. `usage.py` is a good one to copy.
"""

# Where a command runs.
IN_DAEMON = "daemon"  # the client forwards its arguments; all output goes through the `Console`
IN_CLIENT = "client"
# In the client, with no typer. The module has `main(arguments)`, which returns an exit status, or
# None to leave the arguments to typer; and `make_command()`, which imports typer, for `command`.
WITHOUT_TYPER = "light"

COMMANDS = {
    "explain": (IN_DAEMON, "where the money went, and what to change"),
    "sessions": (IN_DAEMON, "which sessions cost most"),
    "status": (IN_DAEMON, "right now: active sessions, subscription limits and budgets"),
    "usage": (IN_DAEMON, "totals and cost by day, project, model, branch and more"),
    "analyze": (IN_DAEMON, "what each recorded launch used, and which context rode along"),
    "run": (WITHOUT_TYPER, "start a runtime as a recorded launch"),
    "setup": (IN_CLIENT, "record every launch of a runtime, with no wrapper"),
    "statusline": (WITHOUT_TYPER, "one line for Claude Code's status bar"),
    "uninstall": (IN_CLIENT, "remove what `setup` added to every runtime, and stop the daemon"),
    "ingest": (WITHOUT_TYPER, "take events from an orchestrator"),
    "compare": (IN_CLIENT, "what one change did: two Runs, sessions or exports"),
    "ui": (IN_CLIENT, "open the dashboard"),
    "schedule": (IN_CLIENT, "run a scheduled report now"),
    "demo": (IN_CLIENT, "try it on sample data"),
    "doctor": (IN_DAEMON, "which logs were found, and what was skipped"),
    "daemon": (IN_CLIENT, "start, stop or inspect the daemon by hand"),
    "forget": (IN_CLIENT, "stop following a folder of logs, and take its usage back"),
    "erase": (IN_CLIENT, "delete the stored detail, or everything"),
    "schema": (IN_CLIENT, "print a JSON Schema"),
    "completion": (IN_CLIENT, "print a shell completion script"),
}
DEFAULT_COMMAND = "explain"  # what plain `agentteam token` runs
# With one of these flags, even a report runs in the client. An export is written to its files.
CLIENT_FLAGS = ("-h", "--help", "--no-daemon", "--export", "--watch")
