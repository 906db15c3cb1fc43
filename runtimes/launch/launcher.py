"""The interface between `run` and a runtime's `launch.py`. Import it for type checking only."""

from typing import Protocol

from .identity import RunningLaunch


class Launcher(Protocol):
    """Starts one runtime so that its turns can be tied. `launch.py` exports one as `LAUNCHER`.

    `arguments` are those that follow the runtime's name. Whatever a method raises, the runtime
    still starts, with the arguments that the user gave.
    """

    def obstacle(self, arguments: list[str], environment: dict[str, str]) -> str | None:
        """Return why this launch can have no figures, as a clause for a warning, or None."""

    def prepare(
        self, launch: RunningLaunch, arguments: list[str], environment: dict[str, str]
    ) -> list[str]:
        """Return the arguments to start the runtime with. It may also change `environment`.

        It must arrange for the launch's turns and its exit to be recorded, and add nothing
        that a managed policy forbids.
        """
