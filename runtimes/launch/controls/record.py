"""Records a launch's workspace and tools, in a side process so that the runtime does not wait."""

import os
import time

from agentteam.runtimes.launch.identity import RunningLaunch
from agentteam.runtimes.launch.side_process import detach
from agentteam.runtimes.registry import RUNTIMES


def record_controls(launch: RunningLaunch, arguments: list[str]) -> None:
    """Start recording, and return at once. `arguments` are the user's own, for the runtime."""
    started_ns = time.time_ns()
    detach(lambda: _record(launch, arguments, started_ns))


def _record(launch: RunningLaunch, arguments: list[str], started_ns: int) -> None:
    # Imported in the side process, where the time costs the runtime nothing.
    import signal

    from agentteam.core.home.keys import Key
    from agentteam.core.home.switch import Switch
    from agentteam.runtimes.launch.options import option_values

    from .tools import describe_tools
    from .workspace import describe_workspace

    spec = RUNTIMES[launch.runtime]
    if not (spec.has("controls") and Switch.read(launch.state_folder).on):
        return
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if it is ignored, git's failures are hidden
    sources = spec.load("controls").SOURCES
    chosen = option_values(arguments, *sources.folder_options)
    folder = os.path.realpath(chosen[-1][1] if chosen else ".")
    found = {"tools": describe_tools(sources, arguments, spec.home(os.environ), folder, started_ns)}
    if workspace := describe_workspace(
        folder, spec.instruction_files, sources.context_names, started_ns
    ):
        found["workspace"], found["workspaceWithoutImports"] = workspace
    key = Key.load(launch.state_folder)
    fingerprints = {name: key.fingerprint(text) for name, text in found.items() if text}
    launch.record({"type": "controls", "launch": launch.id, **fingerprints})
