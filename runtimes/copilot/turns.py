"""Finds the hook that each call followed. A launch claims the calls that follow its own hooks."""

from msgspec import Struct

_KEPT_INTERACTIONS = 64


class Turns(Struct, array_like=True):
    """Follows the hooks that a log repeats, each known by its turn key."""

    latest: int = 0
    # Another process may be writing to the log too, so that order alone proves nothing.
    is_shared: bool = False
    unanswered: int = 0  # a hook whose prompt has not been logged yet
    by_interaction: dict[str, int] = {}

    def note_hook(self, turn: int) -> None:
        self.latest = self.unanswered = turn

    def note_prompt(self, interaction: str) -> None:
        self.by_interaction.setdefault(interaction, self.unanswered)
        self.unanswered = 0
        if len(self.by_interaction) > _KEPT_INTERACTIONS:
            del self.by_interaction[next(iter(self.by_interaction))]

    def turn_of(self, interaction: str | None) -> int:
        """Return the turn of a call in an interaction, or 0 if none is proved."""
        return self.by_interaction.get(interaction or "", 0) if self.is_shared else self.latest
