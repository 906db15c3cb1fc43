"""`RuntimeSpec`: the facts about one runtime that code outside its folder needs.

Hooks and clients load every spec, so no spec may import anything slow, `typing` included.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from types import ModuleType


class RuntimeSpec:
    """Describes one runtime. `runtimes/<name>/spec.py` subclasses this and exports `SPEC`.

    An `environment` argument is a caller's variables, as `log_environment` returns them.
    """

    name: str  # also the name of its folder, and the label of its usage
    title: str

    # Where its files are
    home_variable: str = ""  # replaces the default home
    default_home: str  # relative to the user's home folder
    other_log_variables: tuple[str, ...] = ()  # any more variables that `log_roots` reads
    relative_variables: tuple[str, ...] = ()  # those of them not relative to the working folder
    log_folders: tuple[str, ...] = ()  # under a root; watched with everything below them
    watched_endings: tuple[str, ...] = (".jsonl",)

    # The environment of the commands that it runs
    agent_markers: tuple[str, ...] = ()  # variables that show that the caller is an agent
    session_variable: str = ""  # holds the id of the caller's session

    # How it is started
    programs: tuple[str, ...] = ()  # names of its executable, and titles of its process
    packages: tuple[str, ...] = ()  # as given to npx and the like
    install_folders: tuple[str, ...] = ()  # in the path of an executable with another name
    relaunches: bool = False  # it does its work in a child process that is the same program
    resume_arguments: tuple[str, ...] = ()  # the command that resumes a session, less the id

    # Its hooks
    hook_events: tuple[str, ...] = ()
    hook_session_field: str = "session_id"  # in a hook's JSON input
    hook_turn_field: str = ""
    # Roles of the hook entry point that are not JSON hooks, each with the module in this
    # runtime's folder whose `main(state_folder, *arguments)` serves it.
    hook_roles: Mapping[str, str] = {}

    # How a user gets a reading of its subscription limits; empty if it reports none
    limits_advice: str = ""
    # By the code of a gap in its logs, what is true of this runtime in place of the general advice
    gap_advice: Mapping[str, str] = {}

    # Its context
    instruction_files: tuple[str, ...] = ()  # names of a project's main instruction file
    own_tools: tuple[str, ...] = ()  # the tools that it ships, in lower case

    def home(self, environment: Mapping[str, str]) -> str:
        """Return the folder in which the runtime keeps its settings and, as a rule, its logs."""
        chosen = environment.get(self.home_variable)
        return chosen or os.path.join(user_home(environment), self.default_home)

    def log_roots(self, environment: Mapping[str, str]) -> list[str]:
        """Return every place that may hold its logs, whether or not that place exists."""
        return [self.home(environment)]

    def turn_in_hook(self, payload: Mapping[str, object]) -> str | None:
        """Return the turn that a hook's input names, as a `tie` event gives it."""
        turn = payload.get(self.hook_turn_field)
        return None if turn is None else str(turn)

    def turn_name(self, session: str, turn: str) -> str:
        """Return a name for a turn that is unique among all of the runtime's sessions."""
        return turn

    def is_shared_server(self, command: list[str]) -> bool:
        """Return whether a process of the runtime serves many launches, and so is not one."""
        return False

    def resume_command(self, session: str) -> str | None:
        """Return the shell command that resumes a session, if the runtime has one."""
        import shlex

        return shlex.join([*self.resume_arguments, session]) if self.resume_arguments else None

    def has(self, part: str) -> bool:
        """Return whether its folder has a module, such as `launch` or `timeline`."""
        return os.path.exists(os.path.join(os.path.dirname(__file__), self.name, f"{part}.py"))

    def load(self, part: str) -> ModuleType:
        """Import a module of its folder, such as `adapter`."""
        return load_part(self.name, part)


def load_part(runtime: str, part: str) -> ModuleType:
    """Import `runtimes/<runtime>/<part>.py`, without the cost of loading `importlib`."""
    module = f"agentteam.runtimes.{runtime}.{part}"
    __import__(module)
    return sys.modules[module]


def user_home(environment: Mapping[str, str]) -> str:
    """Return the home folder of the user whose environment this is."""
    return environment.get("HOME") or os.path.expanduser("~")
